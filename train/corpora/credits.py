"""The authors and terms of each benchmark."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # importing it loads PyTorch
    from absa_models.checkpoints import DataCredit


def get_credits(names: Iterable[str]) -> list["DataCredit"]:
    """Return the credits of those of ``names`` that are benchmarks."""
    with Path(__file__).with_name("credits.tsv").open(encoding="utf-8", newline="") as file:
        rows = {name: row for row in csv.DictReader(file, delimiter="\t") for name in row["names"].split()}
    return [
        {
            "name": name,
            "credit": row["credit"],
            "terms": row["terms"],
            "commercial": row["commercial"] == "yes",
        }
        for name in dict.fromkeys(names)
        if (row := rows.get(name))
    ]
