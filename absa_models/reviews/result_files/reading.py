"""Reading results files of every format and of every supported version."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import get_args

from ...errors import InputError
from ...results import MentionRecord, OpinionRecord
from ..readers import open_tables
from ..readers.table import MalformedRow, ReadOptions, Row, Table, get_file_format
from ..records import (
    FORMAT_VERSION,
    POLARITIES,
    ResultRecord,
    Status,
    get_mentions,
    upgrade_record,
)
from .escaping import unescape_formula
from .flat_rows import CONTINUATION_PATTERN, unflatten_records
from .writing import JSON_COLUMNS_KEY

_REQUIRED_COLUMNS = frozenset({"format_version", "row", "status"})
_SUPPORTED_VERSIONS = [str(version) for version in range(1, FORMAT_VERSION + 1)]


def is_results_file(path: str | os.PathLike[str]) -> bool:
    """Return whether a file holds results of any version, as opposed to reviews or something else."""
    try:
        return bool(_open_result_tables(Path(path).expanduser()))
    except (InputError, OSError):
        return False


def read_results(path: str | os.PathLike[str]) -> Iterator[ResultRecord]:
    """Read a file that `analyze_file` wrote.

    Args:
        path: A .jsonl, .parquet, .csv or .xlsx file. From the last two, the cells in ``columns`` are strings.

    Returns:
        The records, in the current format version.

    Raises:
        InputError: The file holds no results, is damaged, or has a newer format version.
    """
    path = Path(path).expanduser()
    if get_file_format(path) == ".jsonl" and path.stat().st_size == 0:  # the results of a table without rows
        return iter(())
    if not (tables := _open_result_tables(path)):
        raise InputError(f"{path.name} holds no results. Analyse the reviews first.")
    return _iter_records(tables, path)


def _open_result_tables(path: Path) -> list[Table]:
    """Return the file's table, or each sheet of results: the workbook may also have the user's own sheets."""
    tables = open_tables(path, ReadOptions(text_columns=("format_version",)))
    return [table for table in tables if _REQUIRED_COLUMNS.issubset(table.columns)]


def _iter_records(tables: list[Table], path: Path) -> Iterator[ResultRecord]:
    rows = map(_check_row, chain.from_iterable(table.rows for table in tables))
    try:
        if "opinion_offsets" not in tables[0].columns:
            yield from _decode_nested_rows(rows, path)
        else:
            is_csv = get_file_format(path) in (".csv", ".tsv", ".txt")
            yield from unflatten_records(map(_unescape_row if is_csv else _join_continuations, rows))
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:  # a key or a value has been edited
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"The results in {path.name} are invalid: {problem}.") from error


def _check_row(row: Row) -> Row:
    if isinstance(row, MalformedRow):
        raise ValueError(row.reason)
    if str(row["format_version"]) not in _SUPPORTED_VERSIONS:
        raise InputError(
            f"The results have format_version {str(row['format_version'])[:40]!r}, and this version of "
            f"absa-models reads 1 to {FORMAT_VERSION}. Upgrade it to read newer results."
        )
    return row


def _decode_nested_rows(rows: Iterable[Row], path: Path) -> Iterator[ResultRecord]:
    json_columns = []
    if get_file_format(path) == ".parquet":
        from pyarrow.parquet import read_schema

        json_columns = json.loads((read_schema(path).metadata or {}).get(JSON_COLUMNS_KEY, "[]"))
    for record in map(upgrade_record, rows):
        _check_record(record)
        columns = record["columns"]
        columns.update({name: json.loads(columns[name]) for name in json_columns if columns[name]})
        yield record


def _check_record(record: ResultRecord) -> None:
    """Raise a KeyError or a ValueError unless the record has the keys and the labels of the schema."""
    if record["status"] not in get_args(Status) or not isinstance(record["text"], str):
        raise ValueError(f"row {record['row']} has an invalid status or text")
    for mention in get_mentions(record):
        missing = MentionRecord.__required_keys__ - mention.keys()
        missing = missing.union(
            *(OpinionRecord.__required_keys__ - span.keys() for span in mention["opinions"])
        )
        if missing:
            raise KeyError(min(missing))
        if mention["polarity"] not in POLARITIES:
            raise ValueError(f"row {record['row']} has a polarity that is not one of {POLARITIES}")


def _unescape_row(row: Row) -> Row:
    version = int(row["format_version"])
    return {
        unescape_formula(name, format_version=version): unescape_formula(cell, format_version=version)
        for name, cell in row.items()
    }


def _join_continuations(row: Row) -> Row:
    """Append each continuation cell of a workbook to the cell that it continues."""
    for name in [name for name in row if name.endswith("]") and row["format_version"] != "1"]:
        if (match := CONTINUATION_PATTERN.fullmatch(name)) and match[1] in row:
            row[match[1]] += row.pop(name)
    return row
