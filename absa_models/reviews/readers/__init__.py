"""Opening a table of reviews in any supported format."""

import gzip
import io
import os
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...errors import InputError, InputTypeError
from .columns import choose_text_columns, find_text_candidates, is_same_name, is_text_column_name, quote_names
from .dataframes import read_dataset, read_frame
from .decoding import check_encoding
from .delimited import read_delimited, read_plain_text
from .excel import read_workbook
from .jsonl import read_json
from .nested import expand_nested_text
from .parquet import read_parquet
from .table import SAMPLE_ROWS, MalformedRow, ReadOptions, Row, Table, get_file_format, open_bytes

__all__ = [
    "INPUT_FORMATS",
    "MalformedRow",
    "Table",
    "TextColumns",
    "inspect_table",
    "open_tables",
    "read_table",
]

Reader = Callable[[Path, ReadOptions], list[Table]]
TextColumns = str | Sequence[str] | None

READERS: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_json),
    ".parquet": read_parquet,
    ".txt": read_plain_text,
}
INPUT_FORMATS = tuple(READERS)
_SIGNATURES: dict[bytes, Reader] = {
    b"PK\x03\x04": read_workbook,
    b"\xd0\xcf\x11\xe0": read_workbook,
    b"PAR1": read_parquet,
}


def read_table(
    source: Any,
    *,
    text_column: TextColumns = None,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool = True,
    max_rows: int | None = None,
    max_bytes: int | None = None,
) -> Table:
    """Open a table and choose its text columns.

    Args:
        source: A path to a file or to a directory of Parquet parts, a binary file object, a pandas frame, a
            `datasets.Dataset`, or a `Table` that is already open.
        text_column: The column of reviews, in any letter case, or several columns to join. A nested column
            has a dotted name. By default, the one obvious column.
        sheet: The sheet of a workbook, or the array in a JSON object. By default, the only one with reviews.
        encoding: The encoding of a text file without a byte-order mark. By default, UTF-8 or Windows-1252.
        header: False for a CSV file or a sheet that starts with data. Its columns are "column 1" and so on.
        max_rows: Reject a table with more rows.
        max_bytes: Reject a file that decompresses to more bytes. By default, JSON Lines and Parquet have no
            limit, and the other formats have one of 500 MB.

    Returns:
        The table, with ``text_columns`` set.

    Raises:
        InputError: The table is unreadable, ambiguous or too large. If an argument resolves that, the
            error's ``parameter`` names it.
        InputTypeError: ``source`` has another type.
        FileNotFoundError: The path does not exist.
    """
    table = inspect_table(
        source,
        text_column=text_column,
        sheet=sheet,
        encoding=encoding,
        header=header,
        max_rows=max_rows,
        max_bytes=max_bytes,
    )
    requested = _list_names(text_column) or table.text_columns
    table.text_columns = choose_text_columns(table.columns, table.candidates, requested)
    if not requested:
        table.notes.append(f"Reading reviews from the column {quote_names(table.text_columns)}.")
    return table


def inspect_table(
    source: Any,
    *,
    text_column: TextColumns = None,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool = True,
    max_rows: int | None = None,
    max_bytes: int | None = None,
) -> Table:
    """Open a table like `read_table`, but choose no column: see its ``columns`` and ``candidates``."""
    check_encoding(encoding)
    options = ReadOptions(_list_names(text_column), sheet, encoding, header, max_bytes)
    tables = [_find_candidates(table, options) for table in _open_source(source, options)]
    table = _choose_sheet(tables, options)
    if max_rows is not None or max_bytes is not None:
        for row_count, _ in enumerate(table.rows, 1):
            if max_rows is not None and row_count > max_rows:
                raise InputError(f"The table has more than {max_rows:,} rows. Split it into smaller ones.")
            options.check_size(row_count * len(table.columns))  # cells that a file omits take memory too
    return table


def open_tables(path: Path, options: ReadOptions) -> list[Table]:
    """Return the tables in a file as they are stored: one for each sheet of a workbook."""
    if not path.exists():
        raise FileNotFoundError(f"There is no file {str(path)!r}.")
    with _translate_read_errors(path):
        tables = _choose_reader(path)(path, options)

    def read(table: Table) -> Iterator[Row]:
        with _translate_read_errors(path):
            yield from table.rows

    return [replace(table, read=partial(read, table), path=path) for table in tables]


