"""``absa-train reproduce``."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from absa_models.errors import InputError

from ..papers.experiments import PAPERS, SETS, SUITES
from .options import Overrides


def run_command(
    name: Annotated[str, Argument(metavar="NAME", help=", ".join(SUITES))],
    overrides: Overrides = None,
    short: Annotated[bool, Option("--short", help="Use the CPU schedule, not the published one.")] = False,
    sets: Annotated[str | None, Option(metavar="A,B", help=f"Only these of {', '.join(SETS)}.")] = None,
    rows: Annotated[str | None, Option(metavar="A,B", help="Only these rows, such as full.")] = None,
    seeds: Annotated[int | None, Option(help="The number of seeds. The default is the schedule's.")] = None,
    output: Annotated[Path, Option("-o", "--output", help="The directory of the runs.")] = Path(
        "runs/papers"
    ),
    rerun: Annotated[bool, Option("--rerun", help="Also train the runs that docs/results holds.")] = False,
    discard_weights: Annotated[bool, Option("--discard-weights", help="Delete each scored model.")] = False,
    report: Annotated[bool, Option("--report", help="Train nothing, and print what is finished.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print each run's scores as CSV, not the tables.")] = False,
) -> None:
    """Run one of the papers' tables, and print it beside the published scores. Finished runs are skipped."""
    from ..papers import reproduction, results

    if name not in SUITES:
        raise InputError(f"There is no table {name!r}.", candidates=SUITES)
    suite, overrides = SUITES[name], overrides or []
    paper = PAPERS[suite.paper]
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("reproduce uses one process. To divide the work, start one for each of --sets.")
    if seeds is not None and seeds < 1:
        raise InputError(f"--seeds must be at least 1, got {seeds}.")
    recipe_name = f"{suite.paper}-short" if short else suite.paper
    runs = reproduction.plan_runs(
        recipe_name,
        output,
        rows=_parse_names(rows, suite.rows, "row") if rows else suite.rows,
        sets=_parse_names(sets, [*paper.sets], "set")
        if sets
        else suite.short_sets
        if short
        else [*paper.sets],
        seeds=seeds or (suite.short_seeds if short else paper.seeds),
        overrides=overrides,
    )
    # The committed scores are those of the unmodified recipes. A run that was begun here takes precedence.
    committed = {} if rerun or overrides else results.read_committed_scores(recipe_name)
    reused = {
        run: committed[run]
        for run, recipe in runs.items()
        if run in committed and not Path(recipe.output).exists()
    }
    if not report:
        reproduction.train_runs(
            [runs[run] for run in runs if run not in reused], keep_weights=not discard_weights
        )
    scores = {
        run: reused.get(run) or reproduction.compute_run_scores(recipe)
        for run, recipe in runs.items()
        if run in reused or reproduction.is_finished(recipe)
    }
    if as_csv:
        print(results.format_csv(paper, scores), end="")
        return
    schedule = ", ".join(["short schedule" if short else "published schedule", *overrides])
    origin = f", of which {len(reused)} are from docs/results (--rerun trains them)" if reused else ""
    print(f"## {name} ({schedule}): {len(scores)} of {len(runs)} runs finished{origin}\n")
    print(results.format_report(paper, scores))


def _parse_names(option: str, candidates: Sequence[str], noun: str) -> list[str]:
    names = option.split(",")
    if unknown := [name for name in names if name not in candidates]:
        raise InputError(f"There is no {noun} {unknown[0]!r}.", candidates=candidates)
    return names
