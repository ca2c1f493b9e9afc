"""An analyzer's model, and the choice between running it in PyTorch and running its int8 copy."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig

from ..checkpoints.loading import Checkpoint, get_bundled_path, list_bundled_models
from ..models.batching import Feature, Runner, TorchRunner
from ..models.modeling_base import GraphModel
from ..runtime.fingerprints import compute_model_signature, fingerprint_network
from ..runtime.onnx_runner import create_onnx_runner


@dataclass
class Int8Copy:
    """A converted copy of a model.

    Attributes:
        runner: Runs the copy.
        threads: The runner's number of threads.
        signature: The PyTorch model's signature before any change. ``None`` until that model is loaded.
    """

    runner: Runner
    threads: int
    signature: Hashable


class Backend:
    """Loads a model on first use, and runs its int8 copy for as long as the model is unchanged.

    Args:
        source: A model in memory, or a checkpoint.
        padding: The model's input names, each with its padding value.
    """

    def __init__(self, source: GraphModel | Checkpoint, padding: Mapping[str, int]) -> None:
        self._source = source if isinstance(source, Checkpoint) else source.eval()
        self._padding = padding
        self._int8_copy: Int8Copy | None = None

    @property
    def config(self) -> PreTrainedConfig:
        """The model's configuration. Reading it loads no weights."""
        return self._source.config

    @property
    def model(self) -> GraphModel:
        """The PyTorch model."""
        if isinstance(self._source, Checkpoint):
            model = self._source.load_model().eval()
            if self._int8_copy:
                self._int8_copy.signature = compute_model_signature(model)
            self._source = model
        return self._source

    @property
    def int8_copy(self) -> Int8Copy | None:
        """The int8 copy, or ``None`` if there is none or the model has changed since its conversion."""
        converted, source = self._int8_copy, self._source
        if (
            converted
            and not isinstance(source, Checkpoint)
            and converted.signature != compute_model_signature(source)
        ):
            self._int8_copy = None
        return self._int8_copy

    @property
    def runner(self) -> Runner:
        """Runs the model as it is now."""
        return converted.runner if (converted := self.int8_copy) else TorchRunner(self.model, self._padding)

    def fingerprint_weights(self) -> str:
        """Hash the model's current weights and configuration."""
        if isinstance(self._source, Checkpoint):
            return self._source.fingerprint
        return fingerprint_network(self._source, self.config)

    def quantize(self, build_examples: Callable[[], Sequence[Feature]], *, threads: int) -> None:
        """Convert the model as it is now, or load that conversion from the cache."""
        source, key = self._source, self.fingerprint_weights()
        is_loaded = not isinstance(source, Checkpoint)
        runner = create_onnx_runner(
            self._load_temporary_model, build_examples, self._padding, key=key, threads=threads
        )
        self._int8_copy = Int8Copy(
            runner, threads, compute_model_signature(self.model) if is_loaded else None
        )

    def _load_temporary_model(self) -> GraphModel:
        """Return the model without keeping it in memory, if it is not loaded."""
        return self._source.load_model().eval() if isinstance(self._source, Checkpoint) else self._source

    def __getstate__(self) -> dict[str, Any]:
        """Pickle a bundled model by name and any other by value, without the int8 copy or a Hub token."""
        source = self._source
        if isinstance(source, Checkpoint) and _is_bundled(source):
            options = {name: value for name, value in source.hub_options.items() if name != "token"}
            # The fingerprint makes caches that hash the pickle depend on the weights.
            state: dict[str, Any] = {
                "name": source.name,
                "hub_options": options,
                "fingerprint": source.fingerprint,
            }
        else:
            state = {"model": copy(self._load_temporary_model())}
            vars(state["model"]).pop("load_processor", None)  # it holds the checkpoint's path and Hub options
        return state | {"padding": self._padding}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore the model. The owner calls `quantize` again."""
        self._source = (
            state["model"]
            if "model" in state
            else Checkpoint(get_bundled_path(state["name"]), **state["hub_options"])
        )
        self._padding, self._int8_copy = state["padding"], None


def _is_bundled(checkpoint: Checkpoint) -> bool:
    return (
        checkpoint.name in list_bundled_models()
        and Path(checkpoint.source) == get_bundled_path(checkpoint.name).resolve()
    )
