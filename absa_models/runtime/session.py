"""ONNX Runtime sessions. No other module imports ONNX Runtime, so its telemetry is always disabled first."""

import os

# Read once, when the library initializes. Otherwise it stores a device id and uploads usage events.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """Return a CPU session for a serialized ONNX graph. It computes in the calling thread."""
    if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":
        onnxruntime.disable_telemetry_events()  # in case another package imported the library first
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised as exceptions too
    options.enable_mem_pattern = False  # it would store an allocation plan for every input shape
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
