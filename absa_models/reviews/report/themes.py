"""Themes, and the lookup of the terms that they list."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass

from ...errors import InputError
from .normalization import Words, normalize_term, tokenize_term

_MAX_TERM_WORDS = 6  # a longer term matches only as a whole
_OVERALL_NAME = re.compile(
    r"(overall|general)( (experience|impression|opinion|satisfaction))?|.* (overall|in general|as a whole)",
    re.IGNORECASE,
)
_PREPOSITIONS = {"of", "in", "on", "at", "for", "with", "around", "from", "to"}
# These name a property of something else, so "sound quality" is about the sound.
_PROPERTY_NOUNS = {
    "life",
    "quality",
    "time",
    "level",
    "area",
    "part",
    "option",
    "options",
    "choice",
    "choices",
}


@dataclass(frozen=True)
class Theme:
    """A subject of reviews. A mention joins a theme by term, else by category, else by meaning.

    Attributes:
        name: What the report calls it.
        terms: Aspect terms. Each also stands for its plural, and for longer terms that contain it.
        headline: Whether it may appear among the top complaints and strengths.
        description: What it covers, in any words. It is compared by meaning, as the name is.
        categories: Categories of the model, such as ``"delivery"``, whose mentions belong to it.
        match_meaning: Whether it also takes mentions that are close in meaning to its name, description
            or terms.
    """

    name: str
    terms: tuple[str, ...] = ()
    headline: bool = True
    _: KW_ONLY
    description: str = ""
    categories: tuple[str, ...] = ()
    match_meaning: bool = True

    @property
    def is_overall(self) -> bool:
        """Whether its name means the product as a whole, as "Overall" and "Hotel overall" do."""
        return bool(_OVERALL_NAME.fullmatch(self.name))

    def list_terms(self) -> tuple[str, ...]:
        """Return ``terms``, or the name if the theme has no other way to match a mention."""
        return self.terms if self.terms or self.categories or self.match_meaning else (self.name,)


class TermIndex:
    """Finds the theme that lists a term.

    Raises:
        InputError: Two of ``themes`` list the same term.
    """

    def __init__(self, themes: Sequence[Theme]) -> None:
        self._owners: dict[str, int] = {}
        for index, theme in enumerate(themes):
            for term in theme.list_terms():
                key = normalize_term(tokenize_term(term))
                if key and (owner := self._owners.setdefault(key, index)) != index:
                    raise InputError(
                        f"The term {term!r} is in both {themes[owner].name!r} and {theme.name!r} "
                        "(a singular and its plural are one term). Keep it in one theme."
                    )

    def find_theme(self, words: Words) -> int | None:
        """Return the index of the theme that lists ``words`` or a part of them."""
        return self._owners.get(find_best_part(words, self._owners)) if self._owners else None


def iter_parts(words: Words) -> Iterator[str]:
    """Yield the keys of a term and of its parts, the most specific first.

    Longer parts come first, then the last word before any preposition: "dress colour" and
    "colour of the dress" are both about the colour.
    """
    yield normalize_term(words)
    if len(words) > _MAX_TERM_WORDS:
        return
    head_end = next((index for index, word in enumerate(words) if word in _PREPOSITIONS), len(words))
    for length in range(len(words) - 1, 0, -1):
        ends = sorted(
            range(length, len(words) + 1),
            key=lambda end: (end > head_end, words[end - 1] in _PROPERTY_NOUNS, -end),
        )
        yield from (normalize_term(words[end - length : end]) for end in ends)


def find_best_part(words: Words, known_keys: Container[str]) -> str:
    """Return the first key of `iter_parts` that is in ``known_keys``, or ``""``."""
    return next((key for key in iter_parts(words) if key in known_keys), "")
