"""What each theme's complaints cost in rating, and the low ratings that no complaint explains."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from .aggregation import Aggregation, ThemeStatistics
from .facets import infer_rating_scale
from .statistics import Z_95, MeanEstimate, estimate_mean

_MIN_RATED_REVIEWS = 30
_MIN_PREDICTOR_REVIEWS = 5
_MIN_REVIEWS_PER_PREDICTOR = 5
_MAX_PREDICTORS = 40
_LOW_RATING_FRACTION = 0.4  # of the scale: 2 of 5, or 4 of 10


@dataclass(frozen=True)
class RatingCost:
    """The rating that a theme's complaints cost, with the other complaints held constant.

    Attributes:
        per_review: How much lower a review with the complaint is rated than one without it.
        margin: Half the width of the 95% interval of ``per_review``.
        prevalence: The proportion of the rated reviews that have the complaint.
    """

    per_review: float
    margin: float
    prevalence: float

    @property
    def total(self) -> float:
        """How much higher the mean rating would be without the complaints."""
        return self.per_review * self.prevalence

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of `total`."""
        return (self.per_review - self.margin) * self.prevalence, (
            self.per_review + self.margin
        ) * self.prevalence

    @property
    def is_significant(self) -> bool:
        """Whether the whole interval is above zero."""
        return self.per_review > self.margin


@dataclass(frozen=True)
class RatingSummary:
    """How the themes relate to the ratings. The lists hold indices of reviews.

    Attributes:
        mean: The mean rating.
        scale: The highest possible rating.
        low_limit: The highest rating that counts as low.
        low_rated: The reviews with a low rating.
        without_complaint: Those of them in which no complaint was found.
        without_reason: Those of them that complain only about the product as a whole.
        costs: The cost of each theme that has enough rated complaints.
        means: For each of those themes, the mean rating of its negative and of its positive reviews.
    """

    mean: float
    scale: int
    low_limit: float
    low_rated: list[int]
    without_complaint: list[int]
    without_reason: list[int]
    costs: dict[ThemeStatistics, RatingCost]
    means: dict[ThemeStatistics, dict[str, MeanEstimate | None]]


def summarize_ratings(aggregation: Aggregation, ratings: Sequence[float | None]) -> RatingSummary:
    """Relate themes to ``ratings``, which has an item for each review and at least one number."""
    rated = {index: rating for index, rating in enumerate(ratings) if rating is not None}
    scale = infer_rating_scale(rated.values())
    low_limit = 0 if set(rated.values()) == {0, 1} else _LOW_RATING_FRACTION * scale
    low_rated = [index for index, rating in rated.items() if rating <= low_limit]

    # An opinion of the product as a whole restates the rating, and would take the loss from its causes.
    specific = [each for each in (*aggregation.themes, *aggregation.unassigned_groups) if each.theme.headline]
    costs = estimate_costs(specific, ratings)
    complaining = {
        index
        for each in (*aggregation.themes, aggregation.unassigned)
        for index in each.list_reviews("negative")
    }
    explained = {index for each in specific for index in each.list_reviews("negative")}
    general = {
        index
        for each in (*aggregation.themes, *aggregation.unassigned_groups)
        if not each.theme.headline
        for index in each.list_reviews("negative")
    }
    themes = [each for each in aggregation.themes if each.theme.headline and each.total]
    return RatingSummary(
        mean=fmean(rated.values()),
        scale=scale,
        low_limit=low_limit,
        low_rated=low_rated,
        without_complaint=[index for index in low_rated if index not in complaining],
        without_reason=[index for index in low_rated if index in general and index not in explained],
        costs={each: costs[each] for each in themes if each in costs},
        means={
            each: {
                polarity: estimate_mean(
                    [rated[index] for index in each.list_reviews(polarity) if index in rated]
                )
                for polarity in ("negative", "positive")
            }
            for each in themes
        },
    )


def estimate_costs(
    themes: Sequence[ThemeStatistics], ratings: Sequence[float | None]
) -> dict[ThemeStatistics, RatingCost]:
    """Regress the rating on indicators of each theme's complaints, by ordinary least squares.

    Praise is no predictor: a customer with a complaint also praises less, and that is part of its cost.

    Returns:
        The cost of each theme with enough rated complaints. Empty if the ratings are too few or all equal.
    """
    outcome = np.array(ratings, dtype=float)
    is_rated = ~np.isnan(outcome)
    rated_count = int(is_rated.sum())
    if rated_count < _MIN_RATED_REVIEWS or np.ptp(outcome[is_rated]) == 0:
        return {}
    counts = {theme: int(is_rated[theme.list_reviews("negative")].sum()) for theme in themes}
    usable = [
        theme for theme, count in counts.items() if min(count, rated_count - count) >= _MIN_PREDICTOR_REVIEWS
    ]
    predictors = sorted(usable, key=lambda theme: -counts[theme])
    predictors = predictors[: min(_MAX_PREDICTORS, rated_count // _MIN_REVIEWS_PER_PREDICTOR)]
    design = np.zeros((len(outcome), len(predictors) + 1), dtype=bool)
    design[:, -1] = True  # the intercept
    for column, theme in enumerate(predictors):
        design[theme.list_reviews("negative"), column] = True

    from statsmodels.regression.linear_model import OLS
    from statsmodels.tools.sm_exceptions import SingularMatrixWarning

    # Themes that always occur together make the design singular. The minimum-norm solution splits their loss.
    with warnings.catch_warnings(action="ignore", category=SingularMatrixWarning):
        fit = OLS(outcome[is_rated], design[is_rated].astype(float), hasconst=True).fit()
    # Robust errors allow for unequal variances, but are too small for a theme with few reviews.
    errors = np.maximum(fit.bse, fit.HC1_se)
    return {
        theme: RatingCost(
            -float(fit.params[column]), Z_95 * float(errors[column]), counts[theme] / rated_count
        )
        for column, theme in enumerate(predictors)
    }
