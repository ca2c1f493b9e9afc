"""The int8 backend agrees with PyTorch, does not depend on the batch, and is cached."""

import random
from functools import partial

import numpy as np
import onnx
import pytest
import torch
from huggingface_hub import cached_assets_path
from torch import nn

from absa_models import AspectAnalyzer
from absa_models.models.batching import TorchRunner, collate_features
from absa_models.runtime.onnx_export import export_network
from absa_models.runtime.onnx_runner import OnnxRunner, create_onnx_runner
from absa_models.runtime.quantization import quantize_graph

PADDING = {"input_ids": 0, "attention_mask": 0}
WORDS = "the soup was cold but great staff unbelievably slow , zipper broke"


class SharedLayerNetwork(nn.Module):
    """Uses one matrix twice, as a stack of graph layers does. Its embedding of id 0 is all zeros."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embedding, self.layer = nn.Embedding(20, 64, padding_idx=0), nn.Linear(64, 64)

    def forward(self, input_ids, attention_mask):
        return {"states": self.layer(self.layer(self.embedding(input_ids)).tanh())}


class UntraceableNetwork(SharedLayerNetwork):
    """A trace turns its first input id into a constant."""

    def forward(self, input_ids, attention_mask):
        return {"states": self.embedding(input_ids) * int(input_ids[0, 0] + 1)}


def build_features(*rows):
    return [{"input_ids": list(row), "attention_mask": [1] * len(row)} for row in rows]


def convert_network(network):
    example = collate_features(build_features([1, 2], [3, 4]), PADDING)
    return quantize_graph(export_network(network, example), example)


def create_runner(network_class):
    return create_onnx_runner(
        network_class, lambda: build_features([1, 2], [5, 6, 7]), PADDING, key="test", threads=1
    )


def generate_sentences(count):
    rng = random.Random(0)
    return [" ".join(["soup", *rng.choices(WORDS.split(), k=rng.randint(1, 9))]) for _ in range(count)]


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "absa_models.utils.cache.cached_assets_path", partial(cached_assets_path, assets_dir=tmp_path)
    )
    return tmp_path


def test_quantization_replaces_large_products_within_tolerance():
    network, features = SharedLayerNetwork().eval(), build_features([0, 1, 2], [3, 4, 5], range(20))
    graph = convert_network(network)
    op_types = [node.op_type for node in onnx.load_from_string(graph).graph.node]
    assert (op_types.count("MatMulIntegerToFloat"), op_types.count("MatMul")) == (2, 0)
    rows = OnnxRunner(graph, PADDING)(features), TorchRunner(network, PADDING)(features)
    for actual, expected in zip(*rows, strict=True):
        np.testing.assert_allclose(actual["states"], expected["states"][: len(actual["states"])], atol=0.03)


def test_quantization_smooths_outlier_channel():
    network, features = SharedLayerNetwork().eval(), build_features(range(1, 20))
    network.embedding = nn.Sequential(network.embedding, nn.LayerNorm(64))
    network.embedding[1].bias.data[7] = 100
    network.layer.weight.data[:, 7] = 0.001
    (actual,) = OnnxRunner(convert_network(network), PADDING)(features)
    (expected,) = TorchRunner(network, PADDING)(features)
    assert np.abs(actual["states"] - expected["states"]).mean() < 0.015  # about 0.06 without smoothing


def test_untraceable_network_falls_back_to_pytorch(cache_directory):
    with pytest.warns(UserWarning, match="falling back to PyTorch: output 'states' differs"):
        assert isinstance(create_runner(UntraceableNetwork), TorchRunner)
    assert not list(cache_directory.rglob("*.onnx"))


@pytest.mark.parametrize("kept_fraction", [0, 0.5, 0.999])
def test_truncated_cache_file_is_rebuilt(cache_directory, kept_fraction):
    features = build_features([1, 2, 3])
    (expected,) = create_runner(SharedLayerNetwork)(features)
    (path,) = cache_directory.rglob("*.onnx")
    content = path.read_bytes()
    path.write_bytes(content[: int(kept_fraction * len(content))])
    (actual,) = create_runner(SharedLayerNetwork)(features)
    np.testing.assert_array_equal(actual["states"], expected["states"])
    assert path.stat().st_size == len(content)


def test_runner_works_with_unwritable_cache(cache_directory):
    (cache_directory / "absa-models").write_text("a file in place of the directory")
    assert isinstance(create_runner(SharedLayerNetwork), OnnxRunner)


@pytest.mark.network
def test_analysis_does_not_depend_on_batch_or_threads(bundled_analyzer):
    texts = generate_sentences(60)
    assert isinstance(bundled_analyzer.runner, OnnxRunner)
    batched = list(AspectAnalyzer.from_pretrained(threads=3).pipe(texts))
    assert batched == [bundled_analyzer(text) for text in texts]
    assert any(analysis.aspects for analysis in batched)


@pytest.mark.network
def test_classification_does_not_depend_on_batch(bundled_classifier):
    pairs = [(text, [(0, 4)]) for text in generate_sentences(16)]
    assert isinstance(bundled_classifier.runner, OnnxRunner)
    assert isinstance(bundled_classifier.processor.cloze.runner, OnnxRunner)
    assert list(bundled_classifier.pipe(pairs)) == [bundled_classifier(*pair) for pair in pairs]


@pytest.mark.network
def test_int8_backend_matches_float32(bundled_analyzer):
    text = "The zipper is terrible, but the lining is warm and the colour is lovely."
    actual, expected = (
        bundled_analyzer(text).aspects,
        AspectAnalyzer.from_pretrained(fast=False)(text).aspects,
    )
    assert [(a.term, a.polarity) for a in actual] == [(a.term, a.polarity) for a in expected] != []
    assert [a.confidence for a in actual] == pytest.approx([a.confidence for a in expected], abs=0.03)
