"""The one record shape that every corpus is read into."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, NotRequired, TypedDict

Offsets = tuple[int, int]
POLARITIES = ("positive", "negative", "neutral")  # a label may also be "conflict", which is never predicted
SPLITS = ("train", "dev", "test")


class Span(TypedDict):
    """A substring of a text, with ``text[start:end] == term``."""

    term: str
    start: int
    end: int


class Aspect(Span):
    """A labelled span, and the words that carry its sentiment."""

    polarity: str
    opinions: list[Span]
    category: NotRequired[str]


class Opinion(Span):
    """An opinion span. Each further key is present if the corpus gives it one value for this span."""

    polarity: NotRequired[str]
    category: NotRequired[str]
    is_request: NotRequired[bool]


class Record(TypedDict):
    """A text and its labels.

    Attributes:
        text: The text.
        domain: A plain word such as ``"laptop"``, or ``""`` if unknown.
        aspects: One entry per span, in text order.
        opinions: Every opinion span, those about implicit aspects included.
        marks_aspects: Whether every aspect is marked, so that extraction may be trained on the text.
        marks_opinions: Whether the opinion spans and their pairing with aspects are all marked.
        aspect_style: The annotation style of the aspects, if a recipe assigns one.
        opinion_style: That of the opinions.
    """

    text: str
    domain: str
    aspects: list[Aspect]
    opinions: list[Opinion]
    marks_aspects: bool
    marks_opinions: bool
    aspect_style: NotRequired[str]
    opinion_style: NotRequired[str]


class Label(NamedTuple):
    """One label as a corpus gives it. An implicit aspect has no offsets, and ``None`` is unknown."""

    aspect: Offsets | None
    polarity: str | None
    opinions: Sequence[Offsets] = ()
    category: str | None = None
    is_request: bool | None = None


def get_offsets(span: Span) -> Offsets:
    """Return a span's start and end."""
    return span["start"], span["end"]


def _build_spans(text: str, all_offsets: Iterable[Offsets]) -> list[Span]:
    return [{"term": text[start:end], "start": start, "end": end} for start, end in sorted(set(all_offsets))]


def _find_agreed_values(labels: Sequence[Label], *fields: str) -> Any:
    """Return those of ``fields`` to which ``labels`` give exactly one value."""
    values = {field: {getattr(label, field) for label in labels} - {None, "conflict"} for field in fields}
    return {field: found.pop() for field, found in values.items() if len(found) == 1}


def make_record(
    text: str,
    labels: Sequence[Label] = (),
    *,
    domain: str = "",
    marks_aspects: bool = True,
    marks_opinions: bool = False,
) -> Record:
    """Build a record by grouping ``labels`` by span. A span with several polarities is a conflict."""
    aspects: list[Aspect] = []
    for span in _build_spans(text, (label.aspect for label in labels if label.aspect)):
        own = [label for label in labels if label.aspect == get_offsets(span)]
        polarity = str(own[0].polarity) if len({label.polarity for label in own}) == 1 else "conflict"
        opinions = _build_spans(text, (span_offsets for label in own for span_offsets in label.opinions))
        aspects.append(
            {**span, "polarity": polarity, "opinions": opinions} | _find_agreed_values(own, "category")
        )
    return {
        "text": text,
        "domain": domain,
        "aspects": aspects,
        "opinions": [
            span
            | _find_agreed_values(
                [label for label in labels if get_offsets(span) in label.opinions],
                "polarity",
                "category",
                "is_request",
            )
            for span in _build_spans(
                text, (span_offsets for label in labels for span_offsets in label.opinions)
            )
        ],
        "marks_aspects": marks_aspects,
        "marks_opinions": marks_opinions,
    }


def has_labels(record: Record) -> bool:
    """Return whether ``record`` has an aspect or an implicit mention."""
    return bool(record["aspects"]) or any("polarity" in opinion for opinion in record["opinions"])


def extract_labels(record: Record) -> list[Label]:
    """Return the labels from which `make_record` builds ``record``."""
    labels = [
        Label(
            get_offsets(aspect),
            aspect["polarity"],
            [get_offsets(span) for span in aspect["opinions"]],
            aspect.get("category"),
        )
        for aspect in record["aspects"]
    ]
    return labels + [
        Label(None, each.get("polarity"), [get_offsets(each)], each.get("category"), each.get("is_request"))
        for each in record["opinions"]
    ]


def replace_labels(record: Record, text: str, labels: Sequence[Label]) -> Record:
    """Return a record with the domain and flags of ``record``, and another text and labels."""
    return make_record(
        text,
        labels,
        domain=record["domain"],
        marks_aspects=record["marks_aspects"],
        marks_opinions=record["marks_opinions"],
    )


def remap_offsets(record: Record, text: str, map_offsets: Callable[[Offsets], Offsets]) -> Record:
    """Return ``record`` with another ``text``, in which ``map_offsets`` locates each span."""
    labels = [
        label._replace(
            aspect=label.aspect and map_offsets(label.aspect), opinions=[*map(map_offsets, label.opinions)]
        )
        for label in extract_labels(record)
    ]
    return replace_labels(record, text, labels)


def find_occurrences(term: str, text: str) -> list[Offsets]:
    """Return the offsets of each whole-word match of ``term`` in ``text``, ignoring case."""
    words = r"\s+".join(map(re.escape, term.split()))
    return [match.span() for match in re.finditer(rf"(?<!\w){words}(?!\w)", text, re.IGNORECASE) if words]


def normalize_text(text: str) -> str:
    """Return the key that identifies copies of a text: its letters and digits, in lower case."""
    return "".join(filter(str.isalnum, re.sub("-[LR][RS]B-", "", text).lower()))


def hash_to_unit_interval(text: str) -> float:
    """Return a pseudo-random number from 0 to 1 that is the same for every copy of ``text``."""
    return int.from_bytes(hashlib.sha256(normalize_text(text).encode()).digest()[:8]) / 2**64


def assign_split(text: str, *, dev: float, test: float = 0.0) -> str:
    """Return the split of ``text``, given the ``dev`` and ``test`` proportions."""
    position = hash_to_unit_interval(text)
    return "dev" if position <= dev else "test" if position <= dev + test else "train"


def select_split(records: Iterable[Record], split: str, *, dev: float, test: float = 0.0) -> list[Record]:
    """Return the records whose text `assign_split` assigns to ``split``."""
    return [record for record in records if assign_split(record["text"], dev=dev, test=test) == split]
