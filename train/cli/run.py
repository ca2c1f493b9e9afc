"""``absa-train RECIPE``."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from .options import Overrides

if TYPE_CHECKING:
    from ..recipe import Recipe


def run_command(
    recipe: Annotated[str, Argument(metavar="RECIPE", help="A YAML file, or a built-in recipe's name.")],
    overrides: Overrides = None,
) -> None:
    """Train a model from a recipe. The same command resumes a stopped run."""
    from ..recipe import Recipe

    train_and_report(Recipe.load(recipe, overrides or ()))


def train_and_report(recipe: "Recipe") -> bool:
    """Train, and print the dev scores and the model's directory.

    Returns:
        Whether this is the main process and it wrote newly trained weights.
    """
    from accelerate import PartialState

    from absa_models.checkpoints import METRIC_TITLES

    from ..evaluation.metrics import get_selection_metric
    from ..training.trainer import train

    state = train(recipe)
    if not PartialState().is_main_process:
        return False
    best, before = state.best, state.before
    metrics = {get_selection_metric(state.settings["model"], scores) for scores in best["sets"].values()}
    title = " and ".join(METRIC_TITLES[metric] for metric in sorted(metrics))
    if best is before:
        trained_score = max(epoch["score"] for epoch in state.epochs)
        print(f"{title} on dev data: {best['score']:.2f} before, at most {trained_score:.2f} after.")
        print(
            f"Training gave no gain, so {recipe.output} has the weights of {recipe.start}. Label more texts."
        )
        return False
    scores = f"{before['score']:.2f} before, {best['score']:.2f} after" if before else f"{best['score']:.2f}"
    print(f"{title} on dev data: {scores} (epoch {best['epoch']} of {recipe.epochs}).")
    if before and best["score"] <= before["score"]:
        print(f"That is no gain: keep using {recipe.start}, or label more texts.")
    print(f"The model is in {recipe.output}")
    return True
