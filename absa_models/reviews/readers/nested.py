"""Reviews inside objects, such as ``{"review": {"text": ...}}``, whose column is ``review.text``."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from .columns import find_text_candidates, is_same_name, is_text_column_name
from .table import MalformedRow, Row, Table


def expand_nested_text(table: Table, sample: Sequence[Row], requested: Sequence[str]) -> Table:
    """Return ``table`` with each object that holds review text replaced by a column for each of its values.

    Other objects are unchanged, and so is a table whose reviews are in a top-level column with a usual name.
    """
    parents = {path: key for row in sample for key in row for path, _ in _iter_leaves(key, row[key])}
    parents = {path: key for path, key in parents.items() if path != key and path not in table.columns}
    if not parents:
        return table
    if requested:
        paths = [path for path in parents if any(is_same_name(path, name) for name in requested)]
    elif any(map(is_text_column_name, table.candidates)):
        return table
    else:
        flat_sample = [_flatten_row(row, set(parents.values())) for row in sample]
        paths = find_text_candidates(list(parents), flat_sample)
        # "review.text" is as obvious as a top-level "text", unlike "review.title".
        named = [path for path in paths if is_text_column_name(path.rpartition(".")[2])]
        table = replace(table, candidates=named or [*table.candidates, *paths])
    keys = {parents[path] for path in paths}
    columns = [
        column
        for name in table.columns
        for column in ([path for path in parents if parents[path] == name] if name in keys else [name])
    ]
    return replace(table, columns=columns, read=lambda: (_flatten_row(row, keys) for row in table.rows))


def _iter_leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _iter_leaves(f"{path}.{key}", item)
    else:
        yield path, value


def _flatten_row(row: Row, keys: Collection[str]) -> Row:
    cells: Row = {}
    for key, value in row.items():
        cells.update(_iter_leaves(key, value) if key in keys else [(key, value)])
    return MalformedRow(cells, row.reason) if isinstance(row, MalformedRow) else cells
