"""Reader for a Parquet file, or for a directory of Parquet parts."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...errors import InputError
from .columns import make_names_unique
from .table import MalformedRow, ReadOptions, Row, Table, to_json_value

_BATCH_ROWS = 256
_UNREADABLE = object()


def read_parquet(path: Path, options: ReadOptions) -> list[Table]:
    """Read a page at a time, even from one large row group. Directories like ``year=2025`` become columns."""
    parts = _find_parts(path) if path.is_dir() else {path: {}}
    columns: dict[str, None] = {}
    stored_size = 0
    for part, partition in parts.items():
        with _open_part(part) as file:
            columns |= dict.fromkeys([*make_names_unique(file.schema_arrow.names), *partition])
            stored_size += sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    if options.max_bytes:
        options.check_size(stored_size)

    def read() -> Iterator[Row]:
        size = 0
        for part, partition in parts.items():
            with _open_part(part) as file:
                names = make_names_unique(file.schema_arrow.names)
                # One stored value can fill many rows, so a limit must be checked row by row.
                for batch in file.iter_batches(1 if options.max_bytes else _BATCH_ROWS, use_threads=False):
                    if options.max_bytes:
                        options.check_size(size := size + batch.nbytes)
                    for cells in zip(*map(_convert_column, batch.columns), strict=True):
                        row = dict(zip(names, cells, strict=True))
                        yield _check_row(row | {key: partition[key] for key in partition if key not in row})

    return [Table(list(columns), read)]


def _open_part(path: Path) -> Any:
    from pyarrow.parquet import ParquetFile

    # INT96 times overflow nanoseconds after the year 2262, and databases use 9999-12-31 for "never".
    return ParquetFile(
        path,
        buffer_size=1 << 16,
        pre_buffer=False,
        coerce_int96_timestamp_unit="us",
        page_checksum_verification=True,
    )


def _find_parts(directory: Path) -> dict[Path, dict[str, str]]:
    """Return the data files, in natural order, each with the partition values in its path."""
    parts = {}
    for path in sorted(directory.rglob("*.parquet"), key=lambda path: _pad_numbers(path.as_posix())):
        names = path.relative_to(directory).parts
        if path.is_file() and not any(name.startswith(("_", ".")) for name in names):  # Spark's metadata
            pairs = (unquote(name).partition("=") for name in names[:-1])
            parts[path] = {key: value for key, separator, value in pairs if separator}
    if not parts:
        raise InputError(f"The directory {directory.name!r} has no .parquet file. Name a file of reviews.")
    return parts


def _pad_numbers(text: str) -> str:
    return re.sub(r"\d+", lambda match: match[0].zfill(20), text)


def _convert_column(column: Any) -> list[Any]:
    import pyarrow as pa

    if pa.types.is_timestamp(column.type) and column.type.unit == "ns":  # datetime holds only microseconds
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    elif pa.types.is_time64(column.type):
        column = column.cast(pa.time64("us"), safe=False)
    try:
        return to_json_value(column.to_pylist())
    except (OverflowError, ValueError):
        return [_convert_cell(cell) for cell in column]


def _convert_cell(cell: Any) -> Any:
    try:
        return to_json_value(cell.as_py())
    except (OverflowError, ValueError):  # a time outside the years 1 to 9999 is kept as its stored integer
        return value if isinstance(value := getattr(cell, "value", None), int) else _UNREADABLE


def _check_row(row: Row) -> Row:
    if names := [name for name, cell in row.items() if cell is _UNREADABLE]:
        return MalformedRow(row | dict.fromkeys(names), f"the value in column {names[0]!r} cannot be decoded")
    return row
