"""Finding the themes of a set of reviews: the model's categories, and frequent terms that none covers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from ...categories import CATEGORIES
from .embeddings import Embed
from .mentions import OVERALL_CATEGORY, Review
from .normalization import Words, has_demonstrative, normalize_term
from .statistics import Proportion
from .subthemes import TERM_SIMILARITY, merge_labels
from .themes import Theme, find_best_part, iter_parts

WHOLE_PRODUCT = "The product as a whole"
_MAX_TERM_THEMES = 40
_MAX_HEAD_TERMS = 400
_MIN_CATEGORY_SHARE = 0.003  # of all reviews; a rarer category is mostly the model's errors
_MIN_TERM_SHARE = 0.02
_MIN_TERM_REVIEWS = 5
_MIN_TOPIC_SIMILARITY = 0.6
# In clothing reviews, "this" or "these" precedes "dress" 45% of the time, "jeans" 14% and "style" 7%.
_MIN_DEMONSTRATIVE_SHARE = 0.12
# The model puts things for which it has no category into these.
_GENERIC_CATEGORIES = {OVERALL_CATEGORY, "quality", "content", "features", "functionality"}


def find_product_terms(reviews: Sequence[Review]) -> set[str]:
    """Return the keys of the terms that name the product itself, which often follow "this" or "these"."""
    uses: Counter[str] = Counter()
    demonstrative_uses: Counter[str] = Counter()
    for review in reviews:
        for (start, end), words in {
            each.aspect: each.subject.words for each in review.mentions if each.aspect
        }.items():
            uses[normalize_term(words)] += 1
            demonstrative_uses[normalize_term(words)] += has_demonstrative(
                review.text, start, review.text[start:end]
            )
    return {
        key
        for key, count in demonstrative_uses.items()
        if count >= 3 and Proportion(count, uses[key]).interval[0] >= _MIN_DEMONSTRATIVE_SHARE
    }


def discover_themes(reviews: Sequence[Review], product_keys: Collection[str], embed: Embed) -> list[Theme]:
    """Return themes that list their categories and terms, the most frequent first.

    Args:
        reviews: The reviews.
        product_keys: The result of `find_product_terms`.
        embed: The function that embeds terms and topics.
    """
    category_counts: Counter[str] = Counter()
    term_categories: dict[Words, Counter[str | None]] = defaultdict(Counter)
    for review in reviews:
        category_counts.update({each.subject.category for each in review.mentions if each.subject.category})
        for words, category in {
            each.subject.words: each.subject.category for each in review.mentions
        }.items():
            if words:
                term_categories[words][category] += 1
    heads = _group_by_head_term(term_categories)
    categories = [
        name for name, count in category_counts.items() if count >= _MIN_CATEGORY_SHARE * len(reviews)
    ]
    if category_counts:
        min_count = max(_MIN_TERM_REVIEWS, _MIN_TERM_SHARE * len(reviews))
        heads = {
            words: counts
            for words, counts in heads.items()
            if counts.total() >= min_count
            and normalize_term(words) not in product_keys
            and _lacks_category(counts)
        }

    listed_terms: dict[str, list[str]] = {name: [] for name in categories}
    uncovered: Counter[str] = Counter()
    for words, category in zip(heads, _find_nearest_categories(list(heads), embed), strict=True):
        if category is None and normalize_term(words) in product_keys:
            category = OVERALL_CATEGORY
        if category is None:
            uncovered[" ".join(words)] = heads[words].total()
        elif not categories:  # results of format version 1, or of a model without categories
            listed_terms.setdefault(category, []).append(" ".join(words))
            category_counts[category] += heads[words].total()

    synonyms = defaultdict(list)
    for term, leader in merge_labels(uncovered, embed, TERM_SIMILARITY, merge_longer=False).items():
        synonyms[leader].append(term)
    counted = [
        (category_counts[name], _build_category_theme(name, terms)) for name, terms in listed_terms.items()
    ]
    names = {theme.name for _, theme in counted}
    counted += [
        (
            sum(uncovered[term] for term in terms),
            Theme(leader.capitalize(), tuple(terms), match_meaning=False),
        )
        for leader, terms in list(synonyms.items())[:_MAX_TERM_THEMES]
        if leader.capitalize() not in names
    ]
    return [theme for _, theme in sorted(counted, key=lambda pair: (-pair[0], pair[1].name))]


def format_category(category: str) -> str:
    """Return the name of a category's theme."""
    return WHOLE_PRODUCT if category == OVERALL_CATEGORY else category.capitalize()


def _build_category_theme(category: str, terms: Sequence[str]) -> Theme:
    headline = category != OVERALL_CATEGORY
    return Theme(
        format_category(category), tuple(terms), headline, categories=(category,), match_meaning=False
    )


def _lacks_category(counts: Counter[str | None]) -> bool:
    """Return whether no specific category holds half of a term's mentions."""
    specific = [count for category, count in counts.items() if category not in _GENERIC_CATEGORIES]
    return 2 * max(specific, default=0) < counts.total()


def _find_nearest_categories(terms: Sequence[Words], embed: Embed) -> list[str | None]:
    """Return the category with the topic that is closest to each term, or None if no topic is close."""
    if not terms:
        return []
    topics = [(topic, name) for name, each in CATEGORIES.items() for topic in (name, *each)]
    cosines = embed([" ".join(words) for words in terms]) @ embed([topic for topic, _ in topics]).T
    return [topics[row.argmax()][1] if row.max() >= _MIN_TOPIC_SIMILARITY else None for row in cosines]


def _group_by_head_term(terms: dict[Words, Counter[str | None]]) -> dict[Words, Counter[str | None]]:
    """Add each term's counts to its head term, under the head's most frequent spelling.

    "Battery life" joins "battery", but "ice cream" is a head unless "cream" is nearly as frequent.
    """
    by_frequency = sorted(terms, key=lambda words: (-terms[words].total(), words))
    key_counts: Counter[str] = Counter()
    spellings: dict[str, Words] = {}
    for words in by_frequency:
        key_counts[normalize_term(words)] += terms[words].total()
        spellings.setdefault(normalize_term(words), words)
    head_counts: Counter[str] = Counter()
    for key, words in sorted(spellings.items(), key=lambda item: len(item[1])):
        if key and not any(4 * head_counts[part] >= key_counts[key] for part in iter_parts(words)):
            head_counts[key] = key_counts[key]
    heads: dict[str, Counter[str | None]] = {
        key: Counter() for key, _ in head_counts.most_common(_MAX_HEAD_TERMS)
    }
    for words in by_frequency:
        if key := find_best_part(words, heads):
            heads[key] += terms[words]
    return {spellings[key]: counts for key, counts in heads.items()}
