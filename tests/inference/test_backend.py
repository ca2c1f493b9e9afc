"""An analyzer runs its model's current weights, and loads them only when necessary."""

import pytest
import torch

from absa_models import AspectAnalyzer, TargetClassifier
from absa_models.checkpoints.loading import Checkpoint
from absa_models.errors import InputError, InputTypeError
from absa_models.models import TorchRunner
from absa_models.runtime import OnnxRunner

pytestmark = pytest.mark.slow

TEXT = "The soup was great but the battery life is awful."


def add_in_place(analyzer):
    with torch.no_grad():
        analyzer.model.polarity[-1].bias[0] += 2


def add_through_data(analyzer):
    analyzer.model.polarity[-1].bias.data[0] += 2


def edit_one_embedding(analyzer):
    with torch.no_grad():
        index = analyzer.processor.tokenizer.convert_tokens_to_ids("soup")
        analyzer.model.encoder.get_input_embeddings().weight[index, 3] += 2


def edit_config(analyzer):
    analyzer.model.config.temperature = 0.1


def replace_model(analyzer):
    model = type(analyzer.model)(analyzer.model.config)
    model.load_state_dict(analyzer.model.state_dict())
    model.polarity[-1].bias.data[0] += 2
    analyzer.model = model


@pytest.mark.parametrize(
    "change", [add_in_place, add_through_data, edit_one_embedding, edit_config, replace_model]
)
def test_analyzer_uses_changed_model(dhg_directory, change):
    analyzer = AspectAnalyzer.from_pretrained(dhg_directory)
    before, fingerprint = analyzer.explain(TEXT), analyzer.fingerprint
    change(analyzer)
    assert (
        before != analyzer.explain(TEXT) == AspectAnalyzer(analyzer.model, analyzer.processor).explain(TEXT)
    )
    assert isinstance(analyzer.runner, TorchRunner)
    assert analyzer.fingerprint != fingerprint


def test_reading_model_keeps_int8_backend(dhg_directory):
    analyzer = AspectAnalyzer.from_pretrained(dhg_directory)
    analyzer.model(**analyzer.processor([TEXT]).to(analyzer.model.device))
    assert isinstance(analyzer.runner, OnnxRunner)


def test_speed_up_converts_current_weights_and_detects_later_change(hig2cn_directory):
    classifier = TargetClassifier.from_pretrained(hig2cn_directory, fast=False)
    bias = classifier.model.classifier[-1].bias
    bias.data = torch.tensor([0.0, 100, 0])
    classifier.speed_up()
    assert isinstance(classifier.runner, OnnxRunner)
    assert classifier("the soup", ["soup"]).aspects[0].polarity == "negative"
    bias.data[2] = 200
    assert classifier("the soup", ["soup"]).aspects[0].polarity == "neutral"


def test_cached_load_reads_no_weights(dhg_directory, monkeypatch):
    expected = AspectAnalyzer.from_pretrained(dhg_directory).explain(TEXT)
    monkeypatch.delattr(Checkpoint, "load_model")
    assert AspectAnalyzer.from_pretrained(dhg_directory).explain(TEXT) == expected


def test_overwritten_checkpoint_is_converted_again(build_model, tmp_path):
    model, processor = build_model("hig2cn")
    processor.save_pretrained(tmp_path)
    for index, polarity in enumerate(["positive", "negative"]):
        model.classifier[-1].bias.data = 100.0 * (torch.arange(3) == index)
        model.save_pretrained(tmp_path)
        assert (
            TargetClassifier.from_pretrained(tmp_path)("the soup", ["soup"]).aspects[0].polarity == polarity
        )


def test_fingerprint_changes_with_weights_in_memory(build_model):
    analyzer = AspectAnalyzer(*build_model("dhg"))
    before = analyzer.fingerprint
    assert analyzer.fingerprint == before
    add_through_data(analyzer)
    assert analyzer.fingerprint != before


def test_model_setter_rejects_other_types(analyzer, classifier):
    with pytest.raises(InputError, match="hig2cn model, not a dhg model"):
        analyzer.model = classifier.model
    with pytest.raises(InputTypeError, match="not str"):
        analyzer.model = "dhg-base"


@pytest.mark.parametrize("threads", [0, -1, 1.5])
def test_from_pretrained_rejects_invalid_threads(threads):
    with pytest.raises(InputError, match="threads must be an integer of at least 1"):
        AspectAnalyzer.from_pretrained(threads=threads)
