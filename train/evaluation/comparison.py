"""Compare two models on the same texts, with paired bootstrap intervals."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from ..corpora import Record
from . import metrics

RESAMPLE_COUNT = 2000


class Difference(TypedDict):
    """A metric of both models, ``second - first``, and the 95% interval of that difference."""

    first: float
    second: float
    difference: float
    low: float
    high: float


class ChangedText(TypedDict):
    """A text on which one model scores higher, with the mentions that are labelled and predicted in it."""

    text: str
    is_better: bool
    gold: list[str]
    first: list[str]
    second: list[str]


class Comparison(TypedDict):
    """The number of texts, each metric's difference, and the texts whose selection metric changed."""

    texts: int
    metrics: dict[str, Difference]
    changed: list[ChangedText]


def compare_predictions(
    model_type: str, gold: Sequence[Record], first: metrics.Items, second: metrics.Items
) -> Comparison:
    """Compare the predictions of two models of ``model_type`` for the records ``gold``.

    The intervals are percentiles over `RESAMPLE_COUNT` seeded resamples of the texts. Both models are scored
    on the same resamples.
    """
    mention_metrics = metrics.list_mention_metrics(gold)

    def count_ratios(record: Record, prediction: metrics.Item) -> dict[str, metrics.Ratio]:
        if model_type != "dhg":
            return metrics.count_target_ratios([record], [prediction])
        mention_ratios = metrics.count_mention_ratios([record], [prediction])
        ratios = metrics.count_extraction_ratios([record], [prediction])
        return ratios | {name: mention_ratios[name] for name in mention_metrics}

    ratios = [
        [count_ratios(record, each) for each in both]
        for record, *both in zip(gold, first, second, strict=True)
    ]
    names = list(ratios[0][0])
    counts = np.array([[list(each.values()) for each in both] for both in ratios])  # [text, model, metric, 2]
    rng = np.random.default_rng(0)
    resamples = [
        _compute_percentages(counts[rng.integers(len(gold), size=len(gold))]) for _ in range(RESAMPLE_COUNT)
    ]
    lows, highs = np.percentile(np.diff(resamples, axis=1)[:, 0], [2.5, 97.5], axis=0).tolist()
    differences = {
        name: Difference(first=before, second=after, difference=after - before, low=low, high=high)
        for name, before, after, low, high in zip(
            names, *_compute_percentages(counts).tolist(), lows, highs, strict=True
        )
    }

    selection_counts = counts[:, :, names.index(metrics.get_selection_metric(model_type, names))]
    error_counts = (selection_counts[..., 1] - selection_counts[..., 0]).tolist()
    changed = [
        ChangedText(
            text=record["text"],
            is_better=after < before,
            gold=_describe_mentions(record),
            first=_describe_mentions(first_prediction),
            second=_describe_mentions(second_prediction),
        )
        for record, first_prediction, second_prediction, (before, after) in zip(
            gold, first, second, error_counts, strict=True
        )
        if before != after
    ]
    return Comparison(texts=len(gold), metrics=differences, changed=changed)


def _compute_percentages(counts: np.ndarray) -> np.ndarray:
    totals = counts.sum(0)
    return 100 * totals[..., 0] / totals[..., 1].clip(min=1)


def _describe_mentions(item: metrics.Item) -> list[str]:
    """Return ``term (polarity, category)`` for each mention of a record or a prediction."""
    paired = {
        (each["start"], each["end"]) for aspect in item["aspects"] for each in aspect.get("opinions", ())
    }
    unpaired = [each for each in item.get("opinions", ()) if (each["start"], each["end"]) not in paired]
    return [
        f"{span['term']} ({', '.join(filter(None, (span['polarity'], span.get('category'))))})"
        for span in (*item["aspects"], *unpaired, *item.get("implicit", ()))
        if "polarity" in span
    ]
