"""Conversions between tokenized text and ordinary text."""

import re
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import accumulate

from .records import Offsets, Record, extract_labels, remap_offsets, replace_labels

# A spaced hyphen may be a dash, so it closes only beside words that usually start or end a compound.
_PREFIXES = (
    "non|anti|multi|semi|pre|re|co|mid|mini|ultra|sub|self|e|k|wi|hi|t|built|user|top|high|low|real|quad|dual"
)
_SUFFIXES = (
    "up|free|friendly|based|like|class|star|inch|made|sized|looking|notch|shirt|quality|known|lit|depth"
)
_EXTRA_SPACE = re.compile(
    "|".join(
        [
            r" (?=[,.;:!?%)\]}]+(?!\w))",
            r"(?<=[(\[{]) ",
            r"(?<=[$#£€]) (?=\d)",
            r"(?<=\w) (?=n ?' ?t\b|' ?(?:s|t|m|d|re|ve|ll)\b)",
            r"(?<=\w ') (?=(?:s|t|m|d|re|ve|ll)\b)",
            r"(?<=s) (?=' )",
            r"(?<=\d [.:]) (?=\d)|(?<=\d ,) (?=\d{3}\b)",
            r"(?<=\w) (?=/|-\w)|(?<=/) (?=\w)|(?<=-) (?=-)|(?<=\.) (?=\.)",
        ]
    ),
    re.IGNORECASE,
)
_COMPOUND = re.compile(
    rf"\b(?:{_PREFIXES}) - (?=\w)|(?<=\w) - (?:{_SUFFIXES})\b|(?<=\d) - (?=\d|ounce|pack)"
    r"|\bcheck - (?:in|out)\b|\b(?:well|much|full) - \w+ed\b",
    re.IGNORECASE,
)
_QUOTATION = re.compile(r'''(?<=\d) "(?!\w)|" ?([^"]*?) ?"''')


def compute_token_offsets(tokens: Sequence[str]) -> list[Offsets]:
    """Return each token's offsets in the text that joins ``tokens`` with single spaces."""
    starts = accumulate((len(token) + 1 for token in tokens), initial=0)
    return [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]


def _find_non_space_indices(text: str) -> list[int]:
    return [index for index, character in enumerate(text) if not character.isspace()]


def align_whitespace(record: Record, text: str) -> Record:
    """Move a record's labels to a ``text`` that differs from its own only in whitespace or case."""
    old, new = _find_non_space_indices(record["text"]), _find_non_space_indices(text)
    return remap_offsets(
        record, text, lambda span: (new[bisect_left(old, span[0])], new[bisect_left(old, span[1]) - 1] + 1)
    )


def get_token_span(token_offsets: Sequence[Offsets], first: int, last: int) -> Offsets:
    """Return the character offsets of the tokens ``first`` to ``last``, inclusive."""
    return token_offsets[first][0], token_offsets[last][1]


def detokenize_record(record: Record) -> Record:
    """Return ``record`` without the spaces that tokenization added. Nothing else is removed."""
    text = _EXTRA_SPACE.sub("", " ".join(record["text"].split()))
    text = _COMPOUND.sub(lambda match: match[0].replace(" ", ""), text)
    text = _QUOTATION.sub(lambda match: '"' if match[1] is None else f'"{match[1]}"', text)
    return align_whitespace(record, text)


def remove_whitespace(text: str) -> str:
    """Return the key that a text shares with its tokenized copy."""
    return "".join(text.split())


def merge_records(
    records: Iterable[Record], key: Callable[[str], Hashable] = remove_whitespace
) -> list[Record]:
    """Return one record per text, from a source that repeats the text for each of its labels.

    Args:
        records: The records to merge. The first copy of a text gives its spelling.
        key: Gives equal values for copies of a text. Copies must have equally many non-space characters.
    """
    groups: dict[Hashable, list[Record]] = {}
    for record in records:
        groups.setdefault(key(record["text"]), []).append(record)
    merged_records = []
    for first, *others in groups.values():
        copies = [first, *(align_whitespace(other, first["text"]) for other in others)]
        record = replace_labels(
            first, first["text"], [label for copy in copies for label in extract_labels(copy)]
        )
        record["marks_opinions"] = all(copy["marks_opinions"] for copy in copies)
        merged_records.append(record)
    return merged_records


def find_tagged_spans(tags: Sequence[str], *, outside: str, inside: str) -> list[tuple[int, int]]:
    """Return the first and last token index of each span in a sequence of BIO tags."""
    runs: list[tuple[int, int]] = []
    for index, tag in enumerate(tags):
        if tag == inside and runs and runs[-1][1] == index - 1:
            runs[-1] = runs[-1][0], index
        elif tag != outside:
            runs.append((index, index))
    return runs
