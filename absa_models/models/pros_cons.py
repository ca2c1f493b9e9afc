"""Gives each bare item of a Pros or Cons list the polarity of its heading."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile
from operator import itemgetter
from typing import Any, NamedTuple

from .configuration_base import POLARITIES
from .normalization import LIST_ITEM_BREAK
from .segmentation import Word

MAX_ITEM_WORDS = 4

_HEADINGS = {
    **dict.fromkeys(["pros", "pro", "positives", "advantages", "likes", "liked"], "positive"),
    **dict.fromkeys(["cons", "con", "negatives", "disadvantages", "dislikes", "disliked"], "negative"),
}
_HEADING_MARK = re.compile(r"[-:\u2013\u2014]+")
_ITEM_SEPARATORS = frozenset({",", ";", "and", "&"})
_ARTICLES = frozenset({"a", "an", "the", "its"})
# These words make a phrase a clause, a remark or a statement that the list is empty.
_NON_ITEM_WORDS = frozenset(
    """i it we you they he she me this that there is are was were am be has have had do does did can ca could
    will would 'm 're 've but though although however otherwise except if when so yet etc
    no not n't none nothing nil nada nope na n/a zero zilch any never many all everything few
    see above below overall thanks thank really actually honestly well yes maybe also too""".split()  # noqa: SIM905
)


class ListItem(NamedTuple):
    """A short phrase under a heading.

    Attributes:
        words: Its words, without a bullet or an article.
        polarity: The heading's polarity.
        is_marked: Whether a bullet, or sharing the heading's line, shows that it belongs to the list.
    """

    words: Sequence[Word]
    polarity: str
    is_marked: bool


def apply_heading_polarity(
    text: str, words: Sequence[Word], mentions: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Return ``mentions`` with each bare list item as an aspect that has its heading's polarity.

    An item in which the model found a non-neutral opinion about an aspect is not bare, and is left unchanged.

    Args:
        text: The original text.
        words: All its words.
        mentions: Its decoded aspects and implicit mentions, in text order and without overlaps.
    """
    results = list(mentions)
    for item in find_list_items(words):
        start, end = item.words[0].start, item.words[-1].end
        overlap = slice(
            bisect_right(results, start, key=itemgetter("end")),
            bisect_left(results, end, key=itemgetter("start")),
        )
        if any(_states_opinion(mention, item) for mention in results[overlap]):
            continue
        aspects = [mention for mention in results[overlap] if not mention["is_implicit"]]
        category = next((mention["category"] for mention in results[overlap]), None)
        item_aspect = {"term": text[start:end], "start": start, "end": end, "category": category}
        prediction = {
            "polarity": item.polarity,
            "confidence": 1.0,
            "scores": {polarity: float(polarity == item.polarity) for polarity in POLARITIES},
            "opinions": [],
            "is_implicit": False,
            "is_request": False,
        }
        results[overlap] = [aspect | prediction for aspect in aspects or [item_aspect]]
    return results


def _states_opinion(mention: dict[str, Any], item: ListItem) -> bool:
    if mention["polarity"] == "neutral":
        return False
    if mention["is_implicit"]:
        # Without a bullet, "Highly recommended" after the last item may be outside the list.
        return mention["polarity"] == item.polarity or not (item.is_marked or len(item.words) == 1)
    return any(
        item.words[0].start <= opinion["start"] < item.words[-1].end and opinion["term"] != mention["term"]
        for opinion in mention["opinions"]
    )


def find_list_items(words: Sequence[Word]) -> Iterator[ListItem]:
    """Yield the short, verbless items under each heading such as "Pros:" or "Cons", in text order."""
    headings = [
        index
        for index, word in enumerate(words)
        if word.form.lower() in _HEADINGS and _is_heading(words, index)
    ]
    for index, stop in pairwise([*headings, len(words)]):
        polarity = _HEADINGS[words[index].form.lower()]
        heading_line, *lines = _split_lines(words[index:stop])
        inline = _strip_bullet(heading_line[1:])
        yield from (ListItem(item, polarity, True) for item in _split_items(inline))
        for line in _take_list_lines(lines, requires_bullets=bool(inline)):
            items = _split_items(_strip_bullet(line))
            yield from (ListItem(item, polarity, _has_bullet(line)) for item in items)


def _is_heading(words: Sequence[Word], index: int) -> bool:
    if index + 1 == len(words):
        return False
    previous, following = words[max(index - 1, 0)], words[index + 1]
    # Neither "MacBook Pro: ..." nor "Pros/Cons: ..." is a heading.
    starts_sentence = (
        index == 0
        or words[index].line_break_count > 0
        or previous.form.lower() == "the"
        or (not previous.has_content and previous.form not in ("/", "&"))
    )
    is_hyphenated = following.form == "-" and index + 2 < len(words) and not words[index + 2].separator
    has_mark = _HEADING_MARK.fullmatch(following.form) and (following.separator or not is_hyphenated)
    return starts_sentence and bool(has_mark or following.line_break_count)


def _split_lines(words: Sequence[Word]) -> list[Sequence[Word]]:
    starts = [index for index, word in enumerate(words) if index == 0 or word.line_break_count]
    return [words[start:stop] for start, stop in pairwise([*starts, len(words)])]


def _take_list_lines(lines: Sequence[Sequence[Word]], *, requires_bullets: bool) -> Iterator[Sequence[Word]]:
    """Yield lines until the layout changes: the bullets end, or a blank line or another heading follows."""
    allows_blank_line = True
    for line in lines:
        follows_blank_line = line[0].line_break_count > 1
        if _has_bullet(line):
            requires_bullets = True
        elif requires_bullets or (follows_blank_line and not allows_blank_line):
            return
        if any(word.form == ":" for word in line[: MAX_ITEM_WORDS + 1]) and (
            line[-1].form == ":" or not _has_bullet(line)
        ):
            return
        allows_blank_line = follows_blank_line
        yield line


def _has_bullet(line: Sequence[Word]) -> bool:
    return LIST_ITEM_BREAK in line[0].separator or len(_strip_bullet(line)) < len(line)


def _strip_bullet(line: Sequence[Word]) -> Sequence[Word]:
    """Remove leading symbols, and a number such as "1." or "(1)"."""
    for index, word in enumerate(line):
        is_number = word.form.isdecimal() and index + 1 < len(line) and line[index + 1].form in (".", ")")
        if any(map(str.isalnum, word.form)) and not is_number:
            return line[index:]
    return []


def _split_items(line: Sequence[Word]) -> list[Sequence[Word]]:
    """Return the leading bare items of the first sentence of ``line``."""
    sentence = takewhile(lambda word: word.form.strip(".!\u2026"), line)
    groups = groupby(sentence, key=lambda word: word.form.lower() in _ITEM_SEPARATORS)
    phrases = [list(words) for is_separator, words in groups if not is_separator]
    phrases = [phrase[1:] if phrase[0].form.lower() in _ARTICLES else phrase for phrase in phrases]
    items: list[Sequence[Word]] = list(takewhile(_is_bare, phrases))
    # One short phrase before a clause is part of that clause: "Sadly, the fan is loud".
    return items if len(items) == len(phrases) or len(items) > 1 else []


def _is_bare(phrase: Sequence[Word]) -> bool:
    forms = [word.form.lower() for word in phrase]
    return (
        0 < len(phrase) <= MAX_ITEM_WORDS
        and _NON_ITEM_WORDS.isdisjoint([*forms, "".join(forms)])
        and any(map(str.isalpha, "".join(forms)))
        and all(any(map(str.isalnum, form)) or form in ("-", "/") for form in forms)
        and phrase[-1].has_content
    )
