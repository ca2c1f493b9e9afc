"""Emoji: each sequence is one word, which the encoder reads as its English name."""

from collections.abc import Iterator
from functools import cache, lru_cache

import regex
from emoji import EMOJI_DATA

MAX_REPEATS = 5
"""The copies of a repeated emoji that a word's form keeps: enough for a star rating."""

_MODIFIERS = r"\p{Emoji_Modifier}\ufe0e\ufe0f"
_TAGS = r"\U000e0020-\U000e007f"
# The grammar of Unicode Technical Standard 51, with bounded repetition. ©, ® and ™ are text.
_ELEMENT = rf"""(?: \p{{Regional_Indicator}}{{2}}
                  | [0-9\#*]\ufe0f?\u20e3
                  | (?![©®™])[\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}]
                    [{_MODIFIERS}{_TAGS}]{{0,8}} )"""
_REPEATED_EMOJI = regex.compile(
    rf"({_ELEMENT}(?:\u200d{_ELEMENT}){{0,4}})(?:[ ]?\1(?![{_MODIFIERS}{_TAGS}\u200d]))*+", regex.VERBOSE
)
_MODIFIER = regex.compile(f"[{_MODIFIERS}]")
_STARS = ("⭐", "🌟")
_PEOPLE = ("👨", "👩", "🧑")


def find_emoji(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield the form, start and end of each emoji sequence. Repeats of one sequence are a single item."""
    if not text.isascii():
        for match in _REPEATED_EMOJI.finditer(text):
            yield match[1] * min(match[0].count(match[1]), MAX_REPEATS), *match.span()


def is_emoji(form: str) -> bool:
    """Return whether a word's form is one emoji sequence, possibly repeated."""
    return not form.isascii() and _REPEATED_EMOJI.fullmatch(form) is not None


@lru_cache(maxsize=4096)
def get_emoji_name(form: str) -> str:
    """Return the lowercase name of a form for which `is_emoji` holds, without its skin tone."""
    sequence = next(_REPEATED_EMOJI.finditer(form))[1]
    base, names = _MODIFIER.sub("", sequence), _load_names()
    if base in _STARS and (star_count := form.count(base)) > 1:
        return f"{star_count} stars"
    name = names.get(base) or " ".join(names.get(part, part) for part in base.split("\u200d")) or form
    # A profession or a family is a noun without sentiment, and would form a compound with an adjacent aspect.
    return f"({name})" if base.startswith(_PEOPLE) else name


@cache
def _load_names() -> dict[str, str]:
    return {
        sequence.replace("\ufe0f", ""): entry["en"].strip(":").replace("_", " ").lower()
        for sequence, entry in EMOJI_DATA.items()
    }
