"""Loading, packing and documenting checkpoints."""

from ..utils import write_json_object
from . import packing
from .loading import (
    BUNDLED_PARSER_PATH,
    CLOZE_MODEL,
    Checkpoint,
    get_bundled_path,
    hide_progress_bars,
    list_bundled_models,
    translate_load_errors,
)
from .metadata import (
    METRIC_TITLES,
    SCORES_FILE,
    TRAINING_FILE,
    DataCredit,
    DevResult,
    Scores,
    TrainingMetadata,
    is_public_name,
    is_redacted,
    read_scores,
    read_training_metadata,
    redact_scores,
    redact_training_metadata,
)
from .model_card import CARD_FILE, fetch_metadata_directory, read_card, render_card, write_card

__all__ = [
    "BUNDLED_PARSER_PATH",
    "CARD_FILE",
    "CLOZE_MODEL",
    "METRIC_TITLES",
    "SCORES_FILE",
    "TRAINING_FILE",
    "Checkpoint",
    "DataCredit",
    "DevResult",
    "Scores",
    "TrainingMetadata",
    "fetch_metadata_directory",
    "get_bundled_path",
    "hide_progress_bars",
    "is_public_name",
    "is_redacted",
    "list_bundled_models",
    "packing",
    "read_card",
    "read_scores",
    "read_training_metadata",
    "redact_scores",
    "redact_training_metadata",
    "render_card",
    "translate_load_errors",
    "write_card",
    "write_json_object",
]
