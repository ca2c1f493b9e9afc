import numpy as np
import pytest

from absa_models.reviews.report import Theme
from absa_models.reviews.report.aggregation import ReviewSentiment, ThemeStatistics
from absa_models.reviews.report.ratings import estimate_costs, summarize_ratings

EFFECTS = np.array([1.5, 0.0, 0.5])


def build_statistics(complaints):
    negative = [ReviewSentiment(index, []) for index in np.flatnonzero(complaints)]
    return ThemeStatistics(Theme("Simulated"), {"negative": negative, "positive": [], "neutral": []})


def simulate_costs(seed, review_count):
    """The second complaint has no effect, but mostly occurs with the first. The third is independent."""
    rng = np.random.default_rng(seed)
    first = rng.random(review_count) < 0.3
    complaints = np.array(
        [first, rng.random(review_count) < 0.05 + 0.7 * first, rng.random(review_count) < 0.2]
    )
    ratings = 4 - EFFECTS @ complaints + rng.normal(0, 0.4 + 0.5 * first)
    themes = list(map(build_statistics, complaints))
    costs = estimate_costs(themes, ratings.tolist())
    return [costs[theme] for theme in themes]


def test_estimate_costs_recovers_known_effects_of_correlated_themes():
    costs = simulate_costs(seed=0, review_count=5000)
    assert [cost.per_review for cost in costs] == pytest.approx(EFFECTS, abs=0.07)
    assert [cost.total for cost in costs] == pytest.approx([0.45, 0, 0.1], abs=0.03)
    assert [cost.is_significant for cost in costs] == [True, False, True]


def test_estimate_costs_gives_intervals_with_nominal_coverage():
    is_covered = [
        abs(cost.per_review - effect) < cost.margin
        for seed in range(200)
        for cost, effect in zip(simulate_costs(seed, review_count=150), EFFECTS, strict=True)
    ]
    assert 0.93 < np.mean(is_covered) < 0.98


def test_estimate_costs_splits_the_loss_of_themes_that_always_occur_together():
    themes = [build_statistics([True, False] * 20) for _ in range(2)]
    costs = estimate_costs(themes, [1, 5] * 20)
    assert [costs[theme].per_review for theme in themes] == pytest.approx([2, 2])


@pytest.mark.parametrize("ratings", [[1, 5] * 5 + [None] * 30, [4] * 40])
def test_estimate_costs_is_empty_for_few_or_equal_ratings(ratings):
    assert estimate_costs([build_statistics([True, False] * 20)], ratings) == {}


def test_summarize_ratings_excludes_opinions_of_the_whole_product_from_the_regression(aggregate):
    texts = ["<-crashes:bugs and crashes> <-awful:overall>", "Fine."] * 20
    (cost,) = summarize_ratings(aggregate(texts), [1, 5] * 20).costs.values()
    assert cost.per_review == pytest.approx(4)


@pytest.mark.parametrize("ratings", [[1, 2, 2, 3, None], [1, 3, 4, 9, None], [0, 0, 0, 1, None]])
def test_summarize_ratings_lists_unexplained_low_ratings(aggregate, ratings):
    summary = summarize_ratings(
        aggregate(["<-late:delivery>", "Hm.", "<-bad:overall>", "Hm.", "Hm."]), ratings
    )
    assert (summary.low_rated, summary.without_complaint, summary.without_reason) == ([0, 1, 2], [1], [2])
