"""The checks that both models, in every variant, must pass."""

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoProcessor

from absa_models.models.batching import IGNORE_INDEX, TorchRunner, collate_features
from absa_models.models.configuration_hig2cn import VARIANTS

EVERY_VARIANT = [
    ("dhg", {}),
    ("dhg", {"iterations": 0}),
    ("dhg", {"opinions": False}),
    ("dhg", {"mentions": True, "style_count": 2}),
    ("dhg", {"edges": "pmi", "pmi_pairs": 4}),
    *(("hig2cn", {"variant": variant}) for variant in VARIANTS),
]


def build_record(text, *triplets):
    def build_span(term):
        return {"term": term, "start": text.index(term), "end": text.index(term) + len(term)}

    aspects = [
        build_span(term) | {"polarity": polarity, "opinions": [build_span(word)]}
        for term, word, polarity in triplets
    ]
    opinions = [each["opinions"][0] | {"polarity": each["polarity"], "is_request": False} for each in aspects]
    return {"text": text, "domain": "", "aspects": aspects, "opinions": opinions, "marks_opinions": True}


RECORDS = [
    build_record(
        "Great service but awful food!", ("service", "Great", "positive"), ("food", "awful", "negative")
    ),
    build_record("The battery life is awful.", ("battery life", "awful", "negative")),
    build_record(
        "The soup was fine and the staff was great, all in all.",
        ("soup", "fine", "neutral"),
        ("staff", "great", "positive"),
    ),
    build_record("Great pool", ("pool", "Great", "positive")),
]


def build_labeled_batch(processor):
    padding = processor.padding | dict.fromkeys(processor.labels, IGNORE_INDEX)
    return collate_features(processor.build_features(RECORDS, labels=True), padding)


def predict(model, processor):
    features = processor.build_features(RECORDS)
    return processor.decode_outputs(RECORDS, features, TorchRunner(model, processor.padding)(features))


def contains_private_path(directory):
    return any(
        str(directory.parent) in path.read_text(encoding="utf-8") for path in directory.rglob("*.json")
    )


@pytest.mark.parametrize(("model_type", "config"), EVERY_VARIANT, ids=str)
def test_model_round_trips_through_save_and_load(build_model, tmp_path, model_type, config):
    model, processor = build_model(model_type, **config)
    for buffer in model.buffers(recurse=False):
        buffer.random_(1, 100)
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    assert type(loaded) is type(model)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)
    assert predict(loaded, processor) == predict(model, processor)
    assert not contains_private_path(tmp_path)


@pytest.mark.parametrize("model_type", ["dhg", "hig2cn"])
def test_processor_round_trips_through_save_and_load(build_model, tmp_path, model_type):
    model, processor = build_model(model_type)
    processor.lowercase = False
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    loaded = AutoProcessor.from_pretrained(tmp_path)
    assert loaded.build_features(RECORDS) == processor.build_features(RECORDS)
    assert predict(model, loaded) == predict(model, processor)
    assert not contains_private_path(tmp_path)


@pytest.mark.parametrize(("model_type", "config"), EVERY_VARIANT, ids=str)
def test_forward_is_invariant_to_padding(build_model, model_type, config):
    model, processor = build_model(model_type, **config)
    run, features = TorchRunner(model, processor.padding), processor.build_features(RECORDS)
    for feature, padded in zip(features, run(features), strict=True):
        for name, alone in run([feature])[0].items():
            np.testing.assert_allclose(
                padded[name][tuple(map(slice, alone.shape))], alone, atol=1e-5, err_msg=name
            )


@pytest.mark.parametrize(("model_type", "config"), EVERY_VARIANT, ids=str)
def test_every_parameter_gets_a_gradient(build_model, model_type, config):
    model, processor = build_model(model_type, **config)
    model.train()(**build_labeled_batch(processor)).loss.backward()
    gradients = {name: parameter.grad for name, parameter in model.named_parameters()}
    assert not [
        name for name, gradient in gradients.items() if gradient is None or not gradient.isfinite().all()
    ]
    # Two ablations leave nodes without any edge, and so their parameters with a gradient of zero.
    unlinked = (
        "attribute" if config == {"variant": "no_attribute"} else "sentiments" * (config == {"iterations": 0})
    )
    zero_gradient_names = [name for name, gradient in gradients.items() if not gradient.any()]
    assert zero_gradient_names == [name for name in gradients if unlinked and unlinked in name]


@pytest.mark.parametrize("model_type", ["dhg", "hig2cn"])
def test_model_overfits_tiny_dataset(build_model, model_type):
    model, processor = build_model(model_type)
    batch, optimizer = build_labeled_batch(processor), torch.optim.Adam(model.parameters(), lr=5e-3)
    for _ in range(100):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()

    def summarize(aspect):
        opinions = [each["term"] for each in aspect["opinions"]] if model_type == "dhg" else []
        return aspect["start"], aspect["end"], aspect["polarity"], opinions

    for expected, actual in zip(RECORDS, predict(model, processor), strict=True):
        assert [*map(summarize, actual["aspects"])] == [*map(summarize, expected["aspects"])]


@pytest.mark.parametrize("model_type", ["dhg", "hig2cn"])
def test_forward_runs_under_autocast(build_model, model_type):
    model, processor = build_model(model_type)
    batch = build_labeled_batch(processor)
    with torch.autocast("cpu", dtype=torch.bfloat16):
        loss = model(**batch).loss
    assert loss.item() == pytest.approx(model(**batch).loss.item(), rel=0.1)
