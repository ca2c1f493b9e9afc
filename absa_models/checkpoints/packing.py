"""The format of the bundled checkpoints: a public encoder's name, and a compact difference from it.

A packed directory holds ``config.json``, ``processor_config.json``, ``encoder.json`` (the encoder's Hub id
and revision) and ``packed.safetensors``. The graph layers are stored in float16. Each changed matrix of the
encoder is stored as a low-rank part of its change, plus planes of signs, scaled per row, for the rest.
The parser is ``parser.msgpack`` in that directory, or else in its parent, where several models share it.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoConfig, AutoModel

from ..models.hub_mixin import load_tokenizer
from ..models.modeling_base import GraphModel
from ..models.parsing import PARSER_FILE, Parser
from ..models.processing_base import GraphProcessor
from ..models.registry import MODEL_CLASSES
from ..utils import write_json_object

WEIGHTS_FILE = "packed.safetensors"
ENCODER_FILE = "encoder.json"
RANK = 8


class PublicEncoder(TypedDict):
    """The contents of `ENCODER_FILE`: the encoder that a packed model is a difference from."""

    name: str
    revision: str | None


def pack_checkpoint(
    model: GraphModel,
    processor: GraphProcessor,
    directory: Path,
    *,
    encoder: PublicEncoder,
    bits: int,
    factors: Mapping[str, Tensor] | None = None,
) -> None:
    """Write a model in the packed format.

    Args:
        model: A model that was trained from ``encoder``.
        processor: Its processor.
        directory: The output directory.
        encoder: The public encoder.
        bits: The number of sign planes, which is the number of bits per changed weight.
        factors: The ``NAME:left`` and ``NAME:right`` factors that the model was trained through. Those of
            other matrices are computed.
    """
    public, tensors, factors = load_public_weights(encoder), {}, factors or {}
    for name, weight in model.state_dict().items():
        if name not in public:
            tensors[name] = weight.half()
        elif (change := weight - public[name]).any():
            own = {side: factors[key] for side in ("left", "right") if (key := f"{name}:{side}") in factors}
            parts = compress(change, bits, own) if is_compressible(change) else {"change": change.half()}
            tensors |= {f"{name}:{part}": tensor.contiguous() for part, tensor in parts.items()}
    directory.mkdir(parents=True, exist_ok=True)
    save_file(tensors, directory / WEIGHTS_FILE)
    model.config.save_pretrained(directory)
    processor.to_json_file(directory / "processor_config.json")
    write_json_object(directory / ENCODER_FILE, encoder)
    shutil.copymode(directory / ENCODER_FILE, directory / WEIGHTS_FILE)  # safetensors writes owner-only files
    shared_parser = directory.resolve().parent / PARSER_FILE
    if shared_parser.is_file() and Parser.load(shared_parser).fingerprint == processor.parser.fingerprint:
        (directory / PARSER_FILE).unlink(missing_ok=True)
    else:
        processor.parser.save(directory / PARSER_FILE)


def find_parser(directory: Path) -> Path:
    """Return the path of a packed model's parser.

    Raises:
        FileNotFoundError: Neither ``directory`` nor its parent has one.
    """
    for path in (directory / PARSER_FILE, directory.resolve().parent / PARSER_FILE):
        if path.is_file():
            return path
    raise FileNotFoundError(f"There is no {PARSER_FILE} in {directory} or in its parent directory.")


def unpack_model(directory: Path, **hub_options: Any) -> GraphModel:
    """Rebuild an ordinary model. This downloads the public encoder, unless it is cached."""
    config = AutoConfig.from_pretrained(directory)
    weights = load_public_weights(_read_json(directory / ENCODER_FILE), **hub_options)
    tensors = load_file(directory / WEIGHTS_FILE)
    for key, tensor in tensors.items():
        name, _, part = key.partition(":")
        if not part:
            weights[name] = tensor.float()
        elif part == "change":
            weights[name] = weights[name] + tensor
        elif part == "signs":
            parts = {each: tensors[f"{name}:{each}"] for each in ("left", "right", "scales", "signs")}
            weights[name] = weights[name] + expand(**parts)
    return MODEL_CLASSES[config.model_type][0].from_pretrained(None, config=config, state_dict=weights)


def unpack_processor(directory: Path, **hub_options: Any) -> GraphProcessor:
    """Rebuild the processor, from the encoder's tokenizer and the saved parser."""
    encoder, saved = _read_json(directory / ENCODER_FILE), _read_json(directory / "processor_config.json")
    processor_class = MODEL_CLASSES[_read_json(directory / "config.json")["model_type"]][1]
    tokenizer = load_tokenizer(encoder["name"], **hub_options | {"revision": encoder["revision"]})
    settings = {key: saved[key] for key in processor_class.settings if key in saved}
    return processor_class(tokenizer, Parser.load(find_parser(directory)), **settings)


def is_compressible(weight: Tensor) -> bool:
    """Whether a tensor's change is stored as factors and signs, rather than whole."""
    return weight.ndim == 2 and min(weight.shape) > RANK


def factorize(change: Tensor) -> dict[str, Tensor]:
    """Return the ``left`` and ``right`` factors of a matrix's best approximation of rank `RANK`."""
    u, s, v = torch.linalg.svd(change, full_matrices=False)
    left, right = u[:, :RANK] * s[:RANK].sqrt(), v[:RANK] * s[:RANK, None].sqrt()
    return {"left": left.half().contiguous(), "right": right.half().contiguous()}


def quantize(residual: Tensor, bits: int) -> tuple[list[Tensor], list[Tensor], Tensor]:
    """Return the row scales and signs of each plane of a residual binary quantization, and its error."""
    scales, signs = [], []
    for _ in range(bits):
        scales.append(residual.abs().mean(1, keepdim=True).half())
        signs.append(~residual.signbit())
        residual = residual - scales[-1].float().copysign(residual)
    return scales, signs, residual


def compress(change: Tensor, bits: int, factors: Mapping[str, Tensor] | None = None) -> dict[str, Tensor]:
    """Approximate a matrix by low-rank ``factors``, by default the best ones, and ``bits`` sign planes."""
    factors = factors or factorize(change)
    scales, signs, _ = quantize(change - factors["left"].float() @ factors["right"].float(), bits)
    packed_signs = torch.from_numpy(np.packbits(torch.stack(signs).numpy(), axis=-1))
    return {**factors, "scales": torch.stack(scales), "signs": packed_signs}


def expand(left: Tensor, right: Tensor, scales: Tensor, signs: Tensor) -> Tensor:
    """Return the matrix that `compress` describes."""
    change = left.float() @ right.float()
    for scale, plane in zip(scales.float(), signs, strict=True):
        positive = torch.from_numpy(np.unpackbits(plane.numpy(), axis=1, count=change.shape[1]))
        change.addcmul_(positive.float(), 2 * scale).sub_(scale)
    return change


def load_public_weights(encoder: PublicEncoder, **hub_options: Any) -> dict[str, Tensor]:
    """Return the encoder's pretrained weights, under the names that they have in a `GraphModel`."""
    options: dict[str, Any] = hub_options | {"revision": encoder["revision"]}
    model = AutoModel.from_pretrained(encoder["name"], use_safetensors=True, dtype=torch.float32, **options)
    weights = model.state_dict()
    return {f"encoder.{name}": weight for name, weight in weights.items() if not name.startswith("pooler.")}


def _read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
