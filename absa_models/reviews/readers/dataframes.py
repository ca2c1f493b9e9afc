"""Readers for tables in memory: pandas frames and `datasets.Dataset`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .columns import make_names_unique
from .table import Row, Table, to_json_value


def read_frame(frame: Any) -> Table:
    """Read a pandas frame. A named index becomes a column."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = make_names_unique(frame.columns)
    return Table(columns, lambda: _name_cells(columns, frame.itertuples(index=False, name=None)))


def read_dataset(dataset: Any) -> Table:
    """Read a `datasets.Dataset`."""
    dataset = dataset.with_format(None)
    columns = make_names_unique(dataset.column_names)

    def read() -> Iterator[Row]:
        for batch in dataset.iter(256):
            yield from _name_cells(columns, zip(*(batch[name] for name in dataset.column_names), strict=True))

    return Table(columns, read)


def _name_cells(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[Row]:
    return (dict(zip(columns, map(to_json_value, cells), strict=True)) for cells in rows)
