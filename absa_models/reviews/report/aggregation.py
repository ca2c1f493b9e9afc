"""Each review's one polarity for each theme. Every number in a report counts these."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .discovery import format_category
from .embeddings import Embed
from .matching import ThemeMatcher
from .mentions import OVERALL_CATEGORY, POLARITIES, Mention, Review, Subject
from .normalization import extract_content_words, normalize_term, strip_request_opening
from .statistics import Proportion
from .subthemes import OPINION_SIMILARITY, TERM_SIMILARITY, merge_labels
from .themes import Theme

Level = Literal["term", "phrase"]
_MAX_UNASSIGNED_GROUPS = 24
_MAX_REQUESTS = 40


class ReviewSentiment(NamedTuple):
    """A review's index, and its mentions of one theme that have the review's polarity for that theme."""

    review: int
    mentions: list[Mention]


@dataclass(eq=False)
class ThemeStatistics:
    """A theme and its reviews.

    Attributes:
        theme: The theme.
        sentiments: The reviews by polarity. A review is under one polarity only.
        subthemes: For each polarity and level, the subtheme of each term or opinion phrase.
    """

    theme: Theme
    sentiments: dict[str, list[ReviewSentiment]]
    subthemes: dict[tuple[str, Level], dict[str, str]] = field(default_factory=dict)

    @classmethod
    def from_mentions(cls, theme: Theme, mentions: Iterable[tuple[int, Mention]]) -> "ThemeStatistics":
        """Count pairs of a review's index and one of its mentions."""
        by_review = defaultdict(list)
        for index, mention in mentions:
            by_review[index].append(mention)
        sentiments: dict[str, list[ReviewSentiment]] = {polarity: [] for polarity in POLARITIES}
        for index, each in by_review.items():
            polarity = min((mention.polarity for mention in each), key=POLARITIES.index)
            deciding = [mention for mention in each if mention.polarity == polarity]
            sentiments[polarity].append(ReviewSentiment(index, deciding))
        return cls(theme, sentiments)

    @property
    def total(self) -> int:
        """The number of reviews that mention the theme."""
        return sum(map(len, self.sentiments.values()))

    @property
    def complaint_count(self) -> int:
        """The number of reviews that criticise the theme."""
        return len(self.sentiments["negative"])

    def get_share(self, polarity: str) -> Proportion:
        """Return the proportion of those reviews that have ``polarity``."""
        return Proportion(len(self.sentiments[polarity]), self.total)

    def list_reviews(self, polarity: str) -> list[int]:
        """Return the indices of the reviews that have ``polarity``."""
        return [sentiment.review for sentiment in self.sentiments[polarity]]

    def count_by[T: Hashable](self, polarity: str, values: Sequence[T]) -> Counter[T]:
        """Count the reviews that have ``polarity`` by their item of ``values``."""
        return Counter(values[index] for index in self.list_reviews(polarity))

    def get_subtheme(self, mention: Mention, level: Level) -> str | None:
        """Return the subtheme of a mention's term or phrase."""
        return self.subthemes.get((mention.polarity, level), {}).get(getattr(mention.subject, level))

    def count_subthemes(self, polarity: str, level: Level) -> list[tuple[str, int]]:
        """Return the subthemes with their numbers of reviews, the most frequent first."""
        counts = Counter(
            label
            for _, mentions in self.sentiments[polarity]
            for label in {self.get_subtheme(mention, level) for mention in mentions}
            if label
        )
        return sorted(counts.items(), key=lambda item: (-item[1], item[0]))

    def find_subthemes(self, product_keys: Collection[str], embed: Embed) -> None:
        """Fill ``subthemes``. The product's own name is no subtheme."""
        for polarity in ("negative", "positive"):
            subjects = [mention.subject for each in self.sentiments[polarity] for mention in each.mentions]
            terms = Counter(
                each.term
                for each in subjects
                if each.words and normalize_term(each.words) not in product_keys
            )
            phrases = Counter(
                each.phrase for each in subjects if set(extract_content_words(each.phrase)) - {"not"}
            )
            if polarity == "negative":  # "please fix" does not say what is wrong
                phrases = Counter(
                    {each: count for each, count in phrases.items() if strip_request_opening(each)}
                )
            self.subthemes[polarity, "term"] = merge_labels(terms, embed, TERM_SIMILARITY)
            self.subthemes[polarity, "phrase"] = merge_labels(phrases, embed, OPINION_SIMILARITY)


