"""Column names, and the choice of the columns that hold reviews."""

import re
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from ...errors import InputError

_REVIEW_NOUN = "reviews?|comments?|feedback|remarks?|opinions?|verbatims?"
_USUAL_NAME = re.compile(
    rf"(customer|user|guest|full)?({_REVIEW_NOUN}|text|body|content|sentence|message)(text|body|content)?"
)
_PROMPT = re.compile(
    rf"\?|:\s*$|\b({_REVIEW_NOUN}|suggestions?|reasons?)\b"
    r"|^\W*(q?\d+\W+)?(what|how|why|which|tell|describe|please|any|anything|your|rate|share|if)\b",
    re.IGNORECASE,
)
# Columns that describe the reviewer or the product, or that hold the seller's reply.
_METADATA_NAME = re.compile(
    r"\b(product|item|sku|name|author|address|location|url|link|id|date|reply|category|brand)s?\b"
)
# Words that reviews have and that the names of products, people and places rarely have.
_SENTENCE_WORD = re.compile(
    r"\b(is|was|are|were|be|been|has|have|had|it|this|we|they|not|no|but|very|too|really|never|would|please"
    r"|good|great|bad|nice|poor|love|loved|excellent|terrible|awful|amazing|slow|rude|friendly)\b"
    r"|n['’]t\b|^the\b|^i\b|\w\W+\w{3,}[.!?]+\W*$|[。！]",
    re.IGNORECASE,
)


def is_same_name(first: str, second: str) -> bool:
    """Return whether two names are equal apart from letter case and spacing."""
    return first.casefold().split() == second.casefold().split()


def is_text_column_name(name: str, requested: Sequence[str] = ()) -> bool:
    """Return whether ``name`` is a usual name for a column of reviews, or is one of ``requested``."""
    return bool(_USUAL_NAME.fullmatch(re.sub(r"[\s_.-]", "", name[:100].casefold()))) or any(
        is_same_name(name, other) for other in requested
    )


def is_prompt(text: str) -> bool:
    """Return whether ``text`` reads like a survey question, which may be a column name."""
    return bool(_PROMPT.search(text[:1000])) and not text.rstrip().endswith("!")


def is_sentence(text: str) -> bool:
    """Return whether ``text`` reads like a statement, as opposed to a name or a label."""
    return bool(_SENTENCE_WORD.search(text if len(text) < 200 else f"{text[:100]} {text[-100:]}"))


def make_names_unique(names: Iterable[Any]) -> list[str]:
    """Return column names without surrounding spaces, with the position in blank and repeated ones."""
    unique_names: dict[str, None] = {}
    for position, original in enumerate(names, 1):
        name = str(original).strip() or f"column {position}"
        while name in unique_names:
            name = f"{name} ({position})"
        unique_names[name] = None
    return list(unique_names)


def find_text_candidates(columns: Sequence[str], sample: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the columns that may hold the reviews. A single candidate is the obvious choice."""
    named, named_phrases, prose = [], [], []
    for name in columns:
        cells = [cell for row in sample if (cell := row.get(name)) not in (None, "")]
        texts = [cell for cell in cells if isinstance(cell, str)]
        word_count = fmean([_count_words(text) for text in texts] or [0])
        if is_text_column_name(name):
            if word_count or not cells:
                named.append(name)
            if word_count > 1:
                named_phrases.append(name)
        elif _is_metadata_name(name):
            continue
        elif len(columns) == 1 and (word_count or not cells):
            return [name]
        elif word_count > 2 and fmean(map(is_sentence, texts)) >= 0.3:
            prose.append(name)
    return named_phrases or [name for name in columns if name in named + prose]


def _count_words(text: str) -> int:
    return sum(any(map(str.isalpha, word)) for word in text[:200].split())


def _is_metadata_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).casefold()
    return bool(_METADATA_NAME.search(words)) and not is_prompt(words)


def choose_text_columns(
    columns: Sequence[str], candidates: Sequence[str], requested: Sequence[str]
) -> list[str]:
    """Return the table's spelling of the ``requested`` columns, or else the only candidate.

    Raises:
        InputError: A requested column does not exist, or none is requested and none is obvious.
    """
    if not requested and len(candidates) != 1:
        problem = "Several columns could hold the reviews." if candidates else "No column holds reviews."
        raise InputError(problem, parameter="text_column", candidates=candidates or columns[:40])
    chosen = []
    for name in requested or candidates:
        matches = [name] if name in columns else [column for column in columns if is_same_name(column, name)]
        if len(matches) != 1:
            problem = f"Several columns are named {name!r}." if matches else f"There is no column {name!r}."
            raise InputError(problem, parameter="text_column", candidates=matches or columns[:40])
        chosen += matches
    return list(dict.fromkeys(chosen))


def quote_names(names: Sequence[str]) -> str:
    """Return up to 40 names for a message, quoted so that control characters are visible."""
    return ", ".join(repr(name[:80]) for name in names[:40]) + (", ..." if len(names) > 40 else "")
