"""The header of a CSV file or a sheet, with any titles above it and survey labels below it."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from statistics import fmean, median_low

from ...errors import InputError
from .columns import is_prompt, is_same_name, is_sentence, is_text_column_name, make_names_unique, quote_names
from .table import MAX_COLUMNS, SAMPLE_ROWS, MalformedRow, ReadOptions, Row, Table, to_json_value

MAX_TITLE_ROWS = 30
_MAX_SINGLE_COLUMN_TITLE_ROWS = 5
_NUMBER_OR_DATE = re.compile(r"\s*[-+$€£]?\d[\d\W]*(T[\d\W]+Z?)?")
_SURVEYMONKEY_LABELS = ("Response", "Open-Ended Response")

Cells = Sequence[str]


class MalformedCells(list[str]):
    """The cells that were recovered from lines that could not be parsed, and the ``reason``."""

    def __init__(self, cells: Cells, reason: str) -> None:
        super().__init__(cells)
        self.reason = reason


def is_number_or_date(cell: str) -> bool:
    """Return whether a cell holds only a number, a date or a time, written in digits."""
    return len(cell) < 50 and bool(_NUMBER_OR_DATE.fullmatch(cell))


def get_trimmed_length(row: Cells) -> int:
    """Return the length of a row without the blank cells at its end."""
    return next((index for index in range(len(row), 0, -1) if row[index - 1].strip()), 0)


def find_numeric_columns(rows: Sequence[Cells]) -> dict[int, bool]:
    """Map a column's index to True if nearly all its cells are numbers or dates, or to False if few are."""
    proportions = {
        index: fmean(map(is_number_or_date, cells))
        for index, column in enumerate(zip_longest(*rows, fillvalue=""))
        if (cells := [cell for cell in column if cell.strip()])
    }
    return {index: value > 0.5 for index, value in proportions.items() if not 0.2 < value < 0.8}


def has_text_column_name(row: Cells, requested: Sequence[str]) -> bool:
    """Return whether a row has the name of a column of reviews."""
    return any(is_text_column_name(cell, requested) for cell in row)


def has_name_above_numbers(row: Cells, rows_below: Sequence[Cells]) -> bool:
    """Return whether ``row`` has no number but has a name above a numeric column, as no data row does."""
    numeric_columns = find_numeric_columns(rows_below)
    return not any(map(is_number_or_date, row)) and any(
        cell.strip() and numeric_columns.get(index) for index, cell in enumerate(row)
    )


def is_header(row: Cells, rows_below: Sequence[Cells], requested: Sequence[str]) -> bool:
    """Return whether ``row`` can be column names, as opposed to the first review."""
    if has_text_column_name(row, ()) and not any(is_sentence(cell) and not is_prompt(cell) for cell in row):
        return True
    if any(is_same_name(cell, name) for cell in row for name in requested):
        return True
    max_words = 2 if len(row) == 1 else 4
    return has_name_above_numbers(row, rows_below) or not any(
        is_number_or_date(cell)
        or ((is_sentence(cell) or len(cell.split()) > max_words) and not is_prompt(cell))
        for cell in row
    )


def count_fields(row: Cells, requested: Sequence[str]) -> int:
    """Return a row's width. A cell that starts with a space continues a sentence, unless the row is named."""
    length = get_trimmed_length(row)
    if has_text_column_name(row, requested) and not any(map(is_text_column_name, row[:1])):
        return length
    return length - sum(cell.startswith(" ") for cell in row[1:length])


