"""Writing results files. Each writer streams, and may pass over the records more than once."""

import csv
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from traceback import clear_frames
from typing import IO, Any

from ...errors import InputError
from ...utils.files import write_atomically
from ..readers.table import MAX_COLUMNS
from ..records import POLARITIES, ResultRecord, get_mentions, to_json_line
from .escaping import escape_formula
from .flat_rows import build_header, flatten_record

JSON_COLUMNS_KEY = b"absa_json_columns"  # Parquet metadata: the input columns that are stored as JSON text
MAX_SHEET_ROWS = 1_048_576
CELL_CHARACTERS = 16_383  # a cell holds 32,767 UTF-16 units, and a character takes one or two
_ROW_GROUP_SIZE = 2048
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,10}|-?(0|[1-9][0-9]{0,7})\.[0-9]{0,3}[1-9]")

Records = Iterable[ResultRecord]


def check_output_format(path: Path) -> None:
    """Raise an `InputError` unless ``path`` ends in one of `OUTPUT_FORMATS`."""
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"The output has extension {path.suffix!r}; expected one of {', '.join(WRITERS)}.")


def write_results(records: Records, path: str | os.PathLike[str]) -> None:
    """Write ``records`` to ``path`` atomically, replacing any file there.

    Args:
        records: Records of the current format version.
        path: A path that ends in one of `OUTPUT_FORMATS`, which selects the format.

    Raises:
        InputError: The extension is unsupported, or a sheet cannot hold that many columns.
    """
    path = Path(path).expanduser()
    check_output_format(path)
    with write_atomically(path) as temporary_path, TemporaryFile(dir=path.parent) as spool:
        if isinstance(records, Iterator):
            spool.writelines(to_json_line(record).encode() for record in records)
            records = _SpooledRecords(spool)
        WRITERS[path.suffix.lower()](records, temporary_path)


@dataclass
class _SpooledRecords:
    file: IO[bytes]

    def __iter__(self) -> Iterator[ResultRecord]:
        self.file.seek(0)
        return map(json.loads, self.file)


def _scan_records(records: Records) -> tuple[dict[str, set[str]], bool]:
    """Return the type names of the cells in each input column, and whether the mentions have themes."""
    column_types: dict[str, set[str]] = {}
    has_themes = False
    for record in records:
        has_themes = has_themes or any("theme" in mention for mention in get_mentions(record))
        for name, cell in record["columns"].items():
            type_names = column_types.setdefault(name, set())
            if type(cell) is int and abs(cell) > 2**53:  # beyond the integers that a float holds
                type_names.add("int64" if abs(cell) < 2**63 else "bigint")
            elif cell is not None:
                type_names.add(type(cell).__name__)
    return column_types, has_themes


