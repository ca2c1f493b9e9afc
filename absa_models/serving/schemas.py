"""Request bodies and their limits."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, model_validator

from ..inference.validation import MAX_CHARACTERS, MAX_DOMAIN_CHARACTERS

MAX_BODY_BYTES = 2_500_000  # JSON may escape a character as 12 bytes
MAX_REQUEST_CHARACTERS = 200_000
MAX_REQUEST_TEXTS = 256
MAX_REQUEST_TARGETS = 256

type Text = Annotated[str, Field(max_length=MAX_CHARACTERS)]


class _TextRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    def count_characters(self) -> int:
        raise NotImplementedError

    @model_validator(mode="after")
    def _check_character_count(self) -> Self:
        if (count := self.count_characters()) > MAX_REQUEST_CHARACTERS:
            raise ValueError(
                f"The texts have {count:,} characters, and the limit is {MAX_REQUEST_CHARACTERS:,}."
            )
        return self


class AnalyzeRequest(_TextRequest):
    """Texts whose mentions to find."""

    texts: list[Text] = Field(max_length=MAX_REQUEST_TEXTS, fail_fast=True)

    def count_characters(self) -> int:
        """Return the total length of the texts."""
        return sum(map(len, self.texts))


class TargetItem(BaseModel):
    """A text and its targets: phrases, or pairs of character offsets."""

    model_config = ConfigDict(extra="forbid")

    text: Text
    targets: list[str | tuple[StrictInt, StrictInt]] = Field(max_length=MAX_REQUEST_TARGETS, fail_fast=True)
    domain: str | None = Field(default=None, max_length=MAX_DOMAIN_CHARACTERS)


class ClassifyRequest(_TextRequest):
    """Texts whose targets to classify."""

    items: list[TargetItem] = Field(max_length=MAX_REQUEST_TEXTS, fail_fast=True)

    def count_characters(self) -> int:
        """Return the total length of the texts."""
        return sum(len(item.text) for item in self.items)


class ErrorResponse(BaseModel):
    """The body of an error."""

    detail: str
