"""The scores of a paper's runs, as CSV and as tables beside the published scores."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev

from ..evaluation.metrics import Metrics
from ..tables import format_table
from .experiments import Paper, Run

RESULTS_DIRECTORY = Path(__file__).resolve().parents[2] / "docs" / "results"
"""The committed scores. The directory exists only in a checkout."""


def read_committed_scores(recipe_name: str) -> dict[Run, Metrics]:
    """Return the scores that `RESULTS_DIRECTORY` holds for a recipe such as ``"dhg-short"``."""
    path = RESULTS_DIRECTORY / f"{recipe_name}.csv"
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines() if path.exists() else [])
    return {
        Run(row.pop("set"), row.pop("row"), int(row.pop("seed"))): {
            metric: float(value) for metric, value in row.items()
        }
        for row in rows
    }


def format_csv(paper: Paper, scores: Mapping[Run, Metrics]) -> str:
    """Return one line per run, in the format of the committed scores."""
    output = io.StringIO()
    writer = csv.DictWriter(
        output, ["set", "row", "seed", *paper.metrics], extrasaction="ignore", lineterminator="\n"
    )
    writer.writeheader()
    for run, values in scores.items():
        cells = {metric: f"{value:.2f}" for metric, value in values.items()}
        writer.writerow({"set": run.data_set, "row": run.row, "seed": run.seed} | cells)
    return output.getvalue()


def format_report(paper: Paper, scores: Mapping[Run, Metrics]) -> str:
    """Return a Markdown table for each metric. Differences from the full model are paired by seed."""
    sections = []
    for metric, title in paper.metrics.items():
        groups: dict[tuple[str, str], dict[int, float]] = {}
        for run, values in scores.items():
            if metric in values:
                groups.setdefault((run.data_set, run.row), {})[run.seed] = values[metric]
        if rows := [_build_row(paper, metric.removeprefix("best_test_"), *key, groups) for key in groups]:
            sections.append(f"### {title}\n\n{format_table(rows)}")
    return "\n\n".join(sections)


def _build_row(
    paper: Paper, metric: str, data_set: str, row: str, groups: Mapping[tuple[str, str], Mapping[int, float]]
) -> dict[str, object]:
    measured, full = groups[data_set, row], groups.get((data_set, "full"), {})
    published, published_full = (paper.rows[name].published_scores.get(metric) for name in (row, "full"))
    cells: dict[str, object] = {
        "set": data_set,
        "row": row,
        "seeds": len(measured),
        "ours": format_mean([*measured.values()]),
    }
    cells["paper"] = published[data_set] if published else ""
    if row != "full":
        cells["ours - full"] = format_mean(
            [measured[seed] - full[seed] for seed in measured if seed in full], "+"
        )
        if published and published_full:
            cells["paper - full"] = f"{published[data_set] - published_full[data_set]:+.2f}"
    return cells


def format_mean(values: Sequence[float], sign: str = "") -> str:
    """Return the mean, with the sample standard deviation if there are several ``values``."""
    if not values:
        return ""
    return f"{fmean(values):{sign}.2f}" + (f" ± {stdev(values):.2f}" if len(values) > 1 else "")
