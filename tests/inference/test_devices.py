"""Device selection, device errors, and agreement between CUDA and the CPU."""

import pytest
import torch

from absa_models import AspectAnalyzer, ClozeTest, TargetClassifier
from absa_models.errors import AbsaError, InputError
from absa_models.inference import DeviceMemoryError

TEXTS = [
    "Great service but dreadful food!",
    "The battery is excellent. The screen is terrible.",
    "Rude staff.",
]
MISSING_DEVICE = f"cuda:{torch.cuda.device_count()}"


@pytest.mark.parametrize("model_class", [AspectAnalyzer, TargetClassifier, ClozeTest])
@pytest.mark.parametrize(
    ("device", "message"), [(MISSING_DEVICE, "'cuda:.' is not available"), ("gpu", "'gpu' is not a device")]
)
def test_from_pretrained_rejects_device_before_loading(model_class, device, message):
    with pytest.raises(InputError, match=message) as caught:
        model_class.from_pretrained("./missing/directory", device=device)
    assert (caught.value.parameter, caught.value.candidates[0]) == ("device", "cpu")


def raise_out_of_memory(*args, **kwargs):
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")


def test_from_pretrained_reports_out_of_memory(hig2cn_directory, monkeypatch):
    monkeypatch.setattr("absa_models.models.cloze.MaskPredictor.to", raise_out_of_memory)
    with pytest.raises(DeviceMemoryError, match=r"GPU is out of memory.*'cpu'.*20\.00 MiB"):
        TargetClassifier.from_pretrained(hig2cn_directory, fast=False)


def test_pipe_reports_out_of_memory_as_user_error(build_model):
    analyzer = AspectAnalyzer(*build_model("dhg"))
    analyzer.model.register_forward_pre_hook(raise_out_of_memory)
    with pytest.raises(torch.OutOfMemoryError, match="GPU is out of memory") as caught:
        list(analyzer.pipe(TEXTS))
    assert isinstance(caught.value, AbsaError)


def assert_same_mentions(actual_analyses, expected_analyses):
    actual, expected = (
        [mention for analysis in analyses for mention in analysis.mentions]
        for analyses in (actual_analyses, expected_analyses)
    )
    assert [(m.term, m.polarity) for m in actual] == [(m.term, m.polarity) for m in expected] != []
    assert [m.confidence for m in actual] == pytest.approx([m.confidence for m in expected], abs=0.02)


@pytest.mark.cuda
@pytest.mark.network
@pytest.mark.parametrize("name", ["dhg-small", "dhg-base"])
def test_analyzer_on_cuda_matches_cpu(name):
    analyzer = AspectAnalyzer.from_pretrained(name)
    assert analyzer.model.device.type == "cuda"
    assert_same_mentions(list(analyzer.pipe(TEXTS)), analyzer.to("cpu").pipe(TEXTS))


@pytest.mark.cuda
@pytest.mark.network
def test_classifier_on_cuda_matches_cpu():
    classifier, pairs = TargetClassifier.from_pretrained(), [(TEXTS[0], ["service", "food"])]
    assert next(classifier.processor.cloze.network.parameters()).is_cuda
    assert_same_mentions(list(classifier.pipe(pairs)), classifier.to("cpu").pipe(pairs))
