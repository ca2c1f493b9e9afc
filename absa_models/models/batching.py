"""Pads features (one for each encoder input) into batches, and splits a batch's outputs into rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
import torch
from torch import nn

from .segmentation import Word


class Feature(TypedDict, total=False):
    """One encoder input. The keys in a processor's ``padding`` and ``labels`` are arguments of its model."""

    input_ids: list[int]
    attention_mask: list[int]
    token_type_ids: list[int]
    word_pieces: list[list[int]]  # each word's start and stop in input_ids
    heads: list[int]  # the index of each word's dependency head
    words: list[Word]
    record: int  # the index of the record that it comes from
    soft_labels: bytes  # a teacher's outputs, as safetensors

    # DHG
    own: tuple[int, int]  # the start and stop of the words that are not only context for this window
    aspect_tags: list[int]
    opinion_tags: list[int]
    polarity_labels: list[int]
    opinion_polarity_labels: list[int]
    link_labels: list[int]
    pair_labels: list[list[int]]
    request_labels: list[int]
    category_labels: list[int]
    aspect_styles: int
    opinion_styles: int

    # HIG2CN
    span: tuple[int, int]  # the target's character offsets
    target_mask: list[int]
    attributes: list[tuple[str, float]]  # the cloze words and their probabilities
    attribute_ids: list[list[int]]
    labels: int


Arrays = dict[str, np.ndarray]
Runner = Callable[[Sequence[Feature]], list[Arrays]]
"""Runs a network on features. Returns each one's outputs, which may be padded beyond its length."""

IGNORE_INDEX = -100
"""A label that the loss ignores."""


def pad_features(features: Sequence[Mapping[str, Any]], padding: Mapping[str, int]) -> Arrays:
    """Stack the fields named in ``padding`` as int64 arrays, each padded with the field's value."""
    return {
        name: _stack_padded([np.asarray(feature[name], dtype=np.int64) for feature in features], value)
        for name, value in padding.items()
        if name in features[0]
    }


def _stack_padded(rows: Sequence[np.ndarray], value: int) -> np.ndarray:
    if len(shapes := {row.shape for row in rows}) == 1:
        return np.array(rows)
    batch = np.full((len(rows), *map(max, *shapes)), value, dtype=np.int64)
    for padded_row, row in zip(batch, rows, strict=True):
        padded_row[tuple(map(slice, row.shape))] = row
    return batch


def collate_features(
    features: Sequence[Mapping[str, Any]], padding: Mapping[str, int]
) -> dict[str, torch.Tensor]:
    """Return the result of `pad_features` as tensors."""
    return {name: torch.from_numpy(array) for name, array in pad_features(features, padding).items()}


def unbatch(outputs: Mapping[str, torch.Tensor]) -> list[Arrays]:
    """Split a model's outputs into one dict of float32 or integer arrays per row."""
    arrays = {
        name: (tensor.float() if tensor.is_floating_point() else tensor).numpy(force=True)
        for name, tensor in outputs.items()
        if name != "loss"
    }
    return [dict(zip(arrays, row, strict=True)) for row in zip(*arrays.values(), strict=True)]


def group_by_length(lengths: Sequence[int], *, max_tokens: int) -> Iterator[list[int]]:
    """Group indices, shortest first, so that a padded batch has at most ``max_tokens`` tokens or one row."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > max_tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


class TorchRunner:
    """A `Runner` that calls the network itself, on its own device; in half precision on CUDA."""

    def __init__(self, network: nn.Module, padding: Mapping[str, int]) -> None:
        self.network = network
        self.padding = padding

    def __call__(self, features: Sequence[Feature]) -> list[Arrays]:
        """Return the outputs for each of ``features``, in order."""
        device = next(self.network.parameters()).device
        is_cuda = device.type == "cuda"
        lengths = [len(feature["input_ids"]) for feature in features]
        rows: dict[int, Arrays] = {}
        for indices in group_by_length(lengths, max_tokens=16_384 if is_cuda else 1024):
            batch = collate_features([features[index] for index in indices], self.padding)
            with torch.inference_mode(), torch.autocast("cuda", dtype=torch.float16, enabled=is_cuda):
                outputs = self.network(**{name: tensor.to(device) for name, tensor in batch.items()})
            rows.update(zip(indices, unbatch(outputs), strict=True))
        return [rows[index] for index in range(len(features))]
