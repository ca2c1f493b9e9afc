"""Int8 inference on a CPU with ONNX Runtime."""

from .fingerprints import fingerprint_code
from .onnx_runner import OnnxRunner, quantize_cloze_model

__all__ = ["OnnxRunner", "fingerprint_code", "quantize_cloze_model"]
