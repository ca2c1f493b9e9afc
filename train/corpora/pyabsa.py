"""PyABSA's files. They repeat a tokenized text for each of its aspects."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from absa_models.errors import InputError

from .detokenization import (
    compute_token_offsets,
    detokenize_record,
    find_tagged_spans,
    get_token_span,
    merge_records,
    remove_whitespace,
)
from .records import Label, Record, find_occurrences, make_record
from .validation import ValidationReport, get_polarity_aliases, validate_polarity

_NO_POLARITY = ("-100", "-999")


class ApcEntry(NamedTuple):
    """The three lines of one aspect in an APC file. ``template`` has ``$T$`` in place of ``term``."""

    line_number: int
    template: str
    term: str
    polarity: str


def _read_numbered_lines(path: Path) -> list[tuple[int, str]]:
    try:
        return list(enumerate(map(str.strip, path.read_text("utf-8-sig").split("\n")), 1))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None


def read_apc_entries(path: Path) -> list[ApcEntry]:
    """Read an APC file, of a user or of a benchmark.

    Raises:
        InputError: An entry does not have three lines.
    """
    report, entries = ValidationReport(path), []
    lines = [(number, line) for number, line in _read_numbered_lines(path) if line]
    starts = [index for index, (_, line) in enumerate(lines) if index == 0 or "$T$" in line]
    for start, end in pairwise([*starts, len(lines)]):
        with report.check(f"line {lines[start][0]}"):
            if end - start != 3 or "$T$" not in lines[start][1]:
                raise InputError(
                    "PyABSA's format has three lines: a text with $T$ for the aspect, the aspect, and its "
                    "polarity. If this is a table, name the file .csv."
                )
            entries.append(ApcEntry(lines[start][0], *(line for _, line in lines[start:end])))
    report.raise_errors()
    return entries


def read_apc_records(path: Path, report: ValidationReport) -> list[Record]:
    """Read a user's APC file as one record per text."""
    entries, records = read_apc_entries(path), []
    aliases = get_polarity_aliases(entry.polarity for entry in entries)
    for line_number, template, term, polarity in entries:
        with report.check(f"line {line_number}"):
            if find_occurrences(f"{term} $T$", template) or find_occurrences(f"$T$ {term}", template):
                raise InputError(
                    f"{term[:60]!r} is next to $T$, which must replace it. Delete it from the text."
                )
            # Files made by search and replace also have $T$ inside longer words.
            marks = [*re.finditer(r"(?<!\w)\$T\$(?!\w)", template)] or [*re.finditer(r"\$T\$", template)]
            starts = [len(template[: mark.start()].replace("$T$", term)) for mark in marks]
            labels = [
                Label((start, start + len(term)), validate_polarity(polarity, aliases)) for start in starts
            ]
            records.append(detokenize_record(make_record(template.replace("$T$", term), labels)))
    # An aspect's line may be in another case than the text, so copies of a text can differ in case.
    return merge_records(records, key=lambda text: tuple(map(str.lower, remove_whitespace(text))))


def iter_atepc_records(path: Path, report: ValidationReport) -> Iterator[Record]:
    """Read a ``token tag polarity`` line for each token. Each copy of a text may label one aspect."""
    lines = [(number, line.split()) for number, line in _read_numbered_lines(path)]
    names = get_polarity_aliases(cells[2] for _, cells in lines if cells[1:2] == ["B-ASP"] and cells[2:])
    tagged: dict[tuple[str, int], int] = {}
    labelled = set()
    for is_filled, group in groupby(lines, lambda line: bool(line[1])):
        block = list(group) if is_filled else []
        invalid_lines = [
            number for number, cells in block if len(cells) != 3 or cells[1] not in ("O", "B-ASP", "I-ASP")
        ]
        for number in invalid_lines:
            with report.check(f"line {number}"):
                raise InputError("expected a token, a tag (O, B-ASP or I-ASP) and a polarity.")
        if invalid_lines or not block:
            continue
        tokens, tags, polarities = zip(*(cells for _, cells in block), strict=True)
        text, token_offsets, labels = " ".join(tokens), compute_token_offsets(tokens), []
        for first, last in find_tagged_spans(tags, outside="O", inside="I-ASP"):
            key = remove_whitespace(text), len("".join(tokens[:first]))
            tagged.setdefault(key, block[first][0])
            if polarities[first] not in _NO_POLARITY:
                labelled.add(key)
                with report.check(f"line {block[first][0]}"):
                    labels.append(
                        Label(
                            get_token_span(token_offsets, first, last),
                            validate_polarity(polarities[first], names),
                        )
                    )
        yield detokenize_record(make_record(text, labels))
    for key, number in tagged.items():
        if key not in labelled:
            report.add_warning(
                f"line {number}", "aspects with a polarity in no copy of their text are left out"
            )
