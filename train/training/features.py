"""Cached features of a run's records, and the order in which the run reads them."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import datasets
import torch
from datasets.fingerprint import Hasher

from absa_models.errors import InputError
from absa_models.models import GraphProcessor, Hig2cnProcessor
from absa_models.runtime import fingerprint_code, quantize_cloze_model

from .. import corpora
from ..recipe import Recipe
from .state import FEATURES_DIRECTORY


def build_examples(
    records: Sequence[corpora.Record], processor: GraphProcessor, recipe: Recipe, device: torch.device
) -> datasets.Dataset:
    """Return the model's inputs and labels, which are cached because parses and cloze attributes are slow.

    Features of benchmarks are shared between runs. Token ids reveal their texts, so the features of any
    other data stay in the run's directory.

    Raises:
        InputError: The records give no example.
    """
    names = [*processor.padding, *processor.labels]
    is_quantized = recipe.fast_cloze and device.type == "cpu"
    if is_quantized and isinstance(processor, Hig2cnProcessor) and processor.attributes:
        quantize_cloze_model(processor.cloze, threads=torch.get_num_threads())

    def build_batch(batch: dict[str, list[int]]) -> dict[str, list[Any]]:
        features: list[Any] = processor.build_features(
            [records[index] for index in batch["index"]], labels=True
        )
        return {name: [each[name] for each in features] for name in names if features and name in features[0]}

    tools = [processor.to_dict(), processor.subword_encoder.backend.to_str(), processor.parser.fingerprint]
    key = Hasher.hash([repr(records), tools, fingerprint_code("models/*.py"), is_quantized])
    if all(map(corpora.is_benchmark, recipe.train)):
        cache_directory = Path(datasets.config.HF_DATASETS_CACHE, "absa-models")
    else:
        cache_directory = Path(recipe.output, FEATURES_DIRECTORY)
    cache_directory.mkdir(parents=True, exist_ok=True)
    examples = datasets.Dataset.from_dict({"index": range(len(records))}).map(
        build_batch,
        batched=True,
        batch_size=256,
        remove_columns="index",
        cache_file_name=str(cache_directory / f"{key}.arrow"),
        new_fingerprint=key,
        desc="Parsing",
    )
    if not len(examples):
        raise InputError("The training data has no examples that this model can learn from.")
    return examples


def build_length_grouped_batches(
    lengths: Sequence[int], *, batch_size: int, multiple: int, seed: int
) -> list[list[int]]:
    """Return shuffled batches of similar length. A few repeat, to make their count a ``multiple``."""
    rng = random.Random(seed)
    order = rng.sample(range(len(lengths)), len(lengths))
    pool_size = 40 * batch_size
    order = [
        index
        for start in range(0, len(order), pool_size)
        for index in sorted(order[start : start + pool_size], key=lengths.__getitem__)
    ]
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    rng.shuffle(batches)
    return batches + rng.choices(batches, k=-len(batches) % multiple)
