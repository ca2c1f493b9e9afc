"""Int8 quantization of the large matrix products of an ONNX graph.

ONNX Runtime's own dynamic quantization computes one scale for a whole batch, so a text's result would depend
on the other texts. Here each row of activations (a subword token or a graph node) has its own scale.
"""

from collections.abc import Mapping

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper
from torch import Tensor

from .session import open_session

# CPUs without VNNI add pairs of products in 16 bits, which 7-bit weights cannot overflow.
WEIGHT_LEVELS = 63
MIN_MATRIX_SIDE = 64
CONSTANTS = {
    "int8.one": np.float32(1),
    "int8.levels": np.float32(127),
    "int8.epsilon": np.float32(1e-12),
    "int8.zero_point": np.uint8(128),
    "int8.last_axis": np.array([-1]),
}


def quantize_graph(float_graph: bytes, example: Mapping[str, Tensor]) -> bytes:
    """Replace each product with a large weight matrix by an integer product.

    Args:
        float_graph: A serialized float32 graph.
        example: A batch of inputs, which calibrates the smoothing of outlier channels.
    """
    graph = onnx.load_from_string(float_graph).graph
    smoothing_factors = _compute_smoothing_factors(float_graph, example)
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    aliases = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Identity"}
    arrays: dict[str, np.ndarray] = {name: np.asarray(value) for name, value in CONSTANTS.items()}
    nodes: list[NodeProto] = []
    quantized_inputs = set()
    for node in graph.node:
        if node.op_type == "Gelu":  # faster than erf, and its error of 0.0005 is far below that of int8
            nodes.append(helper.make_node("Gelu", node.input, node.output, approximate="tanh"))
            continue
        weight = aliases.get(node.input[1], node.input[1]) if node.op_type == "MatMul" else ""
        shape = tensors[weight].dims if weight in tensors else []
        if len(shape) != 2 or min(shape) < MIN_MATRIX_SIDE:
            nodes.append(node)
            continue
        x, matrix = node.input[0], numpy_helper.to_array(tensors[weight])
        if x in smoothing_factors:  # (x * f) @ (W / f) == x @ W
            matrix, arrays[f"{x}.factors"] = matrix / smoothing_factors[x][:, None], smoothing_factors[x]
            if f"{x}.smoothed" not in quantized_inputs:
                nodes.append(helper.make_node("Mul", [x, f"{x}.factors"], [f"{x}.smoothed"]))
            x, weight = f"{x}.smoothed", f"{weight}.for.{x}"
        if x not in quantized_inputs:
            quantized_inputs.add(x)
            nodes += _build_row_quantization_nodes(x, width=len(matrix))
        arrays[f"{weight}.scale"] = np.abs(matrix).max(0).clip(min=1e-12) / WEIGHT_LEVELS
        arrays[f"{weight}.int8"] = np.rint(matrix / arrays[f"{weight}.scale"]).astype(np.int8)
        nodes += _build_integer_product_nodes(x, weight, node.output[0])

    tensors |= {name: numpy_helper.from_array(array, name) for name, array in arrays.items()}
    # Drop the aliases of the float32 weights, and then those weights.
    consumed = {name for node in nodes for name in node.input} | {output.name for output in graph.output}
    nodes = [node for node in nodes if consumed.intersection(node.output)]
    consumed = {name for node in nodes for name in node.input}
    initializers = [tensor for name, tensor in tensors.items() if name in consumed]
    return helper.make_model(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, initializers),
        ir_version=10,
        # The exporter stops at opset 20. Opset 21 adds a scale per block, and changes nothing that it writes.
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)],
    ).SerializeToString()


def _compute_smoothing_factors(float_graph: bytes, example: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    """Return SmoothQuant-style per-channel factors (exponent 0.5) for each LayerNormalization output.

    A few of RoBERTa's channels are many times larger than the rest, and would use most of the int8 range.
    Outputs without such channels are omitted.
    """
    model = onnx.load_from_string(float_graph)
    names = [node.output[0] for node in model.graph.node if node.op_type == "LayerNormalization"]
    if not names:
        return {}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = open_session(model.SerializeToString())
    inputs = {each.name: example[each.name].numpy() for each in session.get_inputs()}
    factors = {}
    for name, activations in zip(names, session.run(names, inputs), strict=True):
        magnitudes = np.sqrt(np.square(activations).reshape(-1, activations.shape[-1]).mean(0))
        excess = magnitudes / (2 * np.median(magnitudes) + np.float32(1e-6))
        if excess.max() > 1:
            factors[name] = excess.clip(min=1) ** -0.5
    return factors


def _build_row_quantization_nodes(x: str, *, width: int) -> list[NodeProto]:
    """Return nodes for ``x.uint8`` and ``x.scale``, where ``x`` is about ``(x.uint8 - 128) * x.scale``."""
    return [
        helper.make_node("Abs", [x], [f"{x}.abs"]),
        helper.make_node("ReduceMax", [f"{x}.abs", "int8.last_axis"], [f"{x}.max"]),
        helper.make_node("Max", [f"{x}.max", "int8.epsilon"], [f"{x}.range"]),
        helper.make_node("Div", [f"{x}.range", "int8.levels"], [f"{x}.scale"]),
        helper.make_node("Shape", [f"{x}.scale"], [f"{x}.shape"]),
        helper.make_node("Expand", ["int8.zero_point", f"{x}.shape"], [f"{x}.zero_point"]),
        helper.make_node(
            "QuantizeLinear", [x, f"{x}.scale", f"{x}.zero_point"], [f"{x}.uint8"], axis=-1, block_size=width
        ),
    ]


def _build_integer_product_nodes(x: str, weight: str, output: str) -> list[NodeProto]:
    inputs = [f"{x}.uint8", f"{weight}.int8", "int8.one", f"{weight}.scale", "int8.zero_point"]
    return [
        helper.make_node("MatMulIntegerToFloat", inputs, [f"{output}.unscaled"], domain="com.microsoft"),
        helper.make_node("Mul", [f"{output}.unscaled", f"{x}.scale"], [output]),
    ]