@dataclass(frozen=True)
class Aggregation:
    """The mentions of all reviews, grouped.

    Attributes:
        themes: Every theme, by number of reviews.
        unassigned: The mentions that are in no theme.
        unassigned_groups: The largest groups of those mentions, by category or else by term.
        requests: What reviews ask for, by number of reviews.
        all_requests: Every request.
    """

    themes: list[ThemeStatistics]
    unassigned: ThemeStatistics
    unassigned_groups: list[ThemeStatistics]
    requests: list[ThemeStatistics]
    all_requests: ThemeStatistics


def aggregate_reviews(
    reviews: Sequence[Review], matcher: ThemeMatcher, product_keys: Collection[str], embed: Embed
) -> Aggregation:
    """Group the reviews' mentions by theme, and their requests by what they ask for."""
    mentions = [(index, mention) for index, review in enumerate(reviews) for mention in review.mentions]
    owners = matcher.match_subjects(mention.subject for _, mention in mentions)
    by_owner = defaultdict(list)
    for pair in mentions:
        by_owner[owners[pair[1].subject]].append(pair)
    themes = [
        ThemeStatistics.from_mentions(theme, by_owner[index]) for index, theme in enumerate(matcher.themes)
    ]
    for statistics in themes:
        statistics.find_subthemes(product_keys, embed)

    requests = [pair for pair in mentions if pair[1].is_request]
    requests.sort(key=lambda pair: not pair[1].subject.words)  # in a tie, a named aspect ranks first
    labels = {mention.subject: _label_request(mention.subject, product_keys) for _, mention in requests}
    merged = merge_labels(
        Counter(labels[each.subject] for _, each in requests), embed, TERM_SIMILARITY, merge_longer=False
    )
    request_themes = {
        subject: Theme(merged[label].capitalize()) for subject, label in labels.items() if label
    }
    unassigned_themes = {
        subject: Theme(format_category(name), headline=name != OVERALL_CATEGORY)
        for subject, owner in owners.items()
        if owner is None and (name := subject.category or subject.term)
    }
    return Aggregation(
        themes=sorted(themes, key=lambda each: (-each.total, each.theme.name)),
        unassigned=ThemeStatistics.from_mentions(Theme("In no theme"), by_owner[None]),
        unassigned_groups=_group_mentions(by_owner[None], unassigned_themes)[:_MAX_UNASSIGNED_GROUPS],
        requests=_group_mentions(requests, request_themes)[:_MAX_REQUESTS],
        all_requests=ThemeStatistics.from_mentions(Theme("Requests"), requests),
    )


def _label_request(subject: Subject, product_keys: Collection[str]) -> str:
    if subject.words and normalize_term(subject.words) not in product_keys:
        return subject.term
    return strip_request_opening(subject.phrase)


def _group_mentions(
    mentions: Iterable[tuple[int, Mention]], themes: dict[Subject, Theme]
) -> list[ThemeStatistics]:
    """Group mentions by their subject's item of ``themes``, the group with the most complaints first."""
    groups = defaultdict(list)
    for pair in mentions:
        if theme := themes.get(pair[1].subject):
            groups[theme].append(pair)
    statistics = [ThemeStatistics.from_mentions(theme, pairs) for theme, pairs in groups.items()]
    return sorted(statistics, key=lambda each: (-each.complaint_count, -each.total))
