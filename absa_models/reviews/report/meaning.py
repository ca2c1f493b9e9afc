"""Comparing mentions with themes by meaning. The constants come from `benchmarks/themes.py --split dev`."""

import re
from collections.abc import Sequence

import numpy as np

from ...categories import CATEGORIES
from .embeddings import Vectors, embed_texts, embed_tokens
from .mentions import OVERALL_CATEGORY, Subject
from .normalization import extract_content_words
from .themes import Theme

_TOPIC_SHARE = 0.35  # of a category's score comes from its closest topic, and the rest from its name
_DISTANCE_COMPENSATION = 0.2  # lets "Looks" take its closest category, though no category is very close
_TERM_WEIGHT, _PHRASE_WEIGHT = 0.3, 0.25  # beside a weight of 1 for the category
_TERM_ALONE_WEIGHT = 0.75  # a term that is very close to a theme is enough, whatever the category
_MIN_SCORE = 0.48
_OVERALL_CATEGORIES = {OVERALL_CATEGORY, "quality", "functionality"}


class MeaningScorer:
    """Finds the theme that is closest to a mention's category, aspect term and opinion."""

    def __init__(self, themes: Sequence[Theme]) -> None:
        anchors = [_list_anchors(theme) for theme in themes]
        self._starts = np.cumsum([0, *map(len, anchors[:-1])])
        texts = [text for each in anchors for text in each]
        self._text_vectors, self._token_vectors = embed_texts(texts), embed_tokens(texts)
        self._is_overall = np.array([theme.is_overall for theme in themes])
        embed_texts([text for name, topics in CATEGORIES.items() for text in (name, *topics)])  # in one batch
        closest = np.max([self._score_category(name) for name in CATEGORIES], axis=0)
        self._compensation = _DISTANCE_COMPENSATION * (1 - closest)

    def find_closest_themes(self, subjects: Sequence[Subject]) -> list[int | None]:
        """Return each subject's index in the themes, or None if no theme is close enough."""
        categories = [None if each.category == OVERALL_CATEGORY else each.category for each in subjects]
        terms = [each.term if each.is_english else "" for each in subjects]
        phrases = [
            " ".join(extract_content_words(each.phrase)) if each.is_english else "" for each in subjects
        ]
        by_category = {
            name: self._score_category(name) + self._compensation for name in set(categories) if name
        }
        zeros = np.zeros_like(self._compensation)
        term_scores = self._pool(embed_texts(terms) @ self._text_vectors.T)
        signals = np.array(
            [
                [by_category.get(name or "", zeros) for name in categories],
                term_scores,
                self._pool(embed_tokens(phrases) @ self._token_vectors.T),
            ]
        )
        is_present = np.array([list(map(bool, each)) for each in (categories, terms, phrases)])
        weights = (is_present * np.array([[1], [_TERM_WEIGHT], [_PHRASE_WEIGHT]]))[..., None]
        scores = (weights * signals).sum(axis=0) / weights.sum(axis=0).clip(min=1e-9)
        scores = np.maximum(scores, _TERM_ALONE_WEIGHT * term_scores)
        # A theme such as "Hotel overall" takes only the general opinions that no other theme takes.
        scores[:, self._is_overall] = [
            [_MIN_SCORE * (each.category in _OVERALL_CATEGORIES)] for each in subjects
        ]
        return [int(row.argmax()) if row.max() >= _MIN_SCORE else None for row in scores]

    def _score_category(self, category: str) -> Vectors:
        scores = self._pool(embed_texts([category, *CATEGORIES.get(category, ())]) @ self._text_vectors.T)
        return (1 - _TOPIC_SHARE) * scores[0] + _TOPIC_SHARE * scores.max(axis=0)

    def _pool(self, cosines: Vectors) -> Vectors:
        """Reduce a column for each anchor to a column for each theme."""
        return np.maximum.reduceat(cosines, self._starts, axis=1)


def _list_anchors(theme: Theme) -> list[str]:
    """Return the texts that stand for a theme: "Crashes and bugs" is also "crashes" and "bugs"."""
    texts = [theme.name, theme.description]
    parts = [part for text in texts for part in re.split(r"\b(?:and|or)\b|[&/,;]", text)]
    return list(
        dict.fromkeys(filter(None, (text.strip().lower() for text in [*texts, *parts, *theme.terms])))
    )
