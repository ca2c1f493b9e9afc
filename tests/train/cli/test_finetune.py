import json
import re
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from absa_models import AspectAnalyzer
from absa_train.training.state import TrainingState


@pytest.mark.parametrize("model_type", ["dhg", "hig2cn"])
def test_finetune_reports_gain_and_compares_models(model_type, absa_train, recipes, labels):
    absa_train(recipes[model_type], "epochs=1", "limit=2", "graph_learning_rate=0", "output=start")
    overrides = ["epochs=20", "encoder_learning_rate=1e-3", "graph_learning_rate=1e-2", "mixed_precision=no"]
    printed = absa_train(
        "finetune", "start", labels, "my model #1", *overrides, "frozen_embeddings=false", "limit=24"
    ).out
    state = TrainingState.read(Path("my model #1"))
    before, after = state.before["score"], state.best["score"]
    assert before < after
    assert f"{before:.2f} before, {after:.2f} after" in printed
    assert re.search(rf"\| {before:.2f} +\| {after:.2f} +\| \+{after - before:.2f} +\| \S+ to ", printed)
    assert "written (test): " in printed
    printed = absa_train("evaluate", "my model #1", labels, "--split", "dev", "--json", "--float32").out
    assert json.loads(printed)[str(labels)]["scores"].items() >= state.best["sets"][str(labels)].items()


def test_finetune_keeps_starting_weights_if_training_is_worse(absa_train, get_trained_model, labels):
    start = get_trained_model("dhg")
    printed = absa_train("finetune", start, labels, "tuned", "epochs=1", "encoder_learning_rate=1").out
    assert f"tuned has the weights of {start}" in printed
    actual, expected = (load_file(Path(each, "model.safetensors")) for each in ("tuned", start))
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def test_finetune_never_keeps_starting_model_with_new_heads(absa_train, get_trained_model, labels):
    Path("more.csv").write_text(
        "text,aspect,polarity,category\nthe pool was fine,pool,neutral,spa\na pool,pool,neutral,spa"
    )
    overrides = ["epochs=1", "encoder_learning_rate=1", f"dev={labels}", "limit=30"]
    printed = absa_train("finetune", get_trained_model("dhg"), "more.csv", "tuned", *overrides).out
    state = TrainingState.read(Path("tuned"))
    assert state.before["score"] > state.best["score"]
    assert state.best["epoch"] == 1
    assert "no gain" in printed


def test_finetune_learns_implicit_mentions_requests_and_categories(absa_train, get_trained_model):
    rows = ["text,aspect,polarity,opinion,category,request"]
    for noun in ("food", "service", "soup", "staff", "screen", "room", "pool", "menu", "price", "battery"):
        text = f"the {noun} was great but late and add life"
        rows += [
            f"{text},{noun},pos,great,quality,",
            f"{text},,neg,late,timing,",
            f"{text},life,neg,add,wishes,yes",
        ]
    Path("mine.csv").write_text("\n".join(rows))
    overrides = [
        "epochs=30",
        "encoder_learning_rate=2e-3",
        "graph_learning_rate=1e-2",
        "frozen_embeddings=false",
    ]
    absa_train(
        "finetune",
        get_trained_model("dhg"),
        "mine.csv",
        "tuned",
        *overrides,
        "limit=10",
        "mixed_precision=no",
    )
    analyzer = AspectAnalyzer.from_pretrained("tuned", fast=False)
    assert [
        (each.term, each.polarity, each.category, each.is_implicit, each.is_request)
        for each in analyzer("the soup was great but late and add life").mentions
    ] == [
        ("soup", "positive", "quality", False, False),
        ("late", "negative", "timing", True, False),
        ("life", "negative", "wishes", False, True),
    ]
    printed = absa_train("evaluate", "tuned", "mine.csv", "--split", "train", "--float32").out
    assert re.search(r"Complaint recall +\| Complaint precision +\| Category F1 +\| Request F1", printed)
