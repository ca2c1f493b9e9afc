"""Training through the packed format: gradients are taken at the packed weights, and update the full ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from absa_models.checkpoints import packing
from absa_models.models import GraphModel
from absa_models.utils import write_atomically

FACTORS_FILE = "low_rank.safetensors"
"""The low-rank factors that a run was trained through. Packing the run must use the same ones."""


class PackedWeights:
    """The weights that a model's trainable encoder matrices would have once packed.

    Args:
        model: The model in training.
        encoder: The public encoder that the model is packed against.
        bits: The number of sign planes.
        run_directory: Holds `FACTORS_FILE`, which is computed from the current weights if it is missing.
    """

    def __init__(
        self, model: GraphModel, encoder: packing.PublicEncoder, bits: int, run_directory: Path
    ) -> None:
        public = packing.load_public_weights(encoder)
        self.bits = bits
        self.parameters = {
            name: parameter
            for name, parameter in model.named_parameters()
            if name in public and parameter.requires_grad and packing.is_compressible(parameter)
        }
        if not (path := run_directory / FACTORS_FILE).exists():
            factors = {
                f"{name}:{side}": factor
                for name, parameter in self.parameters.items()
                for side, factor in packing.factorize(parameter.detach().cpu() - public[name]).items()
            }
            with write_atomically(path) as temporary_path:
                save_file(factors, temporary_path)
        factors = load_file(path)
        self.bases = {
            name: (public[name] + factors[f"{name}:left"].float() @ factors[f"{name}:right"].float()).to(
                parameter.device
            )
            for name, parameter in self.parameters.items()
        }

    @contextmanager
    def substitute(self) -> Iterator[None]:
        """Give the model its packed weights, and restore the full ones on exit."""
        full = {name: parameter.data for name, parameter in self.parameters.items()}
        with torch.no_grad():
            for name, parameter in self.parameters.items():
                _, _, error = packing.quantize(full[name] - self.bases[name], self.bits)
                parameter.data = full[name] - error
        try:
            yield
        finally:
            for name, parameter in self.parameters.items():
                parameter.data = full[name]
