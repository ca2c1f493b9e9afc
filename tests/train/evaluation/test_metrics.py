import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_train.evaluation import calibration, comparison, metrics

TEXT = "abcdefgh"
NAMES = {"+": "positive", "-": "negative", "0": "neutral", "!": "conflict"}


def span(index):
    return {"term": TEXT[index], "start": index, "end": index + 1}


def record(marks, confidences=(), opinions=None):
    """Each character is a word: a polarity sign makes it an aspect, and a dot does not."""
    aspects = [
        {**span(index), "polarity": NAMES[mark], "opinions": [*map(span, (opinions or {}).get(index, ()))]}
        for index, mark in enumerate(marks)
        if mark != "."
    ]
    for aspect, confidence in zip(aspects, confidences, strict=False):
        aspect["confidence"] = confidence
    return {"text": TEXT, "aspects": aspects}


GOLD = [record("++-0!!+.")]
PREDICTED = [record("+--++..-", [0.95, 0.65, 0.95, 0.55, 0.99, 0.7])]


def test_compute_extraction_scores_matches_manual_count():
    # 5 of 6 predicted spans are among the 7 gold ones. Of the 4 non-conflict matches, 2 are right.
    # Precisions are 1/2, 1/2, 0 and recalls 1/2, 1, 0. Without conflicts, 5 are predicted and 5 gold.
    assert metrics.compute_extraction_scores(GOLD, PREDICTED) == pytest.approx(
        {"f_a": 1000 / 13, "acc_s": 50, "f_s": 40, "f_all": 40}
    )


def test_conflict_counts_only_in_aspect_f1():
    found, missed = (
        metrics.compute_extraction_scores([record("+!")], [record(marks)]) for marks in ("+-", "+.")
    )
    assert (found["f_all"], missed["f_all"]) == (100, 100)
    assert (found["f_a"], missed["f_a"]) == pytest.approx((100, 200 / 3))


def test_wider_span_is_missed_and_spurious():
    wide = {"text": TEXT, "aspects": [{"term": "ab", "start": 0, "end": 2, "polarity": "positive"}]}
    assert metrics.compute_extraction_scores([record("+")], [wide])["f_a"] == 0
    assert [error["kind"] for error in metrics.list_errors([record("+")], [wide])] == ["missed", "spurious"]


def test_compute_target_scores_matches_manual_count():
    # 2 of 5 targets are right. F1 is 2/5 for positive, 2/3 for negative and 0 for neutral.
    assert metrics.compute_target_scores(GOLD, PREDICTED) == pytest.approx(
        {"accuracy": 40, "macro_f1": 1600 / 45}
    )


def test_macro_f1_ignores_absent_class():
    assert metrics.compute_target_scores([record("+-")], [record("+-")])["macro_f1"] == 100


def test_triplet_f1_requires_aspect_opinion_and_polarity():
    gold = record("+-!", opinions={0: [4, 5], 1: [6], 2: [7]})
    predicted = record("+++-", opinions={0: [4], 1: [6], 2: [7], 3: [5, 6]})
    assert metrics.compute_triplet_f1([gold], [predicted]) == pytest.approx(
        200 / 7
    )  # 1 correct, 4 predicted, 3 expected


def test_compute_calibration_error_matches_manual_count():
    assert calibration.compute_calibration_error(GOLD, PREDICTED) == pytest.approx(
        (2 * 0.05 + 0.65 + 0.55) / 4
    )
    assert calibration.compute_calibration_error([record("++++")], [record("+++-", [0.75] * 4)]) == 0
    assert calibration.compute_calibration_error([record("+")], [record("-", [1.0])]) == 1


def test_compute_accuracy_by_coverage_matches_manual_count():
    rows = calibration.compute_accuracy_by_coverage(GOLD, PREDICTED, thresholds=[0, 0.65, 0.9])
    assert [row["coverage"] for row in rows] == [100, 75, 50]
    assert [row["accuracy"] for row in rows] == pytest.approx([50, 200 / 3, 100])


def test_list_errors_classifies_errors_and_skips_conflicts():
    rows = metrics.list_errors(GOLD, PREDICTED)
    assert [(row["kind"], row["term"], row["gold"], row["predicted"]) for row in rows] == [
        ("polarity", "b", "positive", "negative"),
        ("polarity", "d", "neutral", "positive"),
        ("missed", "g", "positive", None),
        ("spurious", "h", None, "negative"),
    ]


