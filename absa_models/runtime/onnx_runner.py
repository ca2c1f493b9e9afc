"""The int8 backend for CPUs: a network converted from PyTorch, cached, and run by ONNX Runtime."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from torch import nn

from ..models.batching import Arrays, Feature, Runner, TorchRunner, collate_features, pad_features
from ..models.cloze import ClozeInput, ClozePredictor
from ..models.segmentation import Word
from ..utils.cache import get_or_create_cached_file
from .fingerprints import fingerprint_code, fingerprint_network
from .session import open_session

BATCH_TOKENS = 256  # large enough to amortize reading the weights, small enough for a core's cache
NETWORK_SOURCES = ("runtime/*.py", "models/modeling_*.py", "models/crf.py", "models/cloze.py")
TOLERANCE = 0.01
EXAMPLE_TEXTS = (
    "The soup was fine.",
    "Cold soup",
    "We loved the soup, though the staff were slow to bring it and I can't see why a bowl costs $12!",
)
"""The first text is traced, the others verify the trace, and the last also calibrates the quantization."""


class ConversionError(Exception):
    """A network cannot be exported to ONNX, or the exported graph computes other values."""


class OnnxRunner:
    """A `Runner` that batches inputs of equal length, and runs one batch on each thread.

    No thread outlives a call, so the runner works after a fork.
    """

    def __init__(self, graph: bytes, padding: Mapping[str, int], *, threads: int = 1) -> None:
        self.session = open_session(graph)
        self.padding = {each.name: padding[each.name] for each in self.session.get_inputs()}
        self.output_names = [each.name for each in self.session.get_outputs()]
        self.threads = threads

    def __call__(self, features: Sequence[Feature]) -> list[Arrays]:
        """Return the network's outputs for each feature."""
        indices_by_length = defaultdict(list)
        for index, feature in enumerate(features):
            indices_by_length[len(feature["input_ids"])].append(index)
        batches = []
        for length, indices in sorted(indices_by_length.items(), reverse=True):
            size = max(BATCH_TOKENS // length, 1)
            batches += [indices[start : start + size] for start in range(0, len(indices), size)]

        def run_batch(indices: list[int]) -> list[np.ndarray]:
            return self.session.run(None, pad_features([features[index] for index in indices], self.padding))

        rows: list[Arrays] = [{} for _ in features]
        with ThreadPoolExecutor(self.threads) as executor:
            map_batches = executor.map if min(len(batches), self.threads) > 1 else map
            for indices, arrays in zip(batches, map_batches(run_batch, batches), strict=True):
                for index, *row in zip(indices, *arrays, strict=True):
                    rows[index] = dict(zip(self.output_names, row, strict=True))
        return rows


def create_onnx_runner(
    load_network: Callable[[], nn.Module],
    build_examples: Callable[[], Sequence[Feature]],
    padding: Mapping[str, int],
    *,
    key: str,
    threads: int,
) -> Runner:
    """Return an int8 runner for a network, or a PyTorch runner, with a warning, if it cannot be converted.

    Args:
        load_network: Returns the network. It is not called if the converted graph is cached.
        build_examples: Returns features of different lengths, used as described for `EXAMPLE_TEXTS`.
        padding: The network's input names, each with its padding value.
        key: Identifies the network's weights and configuration in the cache.
        threads: The number of CPU threads.
    """
    try:
        graph = get_or_create_cached_file(
            f"{key}-{fingerprint_code(*NETWORK_SOURCES)}.onnx",
            lambda: _convert_network(load_network(), build_examples(), padding),
        )
    except ConversionError as error:
        warnings.warn(f"ONNX export failed; falling back to PyTorch: {error!s:.200}", stacklevel=3)
        return TorchRunner(load_network(), padding)
    return OnnxRunner(graph, padding, threads=threads)


def quantize_cloze_model(cloze: ClozePredictor, *, threads: int) -> None:
    """Switch a cloze predictor's language model to the int8 backend, on ``threads`` CPU threads."""
    words = [Word(word[0], *word.span()) for word in re.finditer(r"\w+|\S", EXAMPLE_TEXTS[-1])]
    inputs = [ClozeInput(words[:3], words[3:4], words[4:end]) for end in (8, 5, None)]
    cloze.runner = create_onnx_runner(
        lambda: cloze.network,
        lambda: [*map(cloze.build_features, inputs)],
        cloze.padding,
        key=fingerprint_network(cloze.network, cloze.network.model.config),
        threads=threads,
    )


def _convert_network(network: nn.Module, examples: Sequence[Feature], padding: Mapping[str, int]) -> bytes:
    # The onnx package is slow to import, and a cached graph does not need it.
    from .onnx_export import export_network
    from .quantization import quantize_graph

    first, *others = examples
    try:
        graph = export_network(network, collate_features([first, first], padding))
        _verify_outputs(OnnxRunner(graph, padding)(others), TorchRunner(network, padding)(others))
        return quantize_graph(graph, collate_features(others[-1:], padding))
    except Exception as error:  # the encoder is arbitrary, and each library raises its own exception types
        raise ConversionError(error) from error


def _verify_outputs(actual_rows: Sequence[Arrays], expected_rows: Sequence[Arrays]) -> None:
    """Detect a trace that made a length or a branch constant. Discrete outputs may differ on ties."""
    for actual_row, expected_row in zip(actual_rows, expected_rows, strict=True):
        for name, actual in actual_row.items():
            expected = expected_row[name][tuple(map(slice, actual.shape))]
            if actual.dtype.kind == "f" and not np.allclose(actual, expected, atol=TOLERANCE, rtol=TOLERANCE):
                raise ValueError(f"output {name!r} differs from PyTorch by more than {TOLERANCE}")
