"""Counts of what became of a table's rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from .records import ResultRecord


@dataclass(frozen=True)
class Summary:
    """The counts of a run.

    Attributes:
        analysed: The number of rows with that status; likewise ``empty`` and ``refused``.
        mentions: The number of aspects and implicit mentions.
        resumed: The number of rows taken from an interrupted run.
        first_refusal: The number and the reason of the first refused row.
        languages: The number of reviews in each identified language, most frequent first.
    """

    analysed: int = 0
    empty: int = 0
    refused: int = 0
    mentions: int = 0
    resumed: int = 0
    first_refusal: str | None = None
    languages: dict[str, int] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        """The number of input rows."""
        return self.analysed + self.empty + self.refused

    @classmethod
    def from_records(cls, records: Iterable[ResultRecord], *, resumed: int = 0) -> Self:
        """Count ``records`` in one pass."""
        counts: Counter[str] = Counter()
        languages: Counter[str] = Counter()
        refusal = None
        for record in records:
            counts[record["status"]] += 1
            counts["mentions"] += len(record["aspects"]) + len(record["implicit"])
            if record["language"]:
                languages[record["language"]] += 1
            if refusal is None and record["status"] == "refused":
                refusal = f"row {record['row']}: {record['reason']}"
        return cls(**counts, resumed=resumed, first_refusal=refusal, languages=dict(languages.most_common()))

    def __str__(self) -> str:
        """Return the counts as a few sentences. Languages are listed unless all are English."""
        text = (
            f"{self.rows:,} rows: {self.analysed:,} analysed, {self.empty:,} empty, "
            f"{self.refused:,} refused. {self.mentions:,} mentions."
        )
        if self.languages.keys() - {"en"}:
            text += f" Languages: {', '.join(f'{code} {count:,}' for code, count in self.languages.items())}."
        return f"{text} First refused is {self.first_refusal}" if self.first_refusal else text
