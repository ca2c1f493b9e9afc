"""Locates targets in a text, and extracts the words around each that a model reads."""

import operator
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from .normalization import normalize_text
from .segmentation import SPACES, Token, Word, find_overlapping_words, find_sentences, normalize_run

Target = str | tuple[int, int]
"""A phrase to search for, or the character offsets (start, end) of one mention."""

MAX_TARGET_WORDS = 32
MAX_MENTIONS = 5000
"""Per text. Each mention is one encoder input, and all inputs of a text are in memory at once."""

_MAX_PHRASE_CHARACTERS = 1000
# Over the codes of `_classify_character`: a whole word, a run of spaces, or one other visible character.
_UNIT = re.compile(r"[LN](?:-*[LNM])*| (?:-* )*|[^-]")


class TargetError(ValueError):
    """A target is not in its text, or exceeds a limit."""


class TargetTypeError(TypeError):
    """A target, or the list of targets, has the wrong type."""


def find_targets(text: str, targets: Iterable[Target]) -> list[tuple[int, int]]:
    """Return the offsets of each mention of each target, in the order of ``targets``.

    Raises:
        TargetTypeError: ``targets`` is not an iterable of phrases and offset pairs.
        TargetError: A target is not in ``text``, or there are more than `MAX_MENTIONS` mentions.
    """
    if isinstance(targets, str | bytes) or not isinstance(targets, Iterable):
        raise TargetTypeError(
            f"targets must be a list, such as ['food', (6, 13)], not {type(targets).__name__}."
        )
    matcher = PhraseMatcher(text)
    spans: list[tuple[int, int]] = []
    for target in targets:
        spans += _find_phrase(matcher, target) if isinstance(target, str) else [_check_offsets(text, target)]
        if len(spans) > MAX_MENTIONS:
            raise TargetError(
                f"The targets have more than {MAX_MENTIONS:,} mentions in this text, which is the limit. "
                "Split the text, or pass fewer targets."
            )
    return spans


class PhraseMatcher:
    """Finds phrases as whole words in one text, which it indexes once.

    Letter case, whitespace, the encoding of accents, the style of quotes and HTML markup are ignored.
    """

    def __init__(self, text: str) -> None:
        self.text = text

    def find_spans(self, phrase: str) -> list[tuple[int, int]]:
        """Return the offsets of the non-overlapping occurrences of ``phrase``, in text order."""
        if len(phrase) > _MAX_PHRASE_CHARACTERS:
            return []
        # Normalization splits "fooBar", so only the original text matches the phrase "foobar".
        return self._normalized_index.find(normalize_text(phrase).text) or [
            span for span in self._original_index.find(phrase) if self._is_text(*span)
        ]

    @cached_property
    def _normalized_index(self) -> "_UnitIndex":
        normalized = normalize_text(self.text)
        units = _split_units(normalized.text)
        return _UnitIndex((form, *normalized.locate(start, end)) for form, start, end in units)

    @cached_property
    def _original_index(self) -> "_UnitIndex":
        return _UnitIndex(_split_units(self.text))

    def _is_text(self, start: int, end: int) -> bool:
        """Return whether a span of the original text starts outside its markup."""
        units = self._normalized_index.units
        index = bisect_right(units, start, key=operator.itemgetter(2))
        return index < len(units) and units[index][0] != " " and units[index][1] < end


class _UnitIndex:
    """An inverted index over the units of a text."""

    def __init__(self, units: Iterable[Token]) -> None:
        self.units = list(units)
        self.indices: dict[str, list[int]] = defaultdict(list)
        for index, (form, _, _) in enumerate(self.units):
            self.indices[form].append(index)

    def find(self, phrase: str) -> list[tuple[int, int]]:
        if not (forms := _split_phrase(phrase)):
            return []
        rarest = min(forms, key=lambda form: len(self.indices[form]))
        spans, min_start, shift = [], 0, forms.index(rarest)
        for start in (index - shift for index in self.indices[rarest]):
            candidate = self.units[start : start + len(forms)]
            if start >= min_start and [form for form, _, _ in candidate] == forms:
                spans.append((candidate[0][1], candidate[-1][2]))
                min_start = start + len(forms)
        return spans


