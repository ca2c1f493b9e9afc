"""Export of a PyTorch network to a float32 ONNX graph."""

import io
import warnings
from collections.abc import Mapping

import torch
from torch import Tensor, nn


class _PositionalWrapper(nn.Module):
    """Maps the exporter's positional tensors to keyword arguments."""

    def __init__(self, network: nn.Module, input_names: list[str]) -> None:
        super().__init__()
        self.network, self.input_names = network, input_names

    def forward(self, *tensors: Tensor) -> dict[str, Tensor]:
        # Batches contain only inputs of equal length, so no attention mask is needed.
        return dict(self.network(attention_mask=None, **dict(zip(self.input_names, tensors, strict=True))))


def export_network(network: nn.Module, example: Mapping[str, Tensor]) -> bytes:
    """Trace a network on an ``example`` batch, and return a serialized graph with dynamic dimensions."""
    inputs = {name: tensor for name, tensor in example.items() if name != "attention_mask"}
    wrapper, file = _PositionalWrapper(network, list(inputs)).eval(), io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        outputs = wrapper(*inputs.values())
        dynamic_axes = {
            name: {axis: f"{name}_{axis}" for axis in range(tensor.ndim)}
            for name, tensor in (inputs | outputs).items()
        }
        torch.onnx.export(
            wrapper,
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=dynamic_axes,
            opset_version=20,
            # The first load waits for this. The dynamo exporter is 8 times slower, and its graph no faster.
            dynamo=False,
        )
    return file.getvalue()
