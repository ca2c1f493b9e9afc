"""Train the runs of a paper's table with the ordinary trainer, and score them."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from absa_models.errors import InputError
from absa_models.utils import write_atomically

from .. import corpora
from ..evaluation import metrics
from ..evaluation.scoring import load_analyzer, predict_records
from ..recipe import RECIPES_DIRECTORY, Recipe
from ..training.state import TrainingState, read_or_create_state
from ..training.trainer import train
from .experiments import PAPERS, Run

PREDICTIONS_FILE = "predictions.jsonl"


def plan_runs(
    recipe_name: str,
    output_directory: Path,
    *,
    rows: Sequence[str],
    sets: Sequence[str],
    seeds: int,
    overrides: Sequence[str] = (),
) -> dict[Run, Recipe]:
    """Return each run's recipe: one seed of every row, then the next seed. Tables share their common runs.

    Args:
        recipe_name: A recipe in ``recipes/papers``, such as ``"dhg-short"``.
        output_directory: The parent of the runs' directories.
        rows: Names of the paper's variants.
        sets: Names of its data sets.
        seeds: The number of seeds.
        overrides: ``key=value`` overrides for every run.

    Raises:
        InputError: An override is invalid, or sets a key that the table controls.
    """
    paper = PAPERS[recipe_name.removesuffix("-short")]
    if fixed := {each.partition("=")[0] for each in overrides} & {"seed", "output", "train", "dev"}:
        raise InputError(f"The table sets {', '.join(sorted(fixed))}. See --seeds, --output and --sets.")
    return {
        Run(data_set, row, seed): Recipe.load(
            RECIPES_DIRECTORY / "papers" / f"{recipe_name}.yaml",
            [*paper.sets[data_set], *overrides, *paper.rows[row].overrides],
            seed=seed,
            output=str(output_directory / recipe_name / data_set / row / f"seed-{seed}"),
        )
        for seed in range(seeds)
        for data_set in sets
        for row in rows
    }


def is_finished(recipe: Recipe) -> bool:
    """Return whether a run has its predictions. Raises `InputError` if its directory holds another run."""
    directory = Path(recipe.output)
    return (
        read_or_create_state(directory, recipe.settings).finished and (directory / PREDICTIONS_FILE).exists()
    )


def train_runs(recipes: Sequence[Recipe], *, keep_weights: bool = True) -> None:
    """Train the unfinished ``recipes``, and save each model's predictions for the test set."""
    pending = [recipe for recipe in recipes if not is_finished(recipe)]
    for number, recipe in enumerate(pending, 1):
        print(f"Run {number} of {len(pending)}: {recipe.output}", file=sys.stderr)
        train(recipe)
        directory = Path(recipe.output)
        analyzer = load_analyzer(directory, fast=False)
        analyzer.language = None  # the papers score every test sentence
        predictions = predict_records(analyzer, _load_test_records(recipe))
        with write_atomically(directory / PREDICTIONS_FILE) as temporary_path:
            temporary_path.write_text(
                "".join(json.dumps(each) + "\n" for each in predictions), encoding="utf-8"
            )
        if not keep_weights:
            (directory / "model.safetensors").unlink()


def compute_run_scores(recipe: Recipe) -> metrics.Metrics:
    """Return a finished run's scores, from its saved predictions and the results of its epochs."""
    directory, gold = Path(recipe.output), _load_test_records(recipe)
    state = TrainingState.read(directory)
    model_type = state.settings["model"]
    predicted = [json.loads(line) for line in (directory / PREDICTIONS_FILE).read_bytes().splitlines()]
    scores = metrics.compute_scores(model_type, gold, predicted) | {"dev": state.best["score"]}
    if model_type == "dhg":
        scores |= metrics.compute_subset_scores(gold, predicted)
    if recipe.score_test:
        test_scores = [epoch["test"][recipe.train[0]] for epoch in state.epochs]
        best = max(test_scores, key=lambda each: each[metrics.PRIMARY_METRICS[model_type]])
        scores |= {f"best_test_{metric}": value for metric, value in best.items()}
    return scores


def _load_test_records(recipe: Recipe) -> list[corpora.Record]:
    return corpora.load(recipe.train[0], "test")[: recipe.limit]
