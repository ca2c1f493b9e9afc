"""``absa-train finetune``."""

from typing import Annotated

from typer import Argument

from .compare import compare_models, format_comparisons
from .options import MODEL_HELP, Overrides
from .run import train_and_report

REGRESSION_CORPUS = "written"
"""The one labelled corpus that comes with the package. Its test split shows what a model has forgotten."""


def run_command(
    model: Annotated[str, Argument(metavar="MODEL", help=MODEL_HELP)],
    data: Annotated[
        str, Argument(metavar="DATA", help="A labelled file, a dataset directory or a Hub dataset id.")
    ],
    output: Annotated[str, Argument(metavar="OUT", help="A new directory for the model.")],
    overrides: Overrides = None,
) -> None:
    """Adapt a trained model to your own labels, and compare the result with it."""
    from absa_models.checkpoints import Checkpoint

    from ..corpora.benchmarks import load_benchmark
    from ..evaluation.scoring import select_scorable_records
    from ..recipe import RECIPES_DIRECTORY, Recipe
    from ..training.dataset import load_scored_sets

    recipe = Recipe.load(
        RECIPES_DIRECTORY / "finetune.yaml", overrides or (), start=model, train=data, output=output
    )
    if not train_and_report(recipe):
        return
    sets = {f"{name} (dev)": records for name, records in load_scored_sets(recipe, "dev").items()}
    sets[f"{REGRESSION_CORPUS} (test)"] = load_benchmark(REGRESSION_CORPUS, "test")[: recipe.limit]
    model_type = Checkpoint(recipe.output).model_type
    sets = {
        name: scorable
        for name, records in sets.items()
        if (scorable := select_scorable_records(records, model_type))
    }
    comparisons = compare_models(str(recipe.start), recipe.output, sets, fast=False)
    print(f"\n{format_comparisons(comparisons, ('Before', 'After'), example_count=2)}")
    print(
        "\nThe dev data selected the epoch, so its gain is optimistic. A loss on the general sentences of "
        f"{REGRESSION_CORPUS!r} shows what the model has forgotten."
    )
