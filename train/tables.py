"""Markdown tables that are also readable in a terminal."""

from collections.abc import Mapping, Sequence

from tabulate import tabulate


def format_table(rows: Sequence[Mapping[str, object]]) -> str:
    """Return a table with one column for each key of any row. Floats get two decimal places."""
    cells = [
        {key: f"{value:.2f}" if isinstance(value, float) else value for key, value in row.items()}
        for row in rows
    ]
    return tabulate(cells, headers="keys", tablefmt="github", disable_numparse=True)
