"""Identifies the language of a text, with a bias toward English."""

import unicodedata
from functools import cache

import regex
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from .normalization import normalize_text

ENGLISH = "en"

_MAX_CHARACTERS = 500
_MIN_ODDS = 60.0
"""How many times more probable than English another language must be. ``benchmarks/language.py`` tests it."""
_MIN_ENGLISH_PROPORTION = 0.1
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]+|\p{Han}")  # single letters are mostly "I", codes and emoticons
_NON_LATIN_WORD = regex.compile(r"\p{Han}|[^\P{L}\p{Latin}]\p{M}*[^\P{L}\p{Latin}]")
# Frequent in English reviews, and rare in other major languages.
_ENGLISH_WORDS = frozenset(
    """the and this that with you they their there it its not but very have been were would could
    should from what when which about after than too only really great good nice love awesome amazing
    easy works worst poor useless thanks doesn didn isn""".split()  # noqa: SIM905
)
# Languages with few online reviews, for which short English text or a related major language is mistaken.
_EXCLUDED_LANGUAGES = frozenset("an br eo fo fy gl ht la lb nn oc qu vo wa".split())  # noqa: SIM905


def identify_language(text: str) -> str | None:
    """Return the ISO 639-1 code of the language of the first 500 characters of ``text``.

    Returns:
        Another language's code only if the text is clearly in it, otherwise ``"en"``. None if the text is too
        short to tell: it has no word, or a single word in Latin script that is not a frequent English one.
    """
    sample = unicodedata.normalize("NFKC", normalize_text(text[:_MAX_CHARACTERS]).text).lower()
    words = _WORD.findall(sample)
    if sample.isascii() or not _NON_LATIN_WORD.search(sample):
        # Most reviews return here, without loading or running the classifier.
        if sum(map(_ENGLISH_WORDS.__contains__, words)) > _MIN_ENGLISH_PROPORTION * len(words):
            return ENGLISH
        if len(set(words)) < 2 or len(sample.split()) < 2:
            return None
    ranking = _load_identifier().rank(f" {' '.join(words)} ")
    language, probability = ranking[0]
    return language if probability > _MIN_ODDS * dict(ranking)[ENGLISH] else ENGLISH


@cache
def _load_identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(
        [code for code in identifier.labels if len(code) == 2 and code not in _EXCLUDED_LANGUAGES]
    )
    return identifier
