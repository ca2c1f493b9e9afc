"""Which themes head the page, and which quote illustrates each."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .aggregation import Level, ThemeStatistics
from .mentions import Mention, Review
from .ratings import RatingCost

_CONTEXT_CHARACTERS = 120
_IDEAL_REVIEW_CHARACTERS = 120


class Example(NamedTuple):
    """A quote: a review's index, and the index of a mention in its `ReviewSentiment`."""

    review: int
    mention: int


def rank_complaints(
    themes: Iterable[ThemeStatistics], costs: Mapping[ThemeStatistics, RatingCost]
) -> list[ThemeStatistics]:
    """Order the criticised themes by cost, and those without a positive cost by number of complaints."""

    def get_sort_key(each: ThemeStatistics) -> tuple[float, int, int]:
        cost = max(costs[each].total, 0) if each in costs else 0
        return -cost, -each.complaint_count, each.total

    return sorted((each for each in themes if each.theme.headline and each.complaint_count), key=get_sort_key)


def rank_strengths(themes: Iterable[ThemeStatistics]) -> list[ThemeStatistics]:
    """Order the themes that more reviews praise than criticise by their amount of praise."""
    praised = [
        each
        for each in themes
        if each.theme.headline and len(each.sentiments["positive"]) > each.complaint_count
    ]
    return sorted(praised, key=lambda each: (-len(each.sentiments["positive"]), each.total))


class ExampleSelector:
    """Chooses a quote for each heading, from a different review where possible.

    Args:
        reviews: The reviews.
        ratings: Each review's rating, if there is a column of ratings.
    """

    def __init__(self, reviews: Sequence[Review], ratings: Sequence[float | None] | None) -> None:
        self._reviews = reviews
        known = [rating for rating in ratings or () if rating is not None]
        midpoint = (min(known) + max(known)) / 2 if known else 0
        self._rated_polarities = {
            index: "negative" if rating < midpoint else "positive" if rating > midpoint else "neutral"
            for index, rating in enumerate(ratings or ())
            if rating is not None
        }
        self._used: set[int] = set()

    def select_example(self, statistics: ThemeStatistics, polarity: str) -> Example:
        """Return the quote that agrees best with a heading. ``statistics`` must have such reviews."""
        weights: dict[Level, float] = {"term": 0.1, "phrase": 0.2}
        counts: dict[Level, dict[str | None, int]] = {
            level: dict(statistics.count_subthemes(polarity, level)) for level in weights
        }
        largest = {level: max(each.values(), default=1) for level, each in counts.items()}

        def score_mention(index: int, mention: Mention) -> tuple[bool, bool, bool, bool, float]:
            review = self._reviews[index]
            typicality = sum(
                weight * counts[level].get(statistics.get_subtheme(mention, level), 0) / largest[level]
                for level, weight in weights.items()
            )
            length_penalty = min(abs(len(review.text) - _IDEAL_REVIEW_CHARACTERS) / 2000, 0.1)
            return (
                self._rated_polarities.get(index, polarity) == polarity,
                not _has_opposite_nearby(review, mention),
                index not in self._used,
                not mention.is_request,
                mention.confidence + typicality - length_penalty,
            )

        scores = {
            Example(index, position): score_mention(index, mention)
            for index, mentions in statistics.sentiments[polarity]
            for position, mention in enumerate(mentions)
        }
        example = max(scores, key=scores.__getitem__)
        self._used.add(example.review)
        return example


def _has_opposite_nearby(review: Review, mention: Mention) -> bool:
    start = _get_start(mention)
    return any(
        other.polarity != mention.polarity and abs(_get_start(other) - start) < _CONTEXT_CHARACTERS
        for other in review.mentions
    )


def _get_start(mention: Mention) -> int:
    return (mention.opinion or mention.aspect or (0, 0))[0]
