"""Resolve a recipe into the stages to train, and check it against the model classes."""

from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub.errors import StrictDataclassError

from absa_models.checkpoints import Checkpoint
from absa_models.errors import InputError
from absa_models.models import MODEL_CLASSES

from ..recipe import Recipe

_SHARED_KEYS = {
    *("model", "encoder", "revision", "vectors", "general_vectors", "parser", "config"),
    *("limit", "mixed_precision", "seed", "save_every"),
}


class Stage(NamedTuple):
    """One training run.

    Attributes:
        recipe: Its recipe, with ``model`` set.
        initial_checkpoint: The checkpoint whose weights it continues from, if any.
    """

    recipe: Recipe
    initial_checkpoint: str | None


def resolve_stages(recipe: Recipe) -> list[Stage]:
    """Return the stage that the recipe's ``after`` names, if any, and then the recipe's own.

    Raises:
        InputError: A key does not suit the model type, or there are more than two stages.
    """
    recipe = _resolve_model(recipe)
    if not recipe.after:
        return [Stage(recipe, recipe.start)]
    output = str(get_first_stage_directory(Path(recipe.output)))
    first = Recipe.load(recipe.after, output=output, **recipe.model_dump(include=_SHARED_KEYS))
    if first.after:
        raise InputError(f"The recipe {recipe.after} also sets after. A run has at most two stages.")
    return [Stage(_resolve_model(first), None), Stage(recipe, output)]


def get_first_stage_directory(output_directory: Path) -> Path:
    """Return the output directory of the first stage of a two-stage run."""
    return Path(f"{output_directory.resolve()}-first")


def _resolve_model(recipe: Recipe) -> Recipe:
    implied_type = Checkpoint(recipe.start).model_type if recipe.start else "dhg"
    model_type = recipe.model or implied_type
    if not recipe.encoder and model_type != implied_type:
        raise InputError(
            f"model is {model_type!r}, but {recipe.start or 'vectors'} gives a {implied_type} model."
        )
    if recipe.teacher and (teacher_type := Checkpoint(recipe.teacher).model_type) != "dhg":
        raise InputError(f"teacher must be a dhg model, but {recipe.teacher} is a {teacher_type} model.")
    model_class, processor_class = MODEL_CLASSES[model_type]
    config_class: Any = model_class.config_class
    if unknown := recipe.config.keys() - config_class.__dataclass_fields__:
        raise InputError(f"Unknown config keys {sorted(unknown)}: see {config_class.__name__}.")
    if unknown := recipe.processor.keys() - processor_class.settings:
        raise InputError(f"Unknown processor keys {sorted(unknown)}.", candidates=processor_class.settings)
    try:
        config_class(**recipe.config)
    except (ValueError, StrictDataclassError) as error:
        raise InputError(f"Invalid config: {' '.join(str(error).split())}") from error
    return recipe.model_copy(update={"model": model_type})
