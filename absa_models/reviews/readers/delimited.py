"""Readers for CSV, TSV and plain text."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from statistics import fmean

from ...errors import InputError
from .columns import is_same_name, is_sentence, is_text_column_name
from .decoding import read_text
from .headers import (
    Cells,
    MalformedCells,
    build_table,
    count_fields,
    find_header,
    find_numeric_columns,
    get_trimmed_length,
    has_name_above_numbers,
    has_text_column_name,
    is_header,
    is_number_or_date,
    read_header,
)
from .table import SAMPLE_ROWS, SURROGATE_PATTERN, ReadOptions, Table

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\ud800"  # for a single column, in which a comma is text; decoding never produces it
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(!doctype|html|head|table|meta|\?xml)\b", re.IGNORECASE)
_UNBALANCED_QUOTE = 'a quotation mark is not closed, or is not doubled ("") inside a quoted cell'
_INVALID_BYTES = "the row has bytes that are invalid in the file's encoding; save the file as UTF-8"


@dataclass(frozen=True)
class _Layout:
    """How a file's lines divide into cells.

    Attributes:
        delimiter: The character between cells.
        is_spaced: A space follows each delimiter.
        width: The number of columns, or 0 while the header is unknown.
        numeric_columns: The result of `find_numeric_columns` for the well-formed rows.
        is_label_list: The first column is the requested one and holds labels, which may stand alone.
    """

    delimiter: str = _NO_DELIMITER
    is_spaced: bool = False
    width: int = 0
    numeric_columns: dict[int, bool] = field(default_factory=dict)
    is_label_list: bool = False

    def parse(self, lines: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.is_spaced, strict=True)

    def split(self, line: str) -> list[str]:
        """Split a line at every delimiter that is not inside a sentence, ignoring quotation marks."""
        return self.rejoin_sentences(line.rstrip("\r\n").split(self.delimiter))

    def rejoin_sentences(self, cells: list[str]) -> list[str]:
        """Merge each cell that starts with a space into the previous one, if that gives the right width."""
        if len(cells) <= self.width:
            return cells
        groups = [cells[:1]]
        for cell in cells[1:]:
            if cell.startswith(" "):
                groups[-1].append(cell)
            else:
                groups.append([cell])
        return [self.delimiter.join(group) for group in groups] if len(groups) == self.width else cells

    def has_column_types(self, cells: Cells) -> bool:
        """Return whether the cells are numbers in the numeric columns, and only there."""
        return all(
            self.numeric_columns.get(index, is_number_or_date(cell)) == is_number_or_date(cell)
            for index, cell in enumerate(cells)
            if cell.strip()
        )


def read_delimited(path: Path, options: ReadOptions) -> list[Table]:
    """Read CSV or TSV, with the delimiter that the file uses."""
    text, notes = _read_table_text(path, options)
    delimiters = _DELIMITERS
    if declaration := _SEP_LINE.match(text):
        text, delimiters = text[declaration.end() :], declaration[1]
    return [_parse_table(text, _find_layout(text, delimiters, options), options, notes)]


def read_plain_text(path: Path, options: ReadOptions) -> list[Table]:
    """Read one review from each line, unless the file is a table, as Excel's "Unicode Text" is."""
    text, notes = _read_table_text(path, options)
    layout = _find_layout(text, _DELIMITERS, options)
    sample = list(islice(_iter_rows(text, layout), SAMPLE_ROWS))
    is_regular = len(sample) > 1 and fmean(len(row) == len(sample[0]) > 1 for row in sample) >= 0.9
    if is_regular and (layout.delimiter == "\t" or has_text_column_name(sample[0], options.text_columns)):
        return [_parse_table(text, layout, options, notes)]

    def iter_cells() -> Iterator[Cells]:
        return (_check_bytes([line[0].rstrip("\r\n")]) for line in _LINE.finditer(text) if line[0].strip())

    return [build_table(options.text_columns[:1] or ["text"], iter_cells, notes)]