def _split_phrase(phrase: str) -> list[str]:
    forms = [form for form, _, _ in _split_units(phrase)]
    visible = [index for index, form in enumerate(forms) if form != " "]
    return forms[visible[0] : visible[-1] + 1] if visible else []


def _split_units(text: str) -> Iterator[Token]:
    """Yield the units that a phrase must match whole, with case, accent encoding and quotes folded."""
    for match in _UNIT.finditer("".join(map(_classify_character, text))):
        start, end = match.span()
        unit = " " if match[0][0] == " " else text[start : min(end, start + _MAX_PHRASE_CHARACTERS)]
        yield unicodedata.normalize("NFD", normalize_run(unit, lowercase=False)[0].casefold()), start, end


@lru_cache(maxsize=10_000)
def _classify_character(character: str) -> str:
    """Return " " for a separator, "-" for an invisible character, or the Unicode major category."""
    category = unicodedata.category(character)
    return " " if re.match(f"[{SPACES}]", character) else "-" if category in ("Cf", "Cs") else category[0]


def _find_phrase(matcher: PhraseMatcher, phrase: str) -> list[tuple[int, int]]:
    if spans := matcher.find_spans(phrase):
        return spans
    if len(phrase) > _MAX_PHRASE_CHARACTERS or not _split_phrase(phrase):
        raise TargetError(
            f"The target {phrase[:40]!r} is empty or too long: "
            f"it must have 1 to {_MAX_PHRASE_CHARACTERS:,} characters."
        )
    raise TargetError(f"The target {phrase!r} is not in the text as whole words. Check its spelling.")


def _check_offsets(text: str, target: tuple[int, int]) -> tuple[int, int]:
    try:
        start, end = map(operator.index, () if isinstance(target, bytes) else target)
    except (TypeError, ValueError):
        raise TargetTypeError(
            f"A target is a string or a pair of offsets (start, end), not {target!r:.60}."
        ) from None
    if not 0 <= start < end <= len(text):
        raise TargetError(f"The target {(start, end)} is not a span of this text of {len(text)} characters.")
    return start, end


class TargetContextExtractor:
    """Finds the sentence around each target of one text."""

    def __init__(self, text: str, words: Sequence[Word], *, one_sentence: bool = False) -> None:
        self.text, self.words = text, words
        self.sentences = [range(len(words))] if one_sentence else list(find_sentences(text, words))

    def get_context_window(
        self, start: int, end: int, *, max_distance: int
    ) -> tuple[list[Word], list[Word], list[Word]]:
        """Return the words of a target's sentence before, in and after it, up to ``max_distance`` away.

        A word that the target only partly covers is split at the target's ends.

        Raises:
            TargetError: The span has no words, or more than `MAX_TARGET_WORDS`.
        """
        inside = find_overlapping_words(self.words, start, end)
        if not 0 < len(inside) <= MAX_TARGET_WORDS:
            raise TargetError(
                f"The target {self.text[start:end][:40]!r} at {(start, end)} has {len(inside)} words: "
                f"it must have 1 to {MAX_TARGET_WORDS} words."
            )
        first = max(self._find_sentence(inside[0]).start, inside.start - max_distance)
        last = min(self._find_sentence(inside[-1]).stop, inside.stop + max_distance)
        words = [part for word in self.words[first:last] for part in _split_word(word, start, end)]
        inside = find_overlapping_words(words, start, end)
        return words[: inside.start], words[inside.start : inside.stop], words[inside.stop :]

    def _find_sentence(self, word_index: int) -> range:
        return self.sentences[bisect_right(self.sentences, word_index, key=operator.attrgetter("stop"))]


def _split_word(word: Word, *offsets: int) -> list[Word]:
    form, start, end, separator = word
    for offset in offsets:
        if start < offset < end and len(form) == end - start:  # otherwise normalization moved its characters
            rest = Word(form[offset - start :], offset, end, "")
            return [Word(form[: offset - start], start, offset, separator), *_split_word(rest, *offsets)]
    return [word]
