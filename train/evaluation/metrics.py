"""Scores of predictions against labels.

Every function takes two parallel lists: gold records, and predictions in the form of `Analysis.to_dict`.
Spans match only if their offsets are equal. Scores are percentages, and one with nothing to count is 0.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple, Self, TypedDict

from ..corpora.records import POLARITIES

type Item = Mapping[str, Any]
"""A record, a prediction, or a span of either."""
type Items = Sequence[Item]
type Metrics = dict[str, float]

PRIMARY_METRICS = {"dhg": "f_all", "hig2cn": "accuracy"}
MENTION_METRICS = ("complaint_recall", "complaint_precision", "category_f1", "request_f1")


class Ratio(NamedTuple):
    """A score as two counts, each of which is a sum over texts."""

    numerator: int
    denominator: int

    @classmethod
    def from_f1_counts(cls, correct_count: int, predicted_count: int, gold_count: int) -> Self:
        """Return the F1 score of these counts."""
        return cls(2 * correct_count, predicted_count + gold_count)

    @property
    def percentage(self) -> float:
        """The ratio in percent, or 0 if the denominator is 0."""
        return 100 * (self.numerator / self.denominator) if self.denominator else 0.0


class Pair(NamedTuple):
    """The label and the prediction of one span of ``text``. A missing one is empty."""

    text: str
    label: Item
    prediction: Item

    @property
    def is_correct(self) -> bool:
        """Whether both exist and have the same polarity."""
        return self.label.get("polarity") == self.prediction.get("polarity")


class PredictionError(TypedDict):
    """An error that strict F1 counts. ``kind`` is ``missed``, ``spurious`` or ``polarity``."""

    kind: str
    text: str
    term: str
    start: int
    end: int
    gold: str | None
    predicted: str | None
    confidence: float | None


def compute_scores(model_type: str, gold: Items, predicted: Items) -> Metrics:
    """Return the metrics of a model type. DHG gets the mention metrics for which ``gold`` has labels."""
    if model_type != "dhg":
        return compute_target_scores(gold, predicted)
    mention_scores = compute_mention_scores(gold, predicted)
    scores = compute_extraction_scores(gold, predicted)
    return scores | {name: mention_scores[name] for name in list_mention_metrics(gold)}


def list_mention_metrics(gold: Items) -> list[str]:
    """Return the mention metrics for which ``gold`` has labels."""
    spans = [span for record in gold for span in _collect_polar_spans(record)]
    if any("is_request" in span for span in spans):
        has_categories = any("category" in span for span in spans)
        return [name for name in MENTION_METRICS if has_categories or name != "category_f1"]
    # Without mention labels, a missing category may mean that the corpus's category has no equivalent.
    return ["category_f1"] if spans and all("category" in span for span in spans) else []


def get_selection_metric(model_type: str, names: Iterable[str]) -> str:
    """Return which of the metrics ``names`` selects the epoch."""
    return "category_f1" if {*names} >= {*MENTION_METRICS} else PRIMARY_METRICS[model_type]


def _index_by_offsets(spans: Items) -> dict[tuple[int, int], Item]:
    return {(span["start"], span["end"]): span for span in spans}


def _align_spans(gold: Items, predicted: Items, *, keep_conflicts: bool = False) -> list[Pair]:
    """Return a pair for every aspect that is labelled or predicted."""
    if len(gold) != len(predicted):
        raise ValueError(f"There are {len(gold)} gold records but {len(predicted)} predictions.")
    pairs = []
    for number, (record, analysis) in enumerate(zip(gold, predicted, strict=True), 1):
        if record["text"] != analysis["text"]:
            raise ValueError(f"Prediction {number} is for another text than gold record {number}.")
        labels, predictions = _index_by_offsets(record["aspects"]), _index_by_offsets(analysis["aspects"])
        pairs += [
            Pair(record["text"], labels.get(span, {}), predictions.get(span, {}))
            for span in sorted(labels | predictions)
        ]
    return [pair for pair in pairs if keep_conflicts or pair.label.get("polarity") != "conflict"]


def find_matched_pairs(gold: Items, predicted: Items) -> list[Pair]:
    """Return the pair of each exactly matched, non-conflict span."""
    return [pair for pair in _align_spans(gold, predicted) if pair.label and pair.prediction]


def _count_accuracy(pairs: Sequence[Pair]) -> Ratio:
    return Ratio(sum(pair.is_correct for pair in pairs), len(pairs))


def _count_span_f1(pairs: Sequence[Pair], correct_count: int) -> Ratio:
    return Ratio.from_f1_counts(
        correct_count, sum(bool(pair.prediction) for pair in pairs), sum(bool(pair.label) for pair in pairs)
    )


def _compute_precision_and_recall(pairs: Sequence[Pair], polarity: str) -> tuple[float, float]:
    precision = _count_accuracy([pair for pair in pairs if pair.prediction.get("polarity") == polarity])
    recall = _count_accuracy([pair for pair in pairs if pair.label.get("polarity") == polarity])
    return precision.percentage, recall.percentage


def _compute_f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall or 1)


def count_extraction_ratios(gold: Items, predicted: Items) -> dict[str, Ratio]:
    """Return ``f_a``, ``acc_s`` and ``f_all`` of `compute_extraction_scores` as counts."""
    all_pairs, matched = (
        _align_spans(gold, predicted, keep_conflicts=True),
        find_matched_pairs(gold, predicted),
    )
    accuracy = _count_accuracy(matched)
    return {
        "f_all": _count_span_f1(_align_spans(gold, predicted), accuracy.numerator),
        "f_a": _count_span_f1(all_pairs, sum(bool(pair.label and pair.prediction) for pair in all_pairs)),
        "acc_s": accuracy,
    }


def compute_extraction_scores(gold: Items, predicted: Items) -> Metrics:
    """Return the four scores of He et al. 2019.

    Returns:
        ``f_all``: F1 of span and polarity together (strict F1). A conflict aspect does not count.
        ``f_a``: F1 of the spans, conflict aspects included.
        ``acc_s`` and ``f_s``: polarity over correctly extracted, non-conflict aspects. ``f_s`` is the
        harmonic mean of macro precision and macro recall, always over three classes.
    """
    matched = find_matched_pairs(gold, predicted)
    precisions, recalls = zip(
        *(_compute_precision_and_recall(matched, name) for name in POLARITIES), strict=True
    )
    scores = {name: ratio.percentage for name, ratio in count_extraction_ratios(gold, predicted).items()}
    return scores | {"f_s": _compute_f1(fmean(precisions), fmean(recalls))}


def compute_subset_scores(gold: Items, predicted: Items) -> Metrics:
    """Return the scores of DHG's sections 4.2 and 4.3. Conflict aspects count as aspects.

    Returns:
        ``multi_aspect_f_all``: strict F1 on the texts with several aspects.
        ``no_aspect_accuracy``: the percentage of the texts without an aspect in which none is found.
    """
    indices = [index for index, record in enumerate(gold) if len(record["aspects"]) > 1]
    scores = compute_extraction_scores(
        [gold[index] for index in indices], [predicted[index] for index in indices]
    )
    outcomes = [
        not each["aspects"] for record, each in zip(gold, predicted, strict=True) if not record["aspects"]
    ]
    return {
        "multi_aspect_f_all": scores["f_all"],
        "no_aspect_accuracy": Ratio(sum(outcomes), len(outcomes)).percentage,
    }


def count_target_ratios(gold: Items, predicted: Items) -> dict[str, Ratio]:
    """Return ``accuracy`` of `compute_target_scores` as counts."""
    return {"accuracy": _count_accuracy([pair for pair in _align_spans(gold, predicted) if pair.label])}


def compute_target_scores(gold: Items, predicted: Items) -> Metrics:
    """Return ``accuracy`` and ``macro_f1`` over the non-conflict gold targets.

    A target without a prediction is wrong. Macro-F1 averages over the classes that are labelled or predicted.
    """
    pairs = [pair for pair in _align_spans(gold, predicted) if pair.label]
    classes = sorted({span["polarity"] for pair in pairs for span in (pair.label, pair.prediction) if span})
    class_scores = [_compute_f1(*_compute_precision_and_recall(pairs, name)) for name in classes]
    return {"accuracy": _count_accuracy(pairs).percentage, "macro_f1": fmean(class_scores or [0])}


def compute_triplet_f1(gold: Items, predicted: Items) -> float:
    """Return the F1 of exact (aspect, opinion, polarity) triplets. Conflict aspects do not count."""
    correct_count = predicted_count = gold_count = 0
    for pair in _align_spans(gold, predicted):
        expected, actual = (
            _index_by_offsets(span.get("opinions", ())).keys() for span in (pair.label, pair.prediction)
        )
        correct_count += len(expected & actual) if pair.is_correct else 0
        predicted_count += len(actual)
        gold_count += len(expected)
    return Ratio.from_f1_counts(correct_count, predicted_count, gold_count).percentage


def _collect_polar_spans(item: Item) -> list[Item]:
    """Return every span of a record or a prediction that has a polarity of its own."""
    paired = [opinion for aspect in item["aspects"] for opinion in aspect.get("opinions", ())]
    spans = [*item["aspects"], *paired, *item.get("opinions", ()), *item.get("implicit", ())]
    return [span for span in spans if span.get("polarity") in POLARITIES]


def count_mention_ratios(gold: Items, predicted: Items) -> dict[str, Ratio]:
    """Return the scores of `compute_mention_scores` as counts."""

    def count_keys(get_key: Callable[[Item], Hashable]) -> tuple[int, int, int]:
        expected, actual = (
            {
                (index, key)
                for index, item in enumerate(items)
                for span in _collect_polar_spans(item)
                if (key := get_key(span))
            }
            for items in (gold, predicted)
        )
        return len(expected & actual), len(actual), len(expected)

    correct_count, predicted_count, gold_count = count_keys(lambda span: span["polarity"] == "negative")
    category_counts = count_keys(lambda span: span.get("category") and (span["category"], span["polarity"]))
    return {
        "complaint_recall": Ratio(correct_count, gold_count),
        "complaint_precision": Ratio(correct_count, predicted_count),
        "category_f1": Ratio.from_f1_counts(*category_counts),
        "request_f1": Ratio.from_f1_counts(*count_keys(lambda span: span.get("is_request"))),
    }


def compute_mention_scores(gold: Items, predicted: Items) -> Metrics:
    """Score what each text says, regardless of spans.

    Returns:
        ``complaint_recall`` and ``complaint_precision``: of the texts with a negative mention.
        ``category_f1``: micro F1 over each text's set of (category, polarity) pairs.
        ``request_f1``: F1 of the texts with a request.
    """
    return {name: ratio.percentage for name, ratio in count_mention_ratios(gold, predicted).items()}


def list_errors(gold: Items, predicted: Items) -> list[PredictionError]:
    """Return each error that strict F1 counts."""
    return [
        PredictionError(
            kind="missed" if not pair.prediction else "spurious" if not pair.label else "polarity",
            text=pair.text,
            term=span["term"],
            start=span["start"],
            end=span["end"],
            gold=pair.label.get("polarity"),
            predicted=pair.prediction.get("polarity"),
            confidence=pair.prediction.get("confidence"),
        )
        for pair in _align_spans(gold, predicted)
        if not pair.is_correct and (span := pair.label or pair.prediction)
    ]