def _list_names(text_column: TextColumns) -> tuple[str, ...]:
    return (text_column,) if isinstance(text_column, str) else tuple(text_column or ())


def _open_source(source: Any, options: ReadOptions) -> list[Table]:
    if isinstance(source, Table):
        return [replace(source, notes=list(source.notes))]
    if isinstance(source, io.BufferedIOBase | io.RawIOBase):
        return _open_stream(source, options)
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not path.is_fifo():
            return open_tables(path, options)
        with path.open("rb") as pipe:
            return _open_stream(pipe, options)
    # A caller that has a frame or a dataset has imported its library. Other callers should not pay for that.
    if isinstance(source, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        return [read_frame(source)]
    if isinstance(source, getattr(sys.modules.get("datasets"), "Dataset", ())):
        return [read_dataset(source)]
    raise InputTypeError(
        "source must be a path, a binary file, a pandas DataFrame or a datasets.Dataset, "
        f"got {type(source).__name__}."
    )


def _open_stream(stream: Any, options: ReadOptions) -> list[Table]:
    """Copy a stream to a temporary file, since a table is read several times."""
    directory = TemporaryDirectory(prefix="absa-")
    path = Path(directory.name, "input")
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    tables = open_tables(path, options)
    for table in tables:  # the directory is deleted when the last reference to it is
        table.read = partial(lambda read, directory: read(), table.read, directory)
    return tables


def _choose_reader(path: Path) -> Reader:
    if path.is_dir():
        return read_parquet
    with open_bytes(path) as file:
        start = file.read(1000)
    file_format = get_file_format(path)
    if file_format and file_format not in READERS:
        raise InputError(f"Cannot read {path.name!r}. Save it as one of {', '.join(READERS)}.")
    if start[:4] in _SIGNATURES:
        return _SIGNATURES[start[:4]]
    if file_format == ".xls":  # web applications give this extension to tab-separated text
        return read_delimited
    is_json = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"["))
    return READERS.get(file_format, read_json if is_json else read_delimited)


@contextmanager
def _translate_read_errors(path: Path) -> Iterator[None]:
    """Turn the errors that libraries raise for a damaged file into an `InputError`."""
    try:
        yield
    except Exception as error:
        is_damage = isinstance(error, EOFError | UnicodeError | gzip.BadGzipFile | zlib.error)
        # pyarrow reports corrupt data as an OSError without an errno, or as one of its own classes.
        is_arrow_error = type(error).__module__.startswith("pyarrow") or (
            type(error) is OSError and error.errno is None
        )
        if not (is_damage or is_arrow_error):
            raise
        detail = str(error).replace(str(path), path.name).strip()[:200]
        raise InputError(
            f"{path.name} is damaged or has another format ({detail}). Export it again."
        ) from error


def _find_candidates(table: Table, options: ReadOptions) -> Table:
    sample = [row for row in islice(table.rows, SAMPLE_ROWS) if not isinstance(row, MalformedRow)]
    if not table.candidates:
        table.candidates = find_text_candidates(table.columns, sample)
    return expand_nested_text(table, sample, options.text_columns)


def _choose_sheet(tables: list[Table], options: ReadOptions) -> Table:
    """Return the requested table, or else the only one that may hold reviews."""
    names = [table.sheet or "" for table in tables]
    if options.sheet is not None and any(names):
        tables = [table for table in tables if is_same_name(table.sheet or "", options.sheet)]
        if not tables:
            raise InputError(f"There is no sheet {options.sheet!r}.", parameter="sheet", candidates=names)
    if len(tables) == 1:
        return tables[0]

    def has_name(table: Table) -> bool:
        if options.text_columns:
            return any(is_same_name(name, options.text_columns[0]) for name in table.columns)
        return any(is_text_column_name(name.rpartition(".")[2]) for name in table.candidates)

    choices = [*filter(has_name, tables)] or [table for table in tables if table.candidates] or tables
    if len(choices) > 1:
        candidates = [table.sheet or "" for table in choices]
        raise InputError("Several sheets could hold the reviews.", parameter="sheet", candidates=candidates)
    choices[0].notes.insert(0, f"Read the sheet {choices[0].sheet!r}.")
    return choices[0]