def _write_json_lines(records: Records, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(map(to_json_line, records))


def _write_parquet(records: Records, path: Path) -> None:
    """Write one record in each row. An input column of lists, objects or mixed types becomes JSON text."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    string, integer, double, boolean = pa.string(), pa.int64(), pa.float64(), pa.bool_()
    native_types = {string: {"str"}, boolean: {"bool"}, integer: {"int", "int64"}, double: {"int", "float"}}
    column_types, has_themes = _scan_records(records)
    arrow_types = {
        name: next((arrow_type for arrow_type, names in native_types.items() if type_names <= names), None)
        for name, type_names in column_types.items()
    }
    json_columns = [name for name, arrow_type in arrow_types.items() if arrow_type is None]
    span = {"term": string, "start": integer, "end": integer, "polarity": string}
    mention = span | {
        "confidence": double,
        "scores": pa.struct(dict.fromkeys(POLARITIES, double)),
        "opinions": pa.list_(pa.struct(span | {"category": string})),
        "attributes": pa.list_(string),
        "category": string,
        "is_implicit": boolean,
        "is_request": boolean,
        **({"theme": string} if has_themes else {}),
    }
    fields = {"format_version": integer, "row": integer}
    fields |= dict.fromkeys(["status", "reason", "text", "language"], string)
    fields |= dict.fromkeys(["aspects", "implicit"], pa.list_(pa.struct(mention)))
    if arrow_types:  # Parquet cannot store a struct without fields
        fields["columns"] = pa.struct(arrow_types | dict.fromkeys(json_columns, string))
    schema = pa.schema(fields, metadata={JSON_COLUMNS_KEY: json.dumps(json_columns)})

    def encode_record(record: ResultRecord) -> dict[str, Any]:
        cells = record["columns"]
        encoded = {name: json.dumps(cells[name]) for name in json_columns if cells.get(name) is not None}
        return {**record, "columns": cells | encoded}

    with ParquetWriter(path, schema) as writer:
        for chunk in batched(map(encode_record, records), _ROW_GROUP_SIZE):
            writer.write_table(pa.Table.from_pylist(list(chunk), schema))


def _flatten_records(records: Records) -> tuple[list[str], Callable[[], Iterator[list[Any]]]]:
    """Return the flat header, and a function that starts a pass over the flat rows."""
    column_types, has_themes = _scan_records(records)
    columns = list(column_types)
    return build_header(columns, has_themes=has_themes), lambda: (
        row for record in records for row in flatten_record(record, columns, has_themes=has_themes)
    )


def _write_csv(records: Records, path: Path) -> None:
    header, iter_rows = _flatten_records(records)
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the BOM to detect UTF-8
        writer = csv.writer(file)
        writer.writerow(map(escape_formula, header))
        for row in iter_rows():
            writer.writerow(escape_formula(cell) if isinstance(cell, str) else cell for cell in row)


def _write_workbook(records: Records, path: Path) -> None:
    """Write flat rows. A full sheet continues on another one, and a long cell in columns at the right."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    header, iter_rows = _flatten_records(records)
    continuations = sorted(
        {
            (column, start)
            for row in iter_rows()
            for column, cell in enumerate(row)
            if isinstance(cell, str)
            for start in range(CELL_CHARACTERS, len(cell), CELL_CHARACTERS)
        }
    )
    field_count = header.index("format_version") + 1
    header += [f"{header[column]} [part {start // CELL_CHARACTERS + 1}]" for column, start in continuations]
    if len(header) > MAX_COLUMNS:
        raise InputError(f"A sheet cannot hold {len(header):,} columns. Write .csv or .jsonl instead.")
    archive = BytesIO()  # a ZipFile that fails on a full disk prints a traceback when it is collected
    with TemporaryDirectory() as directory:
        book = Workbook(archive, {"constant_memory": True, "tmpdir": directory, "use_zip64": True})
        book.set_properties({"created": datetime(2000, 1, 1)})  # so that equal results are equal files
        sheet, row_index = _add_sheet(book, header), 1
        for row in iter_rows():
            if row_index == MAX_SHEET_ROWS:
                sheet, row_index = _add_sheet(book, header), 1
            for column, cell in enumerate(row):
                _write_cell(sheet, row_index, column, cell, is_input=column >= field_count)
            for index, (column, start) in enumerate(continuations, len(row)):
                _write_text(sheet, row_index, index, str(row[column])[start:])
            row_index += 1
        try:
            book.close()
        except FileCreateError as error:
            cause = error.args[0]  # the OSError that XlsxWriter wrapped
            clear_frames(cause.__traceback__)  # collects the ZipFile while archive is still open
            raise cause from None
    path.write_bytes(archive.getbuffer())


def _add_sheet(book: Any, header: list[str]) -> Any:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.set_column(header.index("text"), header.index("text"), 60)
    for column, name in enumerate(header):
        _write_text(sheet, 0, column, name)
    return sheet


class _ExactFloat(float):
    """XlsxWriter formats a number with 16 digits, and a float may need 17."""

    def __format__(self, format_spec: str) -> str:
        return repr(self).removesuffix(".0")


def _write_cell(sheet: Any, row_index: int, column: int, cell: object, *, is_input: bool) -> None:
    # An input cell becomes a number only if the number displays as it was typed: 4.5, but not 007.
    if isinstance(cell, bool):
        sheet.write_boolean(row_index, column, cell)
    elif isinstance(cell, float) or (
        (is_input or isinstance(cell, int)) and _PLAIN_NUMBER.fullmatch(str(cell))
    ):
        sheet.write_number(row_index, column, _ExactFloat(str(cell)))
    elif cell is not None:
        _write_text(sheet, row_index, column, str(cell))


def _write_text(sheet: Any, row_index: int, column: int, text: str) -> None:
    """Write the first `CELL_CHARACTERS` of ``text`` as a string: never as a formula, a link or markup."""
    text = text[:CELL_CHARACTERS]
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own XML
        sheet.write_rich_string(row_index, column, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row_index, column, text)


WRITERS: dict[str, Callable[[Records, Path], None]] = {
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
    ".csv": _write_csv,
    ".xlsx": _write_workbook,
}
OUTPUT_FORMATS = tuple(WRITERS)