def _read_table_text(path: Path, options: ReadOptions) -> tuple[str, list[str]]:
    text, notes = read_text(path, options)
    if _MARKUP.match(text):
        raise InputError(
            f"No column holds reviews: {path.name} is a web page or XML, not a table. Export it again as CSV."
        )
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # csv has no limit for a single reader
    return text, notes


def _find_layout(text: str, delimiters: str, options: ReadOptions) -> _Layout:
    """Return the layout whose header names a text column, or else the one that most rows agree with."""
    best_score, best_layout = (False, 0.0, 0), _Layout()
    for layout in map(_Layout, delimiters):
        rows = list(islice(_iter_rows(text, layout), SAMPLE_ROWS))
        if not rows:
            continue
        index = find_header(rows, options.text_columns) if options.header else 0
        header = rows[index]
        is_named = options.header and has_text_column_name(header, options.text_columns)
        is_spaced = all(cell.startswith(" ") for cell in header[1:])
        agreement = fmean(len(header) in (len(row), count_fields(row, ())) for row in rows[index:])
        if len(header) < 2 or (not options.header and agreement < 0.8):
            continue
        # "Good food, slow service" is one cell, but "id, Q7, stars" above numbers is three.
        if is_spaced and not (options.header and _is_spaced_header(text, layout, index)):
            continue
        if (score := (is_named, agreement, len(header))) > best_score:
            best_score, best_layout = score, replace(layout, is_spaced=is_spaced)
    return best_layout


def _is_spaced_header(text: str, layout: _Layout, index: int) -> bool:
    rows = _iter_rows(text, replace(layout, is_spaced=True))
    header, *rows_below = [*islice(rows, index, SAMPLE_ROWS)] or [[]]
    is_regular = all(len(row) == len(header) for row in rows_below) and is_header(header, rows_below, ())
    return is_regular or has_name_above_numbers(header, rows_below)


def _parse_table(text: str, layout: _Layout, options: ReadOptions, notes: list[str]) -> Table:
    sample = list(islice(_iter_rows(text, layout), SAMPLE_ROWS))
    names, start, header_notes = read_header(sample, options)
    regular_rows = [
        row
        for row in sample[start:]
        if type(row) is list and len(row) == len(names) and not any(cell.startswith(" ") for cell in row)
    ]
    is_first_requested = any(is_same_name(names[0], name) for name in options.text_columns)
    layout = replace(
        layout,
        width=len(names),
        numeric_columns=find_numeric_columns(regular_rows),
        is_label_list=is_first_requested
        and not is_text_column_name(names[0])
        and not any(is_sentence(row[0]) for row in regular_rows),
    )

    def iter_cells() -> Iterator[Cells]:
        return map(_check_bytes, _check_widths(islice(_iter_rows(text, layout), start, None), layout))

    return build_table(names, iter_cells, notes + header_notes)


def _iter_rows(text: str, layout: _Layout) -> Iterator[list[str]]:
    """Yield the rows that are not blank. After a stray quotation mark, parsing restarts on the next line."""
    start = end = reread_length = 0

    def iter_lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text, start):
            end = line.end()
            yield line[0]

    while start < len(text):
        try:
            for cells in layout.parse(iter_lines()):
                if _has_enclosed_rows(text[start:end], layout):
                    raise csv.Error
                # A lone "" is how a file of one column writes a missing review.
                if get_trimmed_length(cells) or (cells == [""] and layout.delimiter == _NO_DELIMITER):
                    yield cells
                start = end
        except csv.Error:
            reread_length += end - start
            if reread_length > 10 * len(text):  # each such line sends the parser through the rest of the file
                raise InputError(
                    "Quotation marks are left open on many lines. Export the file again."
                ) from None
            yield _parse_misquoted_line(next(iter_lines()), layout)
            start = end


