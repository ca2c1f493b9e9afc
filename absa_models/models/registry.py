"""The model class and the processor class of each ``model_type``. Checkpoints do not include this file."""

from .modeling_base import GraphModel
from .modeling_dhg import DhgForAspectSentiment
from .modeling_hig2cn import Hig2cnForTargetSentiment
from .processing_base import GraphProcessor
from .processing_dhg import DhgProcessor
from .processing_hig2cn import Hig2cnProcessor

MODEL_CLASSES: dict[str, tuple[type[GraphModel], type[GraphProcessor]]] = {
    "dhg": (DhgForAspectSentiment, DhgProcessor),
    "hig2cn": (Hig2cnForTargetSentiment, Hig2cnProcessor),
}