def find_header(rows: Sequence[Cells], requested: Sequence[str]) -> int:
    """Return the index of the header among a table's first ``rows``.

    The header is the first row, unless the rows above another one are titles. A title is narrower than the
    table, so a row as wide as the data is never skipped.
    """
    widths = [count_fields(row, requested) for row in rows]
    table_width = median_low(widths[len(widths) // 2 :])
    last = next((index for index, width in enumerate(widths[:MAX_TITLE_ROWS]) if width >= table_width), 0)
    if table_width == 1:
        return _find_single_column_header(rows, requested)
    indices = [index for index in range(last + 1) if sum(bool(cell.strip()) for cell in rows[index]) > 1]
    for index in reversed([*indices, last]):
        if has_text_column_name(rows[index], requested) and is_header(rows[index], (), requested):
            return index
    for index in indices:
        row, rows_below = rows[index], rows[index + 1 :]
        if widths[index] < 2 or not is_header(row, rows_below, ()):
            continue
        if widths[index] == 2 < widths[last] and has_name_above_numbers(rows[last], rows[last + 1 :]):
            continue  # a preamble such as "Shop,Acme"
        # Below the line "review", the line "Good food,slow service" is a review with an unquoted comma.
        if has_text_column_name(rows[0], requested) and not has_name_above_numbers(row, rows_below):
            break
        return index
    return 0


def _find_single_column_header(rows: Sequence[Cells], requested: Sequence[str]) -> int:
    """Return the index of the first row with a usual name, unless a review or a question is above it."""
    for index, row in enumerate(rows[:_MAX_SINGLE_COLUMN_TITLE_ROWS]):
        if has_text_column_name(row, requested):
            return index
        if any("?" in cell or is_sentence(cell) for cell in row):
            break
    return 0


def _merge_survey_header(rows: Sequence[Cells]) -> tuple[list[str], int]:
    """Return the column names of a table that starts with ``rows``, and the number of header rows."""
    names, labels, import_ids = [*rows, (), ()][:3]
    for row_count, row in enumerate((labels, import_ids), 2):  # Qualtrics CSV
        if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in row):
            return list(names), row_count
    pairs = list(zip_longest(names, labels, fillvalue=""))
    if ("ResponseId", "Response ID") in pairs or ("RecordedDate", "Recorded Date") in pairs:  # Qualtrics xlsx
        return list(names), 2
    is_surveymonkey = ("Respondent ID", "") in pairs or _SURVEYMONKEY_LABELS[1] in labels
    if not (labels and is_surveymonkey):
        return list(names), 1
    merged_names, question = [], ""
    for name, label in pairs:  # a question is written once, above the first of its columns
        question = name or question
        merged_names.append(f"{question}: {label}" if label and label not in _SURVEYMONKEY_LABELS else name)
    return merged_names, 2


def read_header(sample: Sequence[Cells], options: ReadOptions) -> tuple[list[str], int, list[str]]:
    """Return a grid's column names, the index of its first data row, and notes for the user.

    Raises:
        InputError: The grid is empty or too wide, or it starts with data although ``options.header`` is set.
    """
    if not sample:
        raise InputError("The file is empty.")
    if not options.header:
        return [""] * median_low(map(len, sample)), 0, []
    index = find_header(sample, options.text_columns)
    names, row_count = _merge_survey_header(sample[index:])
    if row_count == 1 and not is_header(names, sample[index + 1 :], options.text_columns):
        raise InputError(
            f"The first row ({quote_names(names)}) looks like data, not like column names. "
            "If these are the names, name the text column. Otherwise read the file without a header.",
            parameter="header",
        )
    notes = [f"Skipped {index} title row(s) above the header."] if index else []
    notes += [f"Skipped {row_count - 1} row(s) of survey labels below the header."] if row_count > 1 else []
    return names, index + row_count, notes


def build_table(names: Cells, iter_cells: Callable[[], Iterator[Cells]], notes: list[str]) -> Table:
    """Return a table of the data rows that ``iter_cells`` yields. A blank, unnamed column is left out."""
    if len(names) > MAX_COLUMNS:
        raise InputError(f"The table has more than {MAX_COLUMNS:,} columns. Keep only those that you need.")
    indices = {index for index, name in enumerate(names) if name.strip()}
    if len(indices) < len(names):
        for cells in iter_cells():
            indices.update(index for index, cell in enumerate(cells[: len(names)]) if cell.strip())
    all_columns = make_names_unique(map(to_json_value, names))
    columns = {index: all_columns[index] for index in sorted(indices)}
    header = [name.strip() for name in names]

    def read() -> Iterator[Row]:
        for cells in iter_cells():
            row = {name: cells[index] if index < len(cells) else "" for index, name in columns.items()}
            if isinstance(cells, MalformedCells):
                yield MalformedRow(to_json_value(row), cells.reason)
            # Exports that were concatenated repeat their header.
            elif len(columns) < 2 or not all(
                cell.strip("\ufeff ") == name for cell, name in zip_longest(cells, header, fillvalue="")
            ):
                yield row

    return Table(list(columns.values()), read, notes=notes)


def build_sheet_table(grid: Sequence[Cells], options: ReadOptions) -> Table:
    """Return the table in a sheet. Cells to the right of the header are further columns."""
    names, start, notes = read_header(grid[:SAMPLE_ROWS], options)
    names += [""] * (max(map(len, grid)) - len(names))
    return build_table(names, lambda: islice(grid, start, None), notes)
