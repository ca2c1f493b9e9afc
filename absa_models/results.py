"""What the analyzers return: a text, and spans of it by character offset."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NotRequired, Self, TypedDict


class SpanRecord(TypedDict):
    """A `Span` as plain data."""

    term: str
    start: int
    end: int


class OpinionRecord(SpanRecord):
    """An `Opinion` as plain data."""

    polarity: str | None
    category: str | None


class MentionRecord(SpanRecord):
    """An `Aspect` as plain data. ``theme`` is present only after `assign_themes`."""

    polarity: str
    confidence: float
    scores: dict[str, float]
    opinions: list[OpinionRecord]
    attributes: list[str]
    category: str | None
    is_implicit: bool
    is_request: bool
    theme: NotRequired[str | None]


class AnalysisRecord(TypedDict):
    """An `Analysis` as plain data."""

    text: str
    aspects: list[MentionRecord]
    implicit: list[MentionRecord]
    language: str | None


@dataclass(frozen=True)
class Span:
    """A substring of a text, with ``text[start:end] == term``."""

    term: str
    start: int
    end: int


@dataclass(frozen=True)
class Opinion(Span):
    """Words that carry sentiment about an aspect.

    Attributes:
        polarity: The aspect's, unless the aspect has several opinions: "spotless but tiny" has one of each.
            ``None`` from a model that was not trained on mentions.
        category: The same, for the category.
    """

    polarity: str | None = None
    category: str | None = None


@dataclass(frozen=True)
class Aspect(Span):
    """A mention: one thing that a text praises, criticises or asks for.

    Attributes:
        polarity: ``"positive"``, ``"negative"`` or ``"neutral"``.
        confidence: The probability of ``polarity``, given that this span is a mention.
        scores: That probability for each of the three polarities.
        opinions: The words that carry the sentiment, in text order (DHG).
        attributes: The cloze test's words for the target, most probable first (HIG2CN).
        category: What the mention is about, such as ``"delivery"``. ``None`` if the model has no categories.
        is_implicit: The text names no aspect, and the span is the opinion phrase: "five hours late".
        is_request: The mention asks for something. Its polarity is negative.
    """

    polarity: str
    confidence: float
    scores: dict[str, float]
    opinions: list[Opinion] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)
    category: str | None = None
    is_implicit: bool = False
    is_request: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Return the mention as JSON-ready data."""
        return {**vars(self), "opinions": [dict(vars(opinion)) for opinion in self.opinions]}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Build a mention from `to_dict`'s output, of this or an earlier release. A ``theme`` is ignored."""
        fields = {key: value for key, value in record.items() if key != "theme"}
        opinions = [Opinion(**opinion) for opinion in record.get("opinions", ())]
        return cls(**{**fields, "opinions": opinions})


@dataclass(frozen=True)
class Analysis:
    """A text, exactly as it was given, and its mentions.

    Attributes:
        text: The text.
        aspects: The mentions that name their aspect.
        implicit: The mentions that name none.
        language: An ISO 639-1 code, or ``None`` if the text is too short to tell.
    """

    text: str
    aspects: list[Aspect]
    implicit: list[Aspect] = field(default_factory=list)
    language: str | None = None

    @property
    def mentions(self) -> list[Aspect]:
        """The aspects and the implicit mentions together, in text order."""
        return sorted([*self.aspects, *self.implicit], key=lambda mention: mention.start)

    def to_dict(self) -> dict[str, Any]:
        """Return the analysis as JSON-ready data."""
        return {
            "text": self.text,
            "aspects": [aspect.to_dict() for aspect in self.aspects],
            "implicit": [mention.to_dict() for mention in self.implicit],
            "language": self.language,
        }

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Build an analysis from the output of `to_dict`, of this or an earlier release."""
        aspects = [Aspect.from_dict(aspect) for aspect in record["aspects"]]
        implicit = [Aspect.from_dict(mention) for mention in record.get("implicit", ())]
        return cls(record["text"], aspects, implicit, record.get("language"))
