"""Assigning mentions to themes: by listed term, by listed category, then by meaning."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

from .meaning import MeaningScorer
from .mentions import Subject, parse_mentions, translate_record_errors
from .normalization import normalize_term, tokenize_term
from .themes import TermIndex, Theme
from .themes_file import ThemesSource, load_themes

_SUBJECT_BATCH_SIZE = 4096
_RECORD_BATCH_SIZE = 64


def assign_themes(records: Iterable[Mapping[str, Any]], themes: ThemesSource) -> list[dict[str, Any]]:
    """Return copies of records in which each item of ``aspects`` and ``implicit`` has a ``theme``.

    The value is a theme's name, or None. It does not depend on the other records.

    Args:
        records: Records from `analyze_reviews` or `read_results`.
        themes: Names, `Theme` objects, names mapped to terms or to a description, or a themes file's path.

    Raises:
        ValueError: ``themes`` or a record is invalid.
        OSError: The themes file or the encoder cannot be read.
    """
    return list(iter_records_with_themes(records, themes))


def iter_records_with_themes(
    records: Iterable[Mapping[str, Any]], themes: ThemesSource
) -> Iterator[dict[str, Any]]:
    """Stream the result of `assign_themes`. ``themes`` is validated before any record is read."""
    matcher = ThemeMatcher(load_themes(themes))
    batches = batched(enumerate(records, 1), _RECORD_BATCH_SIZE)
    return (record for batch in batches for record in _assign_batch(batch, matcher))


class ThemeMatcher:
    """Finds the themes of mentions. It loads the encoder only if a theme matches by meaning.

    Raises:
        InputError: Two of ``themes`` list the same term.
    """

    def __init__(self, themes: Sequence[Theme]) -> None:
        self.themes = themes
        self._terms = TermIndex(themes)
        self._categories = {name: index for index, theme in enumerate(themes) for name in theme.categories}
        self._semantic_indices = [index for index, theme in enumerate(themes) if theme.match_meaning]
        self._names = {
            normalize_term(words): index
            for index in self._semantic_indices
            if (words := tokenize_term(themes[index].name))
        }
        self._scorer = None
        if self._semantic_indices:
            self._scorer = MeaningScorer([themes[index] for index in self._semantic_indices])

    def match_subjects(self, subjects: Iterable[Subject]) -> dict[Subject, int | None]:
        """Return the index in ``themes`` for each distinct subject, or None if no theme fits."""
        owners = {subject: self._find_listed_theme(subject) for subject in dict.fromkeys(subjects)}
        if self._scorer:
            unlisted = [subject for subject, owner in owners.items() if owner is None]
            for batch in batched(unlisted, _SUBJECT_BATCH_SIZE):
                for subject, best in zip(batch, self._scorer.find_closest_themes(batch), strict=True):
                    fallback = self._names.get(normalize_term(subject.words))
                    owners[subject] = fallback if best is None else self._semantic_indices[best]
        return owners

    def _find_listed_theme(self, subject: Subject) -> int | None:
        if (owner := self._terms.find_theme(subject.words)) is not None:
            return owner
        # In format version 1, a term names an aspect: "light" must not take "the laptop is light".
        owner = self._terms.find_theme(tuple(subject.phrase.split()))
        if owner is not None and (not subject.words or self.themes[owner].match_meaning):
            return owner
        if subject.category in self._categories:
            return self._names.get(normalize_term(subject.words), self._categories[subject.category])
        return None


def _assign_batch(
    batch: Sequence[tuple[int, Mapping[str, Any]]], matcher: ThemeMatcher
) -> list[dict[str, Any]]:
    copies, pending = [], []
    for number, record in batch:
        with translate_record_errors(number):
            lists = {
                key: [dict(item) for item in record[key]] for key in ("aspects", "implicit") if key in record
            }
            copies.append({**record, **lists})
            for item in (item for items in lists.values() for item in items):
                # An aspect has one theme. Its opinions with the aspect's own polarity decide first.
                mentions = sorted(
                    parse_mentions(record, item), key=lambda each: each.polarity != item["polarity"]
                )
                pending.append((item, [mention.subject for mention in mentions]))
    owners = matcher.match_subjects(subject for _, subjects in pending for subject in subjects)
    for item, subjects in pending:
        indices = (owners[subject] for subject in subjects)
        item["theme"] = next((matcher.themes[index].name for index in indices if index is not None), None)
    return copies
