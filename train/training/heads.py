"""Which of DHG's optional heads a run needs. A head is built only if the run has labels for it."""

from collections.abc import Sequence
from typing import Any

from absa_models.checkpoints import Checkpoint
from absa_models.models import DEFAULT_STYLE, DhgProcessor

from ..corpora import Record
from .stages import Stage


def configure_heads(stage: Stage, records: Sequence[Record], processor: DhgProcessor) -> dict[str, Any]:
    """Give ``processor`` the run's category and style names, and return the matching config keys.

    The names of the starting model, and then those of the teacher, keep their indices.
    """
    recipe, initial_checkpoint = stage
    checkpoints = [Checkpoint(name) for name in (initial_checkpoint, recipe.teacher) if name]
    processors: list[Any] = [checkpoint.load_processor() for checkpoint in checkpoints]
    opinions = [opinion for record in records for opinion in record["opinions"]]
    spans = [*opinions, *(aspect for record in records for aspect in record["aspects"])]
    categories = sorted({span["category"] for span in spans if "category" in span})
    processor.categories = [
        *dict.fromkeys([*(name for each in processors for name in each.categories), *categories])
    ]
    styles = sorted({*recipe.aspect_styles.values(), *recipe.opinion_styles.values()})
    inherited_styles = processors[0].styles if initial_checkpoint else []
    if styles or inherited_styles:
        processor.styles = [*dict.fromkeys([DEFAULT_STYLE, *inherited_styles, *styles])]

    if initial_checkpoint:  # opinions changes the shape of the sentiment nodes, so it cannot be added later
        has_opinions = checkpoints[0].config.opinions
    else:
        has_labels = any(record["marks_opinions"] for record in records)
        has_opinions = recipe.config.get(
            "opinions", has_labels or any(checkpoint.config.opinions for checkpoint in checkpoints)
        )
    has_mentions = any("is_request" in each for each in opinions) or any(
        checkpoint.config.mentions for checkpoint in checkpoints
    )
    return {
        "opinions": has_opinions,
        "mentions": has_opinions and recipe.config.get("mentions", has_mentions),
        "category_count": len(processor.categories),
        "style_count": len(processor.styles),
    }
