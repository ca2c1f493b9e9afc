"""Proportions and means, with confidence intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist, fmean, pstdev

Z_95 = NormalDist().inv_cdf(0.975)
_MIN_RATINGS_FOR_INTERVAL = 10


@dataclass(frozen=True)
class Proportion:
    """`count` reviews out of `total`."""

    count: int
    total: int

    @property
    def value(self) -> float:
        """The proportion, from 0 to 1."""
        return self.count / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which keeps its coverage for small totals and for values near 0 or 1."""
        center = self.count + Z_95**2 / 2
        margin = Z_95 * sqrt(self.count * (1 - self.value) + Z_95**2 / 4)
        low, high = ((center + sign * margin) / (self.total + Z_95**2) for sign in (-1, 1))
        return min(max(low, 0.0), self.value), max(min(high, 1.0), self.value)

    def is_significantly_greater(self, other: "Proportion", *, comparisons: int) -> bool:
        """Apply Fisher's exact test at 2.5% each way, with Bonferroni's correction for ``comparisons``."""
        from scipy.stats import hypergeom

        if not other.total or self.value <= other.value:
            return False
        p_value = hypergeom.sf(self.count - 1, self.total + other.total, self.total, self.count + other.count)
        return bool(p_value < 0.025 / comparisons)


@dataclass(frozen=True)
class MeanEstimate:
    """The mean of `count` ratings, and half the width of its 95% interval if there are enough."""

    count: int
    value: float
    margin: float | None


def estimate_mean(ratings: Sequence[float]) -> MeanEstimate | None:
    """Return the mean of ``ratings``, or None if there are none."""
    count = len(ratings)
    if not count:
        return None
    margin = Z_95 * pstdev(ratings) / sqrt(count - 1) if count >= _MIN_RATINGS_FOR_INTERVAL else None
    return MeanEstimate(count, fmean(ratings), margin)
