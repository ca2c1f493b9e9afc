"""Check labels before training starts, and report the location of each error."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from absa_models.errors import InputError

from .records import POLARITIES, Offsets, find_occurrences

_MAX_SHOWN = 10
_WORDS = {
    **{word: name for name in (*POLARITIES, "conflict") for word in (name, name[:3])},
    "mixed": "conflict",
}
_SIGNS = {"-1": "negative", "0": "neutral", "1": "positive"}


class ValidationReport:
    """The errors and warnings found in one data source."""

    def __init__(self, source: object) -> None:
        self.source = source
        self._errors: list[str] = []
        self._warnings: dict[str, list[str]] = {}

    @contextmanager
    def check(self, location: str) -> Iterator[None]:
        """Record an `InputError` that the block raises as an error at ``location``, and continue."""
        try:
            yield
        except InputError as error:
            self._errors.append(f"{location}: {error}")

    def add_warning(self, location: str, message: str) -> None:
        """Record a problem that does not stop training."""
        self._warnings.setdefault(message, []).append(location)

    def raise_errors(self) -> None:
        """Raise one `InputError` that lists the recorded errors, if there are any."""
        if self._errors:
            more = [f"and {len(self._errors) - _MAX_SHOWN} more"] if len(self._errors) > _MAX_SHOWN else []
            heading = f"{self.source} has {len(self._errors)} error(s) to correct:"
            raise InputError("\n  ".join([heading, *self._errors[:_MAX_SHOWN], *more]))

    def warn(self) -> None:
        """Issue one warning for each distinct message."""
        for message, locations in self._warnings.items():
            warnings.warn(
                f"{self.source}: {message} ({len(locations)} in all, first at {locations[0]}).", stacklevel=2
            )


def format_cell(value: Any) -> str:
    """Return a cell as stripped text. An integer that a spreadsheet stored as 3.0 becomes ``3``."""
    text = "" if value is None else str(value).strip()
    number = re.fullmatch(r"\+?(-?\d+)(?:[.,]0+)?", text)
    return number[1] if number else text


def get_polarity_aliases(values: Iterable[Any] = ()) -> dict[str, str]:
    """Return the accepted spellings for a file with these labels. Without a -1, 0 is ambiguous."""
    return _WORDS | _SIGNS if "-1" in map(format_cell, values) else _WORDS


def validate_polarity(value: Any, names: dict[str, str] = _WORDS) -> str:
    """Return the full name of a polarity, or raise `InputError`."""
    if polarity := names.get(format_cell(value).lower()):
        return polarity
    problem = (
        f"the polarity {format_cell(value)[:40]!r} is not known"
        if format_cell(value)
        else "the polarity is missing"
    )
    raise InputError(f"{problem}. Write positive, negative, neutral or conflict.")


def validate_text(value: Any) -> str:
    """Return ``value`` if it is a non-blank string, or raise `InputError`."""
    if not isinstance(value, str) or not value.strip():
        raise InputError("the text is missing. Repeat it for each of its aspects.")
    return value


def _parse_index(value: Any, name: str) -> int:
    if not format_cell(value).isdecimal():
        raise InputError(f"the {name} is {format_cell(value)[:40]!r}. Give a non-negative integer.")
    return int(format_cell(value))


def validate_offsets(text: str, term: str, start: Any, end: Any) -> Offsets:
    """Return ``start`` and ``end`` if they select ``term``, ignoring case, or raise `InputError`."""
    first, last = _parse_index(start, "start"), _parse_index(end, "end")
    actual = text[first:last]
    if not term.strip() or last > len(text) or actual.lower().split() != term.lower().split():
        found = find_occurrences(term, text)
        remedy = f"It occurs at {found[0][0]} to {found[0][1]}." if found else "Copy the term from the text."
        raise InputError(f"characters {first} to {last} are {actual[:60]!r}, not {term[:60]!r}. {remedy}")
    return first + len(actual) - len(actual.lstrip()), first + len(actual.rstrip())


def locate_by_ordinal(text: str, term: str, ordinal: Any) -> Offsets:
    """Apply SetFit's rule: the nth exact match, counting from 0, also inside longer words."""
    starts = [match.start() for match in re.finditer(f"(?={re.escape(term)})", text)]
    index = _parse_index(ordinal, "ordinal")
    if index >= len(starts):
        raise InputError(
            f"the ordinal is {index}, but {term[:60]!r} occurs {len(starts)} time(s) in this letter case. "
            "The first is 0."
        )
    span, words = (starts[index], starts[index] + len(term)), find_occurrences(term, text)
    if words and span not in words:
        raise InputError(f"match {index} of {term[:60]!r} lies inside a longer word. Such matches count too.")
    return span


def locate_by_search(text: str, term: str) -> Offsets:
    """Return the offsets of the only whole-word match of ``term``, or raise `InputError`."""
    found = find_occurrences(term, text)
    if not found:
        raise InputError(f"{term[:60]!r} is not in the text as whole words. Copy it from the text.")
    if len(found) > 1:
        candidates = " or ".join(f"{start} to {end}" for start, end in found[:_MAX_SHOWN])
        raise InputError(f"{term[:60]!r} occurs {len(found)} times. Give its start and end: {candidates}.")
    return found[0]
