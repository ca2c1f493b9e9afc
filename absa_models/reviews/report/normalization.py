"""English spelling rules: which spellings are one term, and which words of a phrase carry its meaning."""

import html
import re
import unicodedata
from functools import lru_cache

Words = tuple[str, ...]

_WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
_FILLER = re.compile(r"an?|the|this|that|these|those|my|our|your|his|her|its|their|it|they|them|ones?|i|\d+")
_DEGREE = (
    r"(?:very|so+|really|too|super|quite|pretty|extremely|absolutely|incredibly|just|way|much|as|that"
    r"|at all|a bit|a little|a tad|slightly|somewhat|rather|kind of)"
)
_LEADING_DEGREE = re.compile(rf"(?:{_DEGREE} )+(?!(?:and|but|or)\b|much$)")
_NEGATION = r"(?:not|never|cannot|\w+n't|(?:do|does|did|is|was)nt)"
_NEGATED = re.compile(rf"\b{_NEGATION} (?:{_DEGREE} )*$")
_LEADING_NEGATION = re.compile(rf"(?:(?:do|does|did|is|was) )?(?:{_NEGATION}|n't) ")
_DEMONSTRATIVE = re.compile(r"\b(?:this|these) $")
_FUNCTION_WORD = re.compile(
    rf"{_FILLER.pattern}|{_DEGREE}|and|or|but|of|in|on|at|to|for|with|from|by|about|than|if|when|so|also|even"
    r"|still|we|you|me|us|is|are|was|were|be|been|being|am|do|does|did|has|have|had|will|would|can|could"
    r"|there|some|any|bit|little|please|\w+'(?:m|ve|d|ll|re)"
)
_NEGATION_WORD = re.compile(rf"{_NEGATION}|no|cant|wont|unable")
_REQUEST_OPENING = re.compile(
    rf"(?:(?:{_FUNCTION_WORD.pattern}|add(?:ed|ing)?|fix(?:ed)?|help|hope|wish|needs?|wants?|should|love|like|nice|great|good|better"
    r"|cool|awesome|see|pls|plz|only|maybe|appreciate)(?: |$))+"
)
_HTML_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_CACHE_SIZE = 2**16


def _fold_case(text: str) -> str:
    text = html.unescape(_HTML_TAG.sub(" ", text))  # a span keeps the markup that it crosses
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


@lru_cache(_CACHE_SIZE)
def tokenize_term(term: str) -> Words:
    """Return a term's words in lower case, without the articles, pronouns and numbers that lead it."""
    words = _WORD.findall(re.sub(r"'s\b", "", _fold_case(term)))
    start = next((index for index, word in enumerate(words) if not _FILLER.fullmatch(word)), len(words))
    return tuple(words[start:])


@lru_cache(_CACHE_SIZE)
def normalize_term(words: Words) -> str:
    """Return the key that a term's singular and plural share, however they are spaced or hyphenated.

    Stored themes files depend on these rules. A full stemmer would also join "leggings" with "legs", and
    "dressing" with "dress".
    """
    key = "".join(words).replace("-", "")
    key = re.sub(r"(?<=[a-z]{3})our(?=s?$)", "or", key)  # colour
    key = re.sub(r"(?<=..)ies?$", "y", key)  # batteries, hoodie
    key = re.sub(r"(?<=[lr])ves?$|(?<=kni)(?:fe|ves)$", "f", key)  # scarves, knives
    key = re.sub(r"(?:(?<=..[sxzo])|(?<=[cs]h))es?$", "", key)  # dresses, blouse
    return re.sub(r"(?<=.[^s])s$", "", key)


def _get_left_context(text: str, start: int) -> str:
    return _fold_case(text[max(start - 40, 0) : start])


def has_demonstrative(text: str, start: int, term: str) -> bool:
    """Return whether a term follows "this" or "these", as the name of the product itself often does."""
    return bool(_DEMONSTRATIVE.search(_get_left_context(text, start))) or _fold_case(term).startswith(
        ("this ", "these ")
    )


def normalize_opinion(text: str, start: int, end: int) -> str:
    """Return an opinion as it is counted: "so soft" is "soft", and "isn't very soft" is "not soft"."""
    phrase = " ".join(_WORD.findall(_fold_case(text[start:end])))
    negation = _LEADING_NEGATION.match(phrase)
    phrase = phrase[negation.end() :] if negation else phrase
    if degree := _LEADING_DEGREE.match(phrase):
        phrase = phrase[degree.end() :]
    return (
        f"not {phrase}"
        if phrase and (negation or _NEGATED.search(_get_left_context(text, start)))
        else phrase
    )


def strip_request_opening(phrase: str) -> str:
    """Return what a lower-case request asks for: "wish it had a timer" is "timer", and "please fix" is ""."""
    opening = _REQUEST_OPENING.match(phrase)
    return phrase[opening.end() :] if opening else phrase


@lru_cache(_CACHE_SIZE)
def extract_content_words(phrase: str) -> Words:
    """Return a lower-case phrase's words without its function words, and with each negation as "not"."""
    words = (word for word in _WORD.findall(phrase) if not _FUNCTION_WORD.fullmatch(word))
    return tuple("not" if _NEGATION_WORD.fullmatch(word) else word for word in words)


@lru_cache(_CACHE_SIZE)
def stem_word(word: str) -> str:
    """Return the key that the inflections of a verb share, such as "crashes", "crashed" and "crashing"."""
    stem = re.sub(r"(?<=...)(?:ing|ed|e)$", "", normalize_term((word,)))
    return re.sub(r"(.)\1$", r"\1", stem)