def test_metrics_reject_non_parallel_lists():
    with pytest.raises(ValueError, match="1 gold records but 0 predictions"):
        metrics.compute_extraction_scores(GOLD, [])
    with pytest.raises(ValueError, match="Prediction 1 is for another text"):
        metrics.compute_target_scores(GOLD, [{"text": "other", "aspects": []}])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.text("+-0!.", max_size=8), st.text("+-0.", max_size=8)), max_size=4))
def test_strict_f1_equals_set_based_count(rows):
    expected = {
        (n, i, mark) for n, (marks, _) in enumerate(rows) for i, mark in enumerate(marks) if mark in "+-0"
    }
    answered = {
        (n, i, mark)
        for n, (labels, marks) in enumerate(rows)
        for i, mark in enumerate(marks)
        if mark != "." and labels[i : i + 1] != "!"
    }
    scores = metrics.compute_extraction_scores(
        [record(row[0]) for row in rows], [record(row[1]) for row in rows]
    )
    assert scores["f_all"] == pytest.approx(
        200 * len(expected & answered) / (len(expected) + len(answered) or 1)
    )
    assert all(0 <= score <= 100 for score in scores.values())


def test_compute_mention_scores_compares_sets_per_text():
    def build_span(polarity, category, *, is_request=False):
        return {"polarity": polarity, "category": category, "is_request": is_request}

    late, kind = build_span("negative", "delays"), build_span("positive", "staff")
    request = build_span("negative", "features", is_request=True)
    gold = [{"aspects": [], "opinions": spans} for spans in ([late, late, kind], [request], [kind], [late])]
    predicted = [
        {"aspects": [kind | {"opinions": [kind, late]}], "implicit": []},
        {"aspects": [], "implicit": [request]},
        {"aspects": [], "implicit": [request, late]},
        {"aspects": [], "implicit": [request]},
    ]
    assert metrics.compute_mention_scores(gold, predicted) == pytest.approx(
        {"complaint_recall": 100, "complaint_precision": 75, "category_f1": 600 / 11, "request_f1": 50}
    )


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ([{}, {"category": "a"}], []),
        ([{"category": "a"}], ["category_f1"]),
        ([{"is_request": False}], ["complaint_recall", "complaint_precision", "request_f1"]),
        ([{"is_request": False}, {"category": "a"}], [*metrics.MENTION_METRICS]),
    ],
)
def test_list_mention_metrics_requires_labels(keys, expected):
    gold = [{"aspects": [], "opinions": [{"polarity": "negative"} | each for each in keys]}]
    assert metrics.list_mention_metrics(gold) == expected


def test_fit_temperature_corrects_overconfidence():
    scores = dict(zip(("positive", "negative", "neutral"), np.array([64, 1, 1]) / 66, strict=True))
    pairs = [
        metrics.Pair("", {"polarity": each}, {"scores": scores}) for each in ["positive"] * 7 + [*scores]
    ]
    assert (calibration.fit_temperature(pairs), calibration.fit_temperature([])) == (2, 1)


def test_compare_predictions_gives_paired_interval():
    gold = [record("+")] * 400
    first, second = [record("-")] * 200 + gold[:200], [record("-")] * 160 + gold[:240]
    result = comparison.compare_predictions("hig2cn", gold, first, second)
    # The differences are 40 ones and 360 zeros: a standard error of 1.5 points. Unpaired, it would be 3.5.
    expected = {"first": 50, "second": 60, "difference": 10, "low": 10 - 1.96 * 1.5, "high": 10 + 1.96 * 1.5}
    assert result["metrics"] == {"accuracy": pytest.approx(expected, abs=0.4)}
    change = {"text": TEXT, "is_better": True, "gold": ["a (positive)"], "first": ["a (negative)"]}
    assert result["changed"] == [change | {"second": ["a (positive)"]}] * 40


def test_compare_predictions_equals_scores_of_whole_set():
    gold, first = [*GOLD, record("+-"), record("")], [*PREDICTED, record("+."), record("+")]
    second = [*PREDICTED, record("+-"), record("+-")]
    result = comparison.compare_predictions("dhg", gold, first, second)
    for key, predicted in {"first": first, "second": second}.items():
        scores = metrics.compute_scores("dhg", gold, predicted)
        assert {name: each[key] for name, each in result["metrics"].items()} == pytest.approx(
            {name: scores[name] for name in ("f_all", "f_a", "acc_s")}
        )
    assert [change["is_better"] for change in result["changed"]] == [True, False]
