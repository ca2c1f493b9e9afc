"""The code that is published with a checkpoint. Importing it registers the Auto classes and the pipelines.

The modules, except this one and `registry`, are copied into one flat directory of a published repository.
They import each other only as ``from .sibling import name``, and nothing else of this library.
"""

from transformers import AutoConfig, AutoModel, AutoProcessor

from .. import pipelines  # noqa: F401
from .batching import (
    IGNORE_INDEX,
    Arrays,
    Feature,
    TorchRunner,
    collate_features,
    group_by_length,
    pad_features,
)
from .configuration_base import POLARITIES
from .configuration_dhg import DhgConfig
from .configuration_hig2cn import VARIANTS, Hig2cnConfig
from .crf import BEGIN, log_partition
from .language import identify_language
from .modeling_base import GraphModel, compute_label_loss
from .modeling_dhg import PAIR_KEY_BASE, DhgForAspectSentiment
from .modeling_hig2cn import Hig2cnForTargetSentiment
from .normalization import normalize_text
from .parsing import PARSER_FILE, Parser, find_sentence_spans
from .processing_base import GraphProcessor
from .processing_dhg import DEFAULT_STYLE, NO_LINK, DhgProcessor
from .processing_hig2cn import Hig2cnProcessor
from .registry import MODEL_CLASSES
from .segmentation import Word, find_overlapping_words, find_sentences, join_words
from .targets import PhraseMatcher, Target, find_targets
from .tokenization import MAX_SUBWORDS

__all__ = [
    "BEGIN",
    "DEFAULT_STYLE",
    "IGNORE_INDEX",
    "MAX_SUBWORDS",
    "MODEL_CLASSES",
    "NO_LINK",
    "PAIR_KEY_BASE",
    "PARSER_FILE",
    "POLARITIES",
    "VARIANTS",
    "Arrays",
    "DhgConfig",
    "DhgForAspectSentiment",
    "DhgProcessor",
    "Feature",
    "GraphModel",
    "GraphProcessor",
    "Hig2cnConfig",
    "Hig2cnForTargetSentiment",
    "Hig2cnProcessor",
    "Parser",
    "PhraseMatcher",
    "Target",
    "TorchRunner",
    "Word",
    "collate_features",
    "compute_label_loss",
    "find_overlapping_words",
    "find_sentence_spans",
    "find_sentences",
    "find_targets",
    "group_by_length",
    "identify_language",
    "join_words",
    "log_partition",
    "normalize_text",
    "pad_features",
]

for _model_type, (_model_class, _processor_class) in MODEL_CLASSES.items():
    AutoConfig.register(_model_type, _model_class.config_class, exist_ok=True)
    AutoModel.register(_model_class.config_class, _model_class, exist_ok=True)
    AutoProcessor.register(_model_class.config_class, _processor_class, exist_ok=True)
