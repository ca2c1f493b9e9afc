"""A DHG teacher's soft labels on unlabelled texts, and the loss with which a student learns from them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors.numpy
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad
from tqdm.auto import tqdm

from absa_models import AspectAnalyzer
from absa_models.models import BEGIN, POLARITIES, Arrays, DhgProcessor, Feature, GraphProcessor, log_partition
from absa_models.utils import write_atomically

from ..corpora import Record

SHARD_TEXTS = 500
_WORD_OUTPUTS = (
    *("aspect_potentials", "opinion_potentials", "polarity_logits"),
    *("request_logits", "category_probabilities"),
)


def label_records(
    records: Sequence[Record], teacher_name: str, processor: GraphProcessor, directory: Path
) -> datasets.Dataset:
    """Return the student's features of ``records``, each with the teacher's outputs in ``soft_labels``.

    Args:
        records: Texts, whose own labels are not read.
        teacher_name: A DHG checkpoint. It runs on the GPU if there is one, and otherwise in 8 bits.
        processor: The student's processor.
        directory: Receives one Parquet file for each `SHARD_TEXTS` texts. Existing files are reused.
    """
    shards = {
        directory / f"{index:05}.parquet": shard for index, shard in enumerate(batched(records, SHARD_TEXTS))
    }
    if missing := [path for path in shards if not path.exists()]:
        directory.mkdir(parents=True, exist_ok=True)
        teacher = AspectAnalyzer.from_pretrained(teacher_name)
        label = _label_sentences if isinstance(processor, DhgProcessor) else _label_targets
        for path in tqdm(missing, "Labelling", mininterval=2):
            rows = [
                {name: value for name, value in feature.items() if name in processor.padding}
                | {"soft_labels": safetensors.numpy.save(arrays)}
                for feature, arrays in label(shards[path], teacher, processor)
            ]
            with write_atomically(path) as temporary_path:
                pq.write_table(pa.Table.from_pylist(rows), temporary_path)
    return datasets.Dataset(pa.concat_tables(map(pq.read_table, shards), promote_options="permissive"))


def _label_sentences(
    records: Sequence[Record], teacher: AspectAnalyzer, processor: Any
) -> Iterator[tuple[Feature, Arrays]]:
    """Label each window that both models split alike. They may differ on a very long sentence."""
    features = teacher.processor.build_features(records)
    keys = [(feature["record"], *feature["words"]) for feature in features]
    outputs = dict(zip(keys, teacher.runner(features), strict=True))
    has_same_categories = processor.categories[: len(teacher.processor.categories)] == [
        *teacher.processor.categories
    ]
    for feature in processor.build_features(records):
        if row := outputs.get((feature["record"], *feature["words"])):
            length = len(feature["words"])
            arrays = {name: row[name][:length] for name in _WORD_OUTPUTS if name in row}
            if "pair_logits" in row:
                arrays["pair_logits"] = row["pair_logits"][:length, :length]
            if not has_same_categories:
                arrays.pop("category_probabilities", None)
            yield feature, {name: array.astype(np.float16) for name, array in arrays.items()}


def _label_targets(
    records: Sequence[Record], teacher: AspectAnalyzer, processor: Any
) -> Iterator[tuple[Feature, Arrays]]:
    """Make a target of each aspect that the teacher finds."""
    analyses = teacher.pipe(record["text"] for record in records)
    targets = [{**record, **analysis.to_dict()} for record, analysis in zip(records, analyses, strict=True)]
    aspects = [aspect for record in targets for aspect in record["aspects"]]
    for feature, aspect in zip(processor.build_features(targets), aspects, strict=True):
        yield feature, {"probabilities": np.array([aspect["scores"][each] for each in POLARITIES], "float16")}


def collate_soft_labels(features: Sequence[Feature], device: torch.device) -> dict[str, Tensor]:
    """Stack the ``soft_labels`` of a batch, padded with zeros."""
    rows = [safetensors.numpy.load(feature["soft_labels"]) for feature in features]
    batch = {}
    for name in rows[0]:
        array = np.zeros((len(rows), *np.max([row[name].shape for row in rows], axis=0)), np.float32)
        for index, row in enumerate(rows):
            array[index][tuple(map(slice, row[name].shape))] = row[name]
        batch[name] = torch.from_numpy(array).to(device)
    return batch


def compute_soft_loss(
    student: Mapping[str, Tensor], teacher: Mapping[str, Tensor], is_word: Tensor
) -> Tensor:
    """Return the cross-entropy from the teacher's distributions to the student's, over their common outputs.

    Args:
        student: The student's outputs.
        teacher: The result of `collate_soft_labels`.
        is_word: [B, W], false for padding.
    """
    student = {name: tensor.float() for name, tensor in student.items()}
    if "logits" in student:
        return torch.nn.functional.cross_entropy(student["logits"], teacher["probabilities"])

    common = student.keys() & teacher.keys()
    loss, is_aspect = _compute_crf_loss(student["aspect_potentials"], teacher["aspect_potentials"], is_word)
    is_opinion = torch.zeros_like(is_aspect)  # like is_aspect, a probability for each word, [B, W]
    if "opinion_potentials" in common:
        opinion_loss, is_opinion = _compute_crf_loss(
            student["opinion_potentials"], teacher["opinion_potentials"], is_word
        )
        pair_losses = _compute_binary_losses(student["pair_logits"], teacher["pair_logits"])
        loss = (
            loss + opinion_loss / 2 + _average(pair_losses, is_aspect[:, :, None] * is_opinion[:, None]) / 8
        )
    if "request_logits" in common:
        request_losses = _compute_binary_losses(student["request_logits"], teacher["request_logits"])
        loss = loss + _average(request_losses, is_opinion) / 16
    # Only a teacher with mention heads has learned the polarity of opinion words.
    is_polar = torch.maximum(is_aspect, is_opinion) if "request_logits" in teacher else is_aspect
    weights, polarity = torch.maximum(is_aspect, is_polar / 2), teacher["polarity_logits"].softmax(-1)
    loss = loss + _average(-(polarity * student["polarity_logits"].log_softmax(-1)).sum(-1), weights) / 3
    if "category_probabilities" in common:
        expected = teacher["category_probabilities"]
        actual = student["category_probabilities"][..., : expected.shape[-1]]
        loss = loss + _average(_compute_cross_entropy(actual, expected), weights) / 6
    if "link_probabilities" in student:  # Equation 10, with the probability of no link as a fourth class
        actual, expected = student["link_probabilities"], (is_polar[..., None] * polarity)[:, None]
        actual, expected = (
            pad(each, (0, 1)) + pad(1 - each.sum(-1, True), (3, 0)) for each in (actual, expected)
        )
        loss = loss + _average(_compute_cross_entropy(actual, expected).mean(1), is_word) / 6
    # Distributed training needs a gradient for every parameter, also for a head that the teacher lacks.
    return loss + 0 * sum(tensor.mean() for tensor in student.values())


def compute_marginals(potentials: Tensor, is_word: Tensor) -> Tensor:
    """Return a CRF's marginals [B, W, previous tag, tag], which are the gradient of its log partition."""
    potentials = potentials.detach().requires_grad_()
    with torch.enable_grad():
        return torch.autograd.grad(log_partition(potentials, is_word).sum(), potentials)[0]


def _compute_crf_loss(student: Tensor, teacher: Tensor, is_word: Tensor) -> tuple[Tensor, Tensor]:
    """Return the cross-entropy over tag sequences, per word, and the teacher's P(B or I) [B, W]."""
    marginals = compute_marginals(teacher, is_word)
    losses = log_partition(student, is_word) - (marginals * student).sum((1, 2, 3))
    return (losses / is_word.sum(1)).mean(), marginals[..., BEGIN:].sum((2, 3)).clamp(0, 1)


def _compute_binary_losses(student: Tensor, teacher: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(student, teacher.sigmoid(), reduction="none")


def _compute_cross_entropy(actual: Tensor, expected: Tensor) -> Tensor:
    return -(expected * actual.clamp(min=1e-7).log()).sum(-1)


def _average(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / weights.sum().clamp(min=1)
