"""Every bundled model loads and classifies clear cases correctly."""

from pathlib import Path

import pytest

from absa_models import AspectAnalyzer, TargetClassifier
from absa_models.checkpoints import Checkpoint, list_bundled_models, read_scores
from absa_train import corpora
from absa_train.evaluation.metrics import compute_mention_scores
from absa_train.evaluation.scoring import predict_records

CASES = {
    "Great service but dreadful food!": {"service": "positive", "food": "negative"},
    "The screen is gorgeous, but the keyboard is terrible.": {"screen": "positive", "keyboard": "negative"},
    "The staff were rude.": {"staff": "negative"},
    "I love the pool.": {"pool": "positive"},
}


@pytest.mark.network
@pytest.mark.parametrize("name", list_bundled_models())
def test_bundled_model_classifies_clear_cases(name):
    if Checkpoint(name).model_type == "dhg":
        analyses = AspectAnalyzer.from_pretrained(name).pipe(CASES.keys())
    else:
        analyses = TargetClassifier.from_pretrained(name).pipe((text, [*CASES[text]]) for text in CASES)
    actual = {each.text: {aspect.term: aspect.polarity for aspect in each.aspects} for each in analyses}
    assert actual == CASES


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize("name", ["dhg-small", "dhg-base"])
def test_bundled_model_reproduces_recorded_scores_on_written_sentences(name):
    checkpoint, records = Checkpoint(name), corpora.load("written", "test")
    predictions = predict_records(AspectAnalyzer.from_pretrained(name), records)
    actual = compute_mention_scores(records, predictions)
    expected = read_scores(Path(checkpoint.source))["written"]
    for metric, minimum in {"complaint_recall": 78, "complaint_precision": 73, "category_f1": 57}.items():
        assert actual[metric] == pytest.approx(expected[metric], abs=2)  # int8 rounding depends on the CPU
        assert actual[metric] >= minimum
