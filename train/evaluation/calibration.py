"""How well confidences match accuracy, and the temperature that aligns them."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from ..corpora.records import POLARITIES
from .metrics import Items, Pair, Ratio, find_matched_pairs


class CoverageRow(TypedDict):
    """The percentage of matched spans with at least ``threshold`` confidence, and their accuracy."""

    threshold: float
    coverage: float
    accuracy: float


def _collect_outcomes(gold: Items, predicted: Items) -> list[tuple[float, bool]]:
    """Return the confidence of each matched, non-conflict span, and whether its polarity is correct."""
    return [(pair.prediction["confidence"], pair.is_correct) for pair in find_matched_pairs(gold, predicted)]


def compute_calibration_error(gold: Items, predicted: Items, *, bins: int = 10) -> float:
    """Return the expected calibration error, from 0 to 1, over ``bins`` bins of equal width."""
    outcomes = _collect_outcomes(gold, predicted)
    gaps = [0.0] * bins
    for confidence, is_correct in outcomes:
        gaps[min(int(confidence * bins), bins - 1)] += confidence - is_correct
    return sum(map(abs, gaps)) / max(len(outcomes), 1)


def compute_accuracy_by_coverage(
    gold: Items, predicted: Items, *, thresholds: Sequence[float] = (0.0, 0.6, 0.7, 0.8, 0.9, 0.95)
) -> list[CoverageRow]:
    """Return the result of keeping only predictions with at least each of the confidence ``thresholds``."""
    outcomes = _collect_outcomes(gold, predicted)
    rows = []
    for threshold in thresholds:
        kept = [is_correct for confidence, is_correct in outcomes if confidence >= threshold]
        coverage, accuracy = Ratio(len(kept), len(outcomes)), Ratio(sum(kept), len(kept))
        rows.append(
            CoverageRow(threshold=threshold, coverage=coverage.percentage, accuracy=accuracy.percentage)
        )
    return rows


def fit_temperature(pairs: Sequence[Pair]) -> float:
    """Return the divisor of logits, from 1 to 4, that maximizes the likelihood of the labels of ``pairs``.

    Only aspects that the model finds take part, since no other has a confidence.
    """
    if not pairs:
        return 1.0
    probabilities = np.array([[pair.prediction["scores"][each] for each in POLARITIES] for pair in pairs])
    labels = [POLARITIES.index(pair.label["polarity"]) for pair in pairs]

    def compute_log_likelihood(temperature: float) -> float:
        weights = probabilities.clip(min=1e-300) ** (1 / temperature)
        return np.log(weights[range(len(labels)), labels] / weights.sum(-1)).sum()

    return max(np.linspace(1, 4, 61).round(2).tolist(), key=compute_log_likelihood)