def _has_enclosed_rows(source: str, layout: _Layout) -> bool:
    """Return whether a stray quotation mark and a later one, such as an inch sign, enclose complete rows."""
    if layout.width < 2 or '"' not in source:
        return False
    lines = [line for line in _LINE.findall(source) if line.strip()]
    is_distinctive = layout.width > 2 or layout.delimiter == "\t" or any(layout.numeric_columns.values())
    return (
        len(lines) > 1
        and is_distinctive
        and all(
            len(cells) == layout.width and layout.has_column_types(cells)
            for cells in map(layout.split, lines)
        )
    )


def _parse_misquoted_line(line: str, layout: _Layout) -> list[str]:
    try:  # spaces after a closing quotation mark are harmless
        return next(layout.parse(iter([re.sub(rf'" +(?={re.escape(layout.delimiter)}|\s*$)', '"', line)])))
    except csv.Error:
        cells = layout.split(line)
    # TSV and single columns often have no quoting at all. A last line without a line break may be truncated.
    is_unquoted = layout.delimiter in ("\t", _NO_DELIMITER) and line.endswith(("\r", "\n"))
    is_balanced = all(cell.count('"') % 2 == 0 for cell in cells if cell.startswith('"'))
    if len(cells) == layout.width and (is_unquoted or is_balanced):
        return cells
    return MalformedCells(cells, _UNBALANCED_QUOTE)


def _check_widths(rows: Iterator[list[str]], layout: _Layout) -> Iterator[Cells]:
    """Yield the rows, with those that are too wide or that an unquoted line break divides as malformed."""
    previous: list[str] | None = None
    for row in rows:
        cells = row if isinstance(row, MalformedCells) else layout.rejoin_sentences(row)
        is_fragment = _is_fragment(cells, layout)
        if is_fragment and previous is not None and _can_continue(previous, cells, layout):
            joined = [*previous[:-1], f"{previous[-1]}\n{cells[0]}", *cells[1:]]
            previous = MalformedCells(joined, "a line break is inside a cell that is not properly quoted")
            continue
        if previous is not None:
            yield _fold_extra_cells(previous, layout)
        # Extra blank cells are harmless, unless a comma in a sentence has displaced them.
        is_too_wide = get_trimmed_length(cells) > layout.width or (
            len(cells) > layout.width and any(cell.startswith(" ") for cell in cells)
        )
        if (is_fragment or is_too_wide) and not isinstance(cells, MalformedCells):
            remedy = f"quote any cell that holds {layout.delimiter!r} or a line break"
            cells = MalformedCells(cells, f"{len(cells)} cells under {layout.width} columns; {remedy}")
        previous = cells
    if previous is not None:
        yield _fold_extra_cells(previous, layout)


def _is_fragment(cells: Cells, layout: _Layout) -> bool:
    """Return whether a line is part of a row, as opposed to a row that omits its last blank cells."""
    starts_with_number = layout.numeric_columns.get(0, False)
    if len(cells) < layout.width:
        return not layout.has_column_types(cells) or (
            len(cells) == 1 and not (starts_with_number or layout.is_label_list)
        )
    return starts_with_number and not layout.has_column_types(cells[:1]) and cells[1].startswith(" ")


def _can_continue(previous: Sequence[str], fragment: Cells, layout: _Layout) -> bool:
    """Return whether ``fragment`` can continue the last cell of ``previous``."""
    cell_count = len(previous) + count_fields(fragment, ()) - 1
    is_text = not layout.numeric_columns.get(len(previous) - 1)
    return cell_count <= layout.width and is_text and len(previous[-1]) < 100_000


def _fold_extra_cells(cells: list[str], layout: _Layout) -> Cells:
    """Move the extra cells of a malformed row into its last column, so that its content is kept."""
    if isinstance(cells, MalformedCells) and len(cells) > layout.width:
        cells[layout.width - 1 :] = [layout.delimiter.join(cells[layout.width - 1 :])]
    return cells


def _check_bytes(cells: Cells) -> Cells:
    if any(not cell.isascii() and SURROGATE_PATTERN.search(cell) for cell in cells):
        return MalformedCells(cells, _INVALID_BYTES)
    return cells
