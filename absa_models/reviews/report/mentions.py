"""The compact form in which a report holds reviews and their mentions."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from ...errors import InputError
from .normalization import Words, normalize_opinion, tokenize_term

POLARITIES = ("negative", "positive", "neutral")  # by precedence: praise must not hide a complaint
OVERALL_CATEGORY = "overall"

Offsets = tuple[int, int]


class Subject(NamedTuple):
    """The part of a mention that decides its theme.

    Attributes:
        words: The aspect's words. Empty if the mention is implicit or its aspect is a pronoun.
        phrase: The normalized opinion, or ``""``.
        category: The model's category, if it has categories.
        is_english: Whether the English encoder can read ``words`` and ``phrase``.
    """

    words: Words
    phrase: str
    category: str | None
    is_english: bool = True

    @property
    def term(self) -> str:
        """The aspect's words as one string."""
        return " ".join(self.words)


class Mention(NamedTuple):
    """An aspect, an opinion, or a pair of them. An aspect with two opinions is two mentions."""

    subject: Subject
    aspect: Offsets | None
    opinion: Offsets | None
    polarity: str
    confidence: float
    is_request: bool


class Review(NamedTuple):
    """What a report keeps of an analysed record."""

    row: int
    text: str
    language: str | None
    mentions: list[Mention]


def parse_review(record: Mapping[str, Any]) -> Review:
    """Reduce a results record of any format version."""
    mentions = [
        mention
        for key in ("aspects", "implicit")
        for item in record.get(key) or ()
        for mention in parse_mentions(record, item)
    ]
    return Review(record["row"], record["text"], record.get("language"), mentions)


def parse_mentions(record: Mapping[str, Any], item: Mapping[str, Any]) -> Iterator[Mention]:
    """Yield the mentions of one item of a record's ``aspects`` or ``implicit``."""
    is_implicit = bool(item.get("is_implicit"))
    for opinion in [item] if is_implicit else item.get("opinions") or [{}]:
        polarity = opinion.get("polarity") or item["polarity"]
        if polarity not in POLARITIES:
            raise InputError(f"Row {record['row']} has the polarity {polarity!r}.", candidates=POLARITIES)
        offsets = (opinion["start"], opinion["end"]) if opinion else None
        category = opinion.get("category") or item.get("category")
        subject = Subject(
            words=() if is_implicit else tokenize_term(item["term"]),
            phrase=normalize_opinion(record["text"], *offsets) if offsets else "",
            category=category and sys.intern(category),
            is_english=record.get("language") in (None, "en"),
        )
        aspect = None if is_implicit else (item["start"], item["end"])
        is_request = bool(item.get("is_request")) and polarity == "negative"
        yield Mention(subject, aspect, offsets, sys.intern(polarity), item["confidence"], is_request)


@contextmanager
def translate_record_errors(record_number: int) -> Iterator[None]:
    """Raise an `InputError` if the block fails to read a record because it has the wrong structure."""
    try:
        yield
    except (KeyError, TypeError, AttributeError) as error:
        message = f"Record {record_number} is not a result of `analyze_reviews` ({error!r})."
        raise InputError(message, parameter="records") from error
