"""Removes HTML markup and separates joined titles, with a map back to the original offsets."""

import html
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from html.entities import html5
from html.parser import HTMLParser
from typing import NamedTuple

import regex

LIST_ITEM_BREAK = "\u2029"
"""Replaces ``<li>``: a line break that starts a list item, and never continues a sentence."""

_ENTITY = re.compile(
    # Exports often escape the common entities twice.
    r"&(?:amp;(?=#|(?:amp|apos|gt|lt|nbsp|quot);))?(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|\w{2,32};|nbsp)"
)
# Candidates only. No alternative scans past the next "<", so matching takes linear time.
_MARKUP = re.compile(
    r"""<(?:!--[^<]*?--|!doctype\s[^<>]*+|(script|style)\b[^<>]*+>[^<]*+</\1)>
      | (?P<tag></?[a-z](?:="[^"<]*+"|[^<>]){0,2000}+>)""",
    re.IGNORECASE | re.VERBOSE,
)
_TAG_REPLACEMENTS = {
    name: replacement
    for replacement, names in {
        "\n": "br",
        LIST_ITEM_BREAK: "li",
        "\n\n": "article aside blockquote body center dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 "
        "h6 head header hr html main nav ol p pre section table tbody td tfoot th thead title tr ul",
        " ": "iframe img input link meta source video",
        "": "a abbr b big cite code del em font i ins mark o:p q s small span strike strong sub sup tt u wbr",
    }.items()
    for name in names.split()
}
_BRAND_PREFIXES = "air|blue|easy|jet|linked|mac|micro|mini|net|pay|play|trip|wal|whats|you"
_JOINED_TITLE = regex.compile(
    rf"""(?=\p{{Lu}}) (?:
        (?<=\p{{L}}{{2}}) (?=(?:The|This|These|They|There|We|Our|Very)\b)    # CoffeeThe
      | (?<=\p{{Ll}}{{3}}) (?=I(?![\w.]))                                    # CoffeeI
      | (?<=(?<![\w/\#@=])(?!(?:{_BRAND_PREFIXES})\p{{Lu}})\p{{Ll}}{{3,20}})
        (?=\p{{Lu}}\p{{Ll}})                                                 # coffeeNice, but not easyJet
      | (?<=\w,?[ ]?) (?=(?:Pros|Cons|PROS|CONS):)                           # price Cons:
    )""",
    regex.VERBOSE,
)
_JOINED_TITLE_HINT = regex.compile(r"\p{Lu}(?<=\p{L}{3})|:(?<=[sS]:)")  # much cheaper to search for
_FUNCTION_WORD_BEFORE = regex.compile(r"(?i)(?<=\b(?:the|and|or|with|from|for|my|some|few|no)[ ]?)")


class NormalizedText(NamedTuple):
    """A rewritten text. Its character ``i`` comes from ``starts[i]`` to ``ends[i]`` of the original."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """Return the original offsets of the non-empty span ``text[start:end]``."""
        return self.starts[start], self.ends[end - 1]


def normalize_text(text: str) -> NormalizedText:
    """Decode HTML entities, replace HTML tags, and insert a line break where a title is joined to the body.

    Angle brackets that are no known HTML tag, as in ``<3`` or ``a < b``, stay text.
    """
    normalized = NormalizedText(text, range(len(text)), range(1, len(text) + 1))
    if "&" in text:
        normalized = _substitute(normalized, _ENTITY, _decode_entity)
    if "<" in normalized.text:
        normalized = _substitute(normalized, _MARKUP, lambda m: _replace_tag(m["tag"]) if m["tag"] else "")
    if _JOINED_TITLE_HINT.search(normalized.text):
        normalized = _substitute(normalized, _JOINED_TITLE, _separate_title)
    return normalized


def _substitute(
    source: NormalizedText, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]
) -> NormalizedText:
    """Apply ``pattern.sub(replace, ...)`` and update the offsets."""
    parts: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    position = 0
    for match in pattern.finditer(source.text):
        if (replacement := replace(match)) != match[0]:
            kept, (start, end) = slice(position, match.start()), source.locate(*match.span())
            parts += source.text[kept], replacement
            starts += [*source.starts[kept], *[start] * len(replacement)]
            ends += [*source.ends[kept], *[end] * len(replacement)]
            position = match.end()
    if not parts:
        return source
    text = "".join(parts) + source.text[position:]
    return NormalizedText(text, [*starts, *source.starts[position:]], [*ends, *source.ends[position:]])


def _decode_entity(match: re.Match[str]) -> str:
    # html.unescape also decodes a prefix of an unknown name: "&notes;" would become "¬es;".
    decoded = html.unescape(f"&{match[1]}") if match[1][0] == "#" else html5.get(match[1], match[0])
    return decoded if len(decoded) <= 1 else match[0]  # two characters would share one original span


def _separate_title(match: re.Match[str]) -> str:
    """Return a line break, or a space if only that is missing, as in "theWaiter"."""
    return " " if _FUNCTION_WORD_BEFORE.match(match.string, match.start()) else "\n"


@lru_cache(maxsize=1024)
def _replace_tag(candidate: str) -> str:
    parser = _TagParser(candidate)
    parser.feed(candidate)
    return parser.replacement


class _TagParser(HTMLParser):
    """Finds the plain text for one candidate tag, which is the candidate itself unless it is HTML."""

    def __init__(self, candidate: str) -> None:
        super().__init__()
        self.replacement = candidate

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if not attrs or any(value is not None for _, value in attrs):  # "x<a and b>y" is no tag
            self.replacement = _TAG_REPLACEMENTS.get(tag, self.replacement)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self.handle_starttag("br" if tag == "li" else tag, [])
