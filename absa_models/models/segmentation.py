"""Splits text into words and sentences, with offsets into the original text."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from .emojis import find_emoji, get_emoji_name, is_emoji
from .normalization import LIST_ITEM_BREAK, normalize_text

SPACES = r"\s\x00-\x1f\x7f-\x9f\u200b\ufeff"
"""The characters that separate words, as the inside of a character class."""
_ACCENTS = r"\u0300-\u036f"
# spaCy's tokenizer is quadratic in the length of an unbroken run, so runs are cut at 64 characters or before.
_RUN = re.compile(
    rf"""(?<=\w)[^\w{_ACCENTS}{SPACES}]          # the punctuation at a cut
      | [^{SPACES}]{{1,64}}(?![\w{_ACCENTS}])    # a whole run, or a long one up to punctuation
      | [^{SPACES}]{{1,64}}(?![{_ACCENTS}])      # letters without a break
      | [^{SPACES}]{{64}}                        # accents without a break
    """,
    re.VERBOSE,
)
# Word boundaries that spaCy misses.
_BOUNDARY = re.compile(
    r"""(?<=\w)(?=[(\[])                                           # screen(13
      | (?<=[;!?)\]])(?=\w)                                        # slow;it
      | (?<=[^\W\d]{2}\.)(?=[^\W\d])(?!(?:com|net|org|co|io)\b)    # good.the, but not shop.com
      | (?<=^\.)(?=[^\W\d])(?!(?:com|net|pdf|exe|docx?|jpg)\b)     # good .the, but not a .pdf
      | (?<=^[a-z])(?=\.$)                                         # size m.
      | (?<=^[-+~\u2022])(?=[^\W\d])                               # -bullet
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ASCII_QUOTES = str.maketrans("\u2018\u2019\u00b4`\u201c\u201d", "''''\"\"")
_TERMINATOR = re.compile(r"[.!?\u3002]*[!?\u3002][.!?]*|\.")
_ABBREVIATIONS = frozenset({"approx", "dr", "mr", "mrs", "mt", "prof", "st", "vs"})
_CLOSING_PUNCTUATION = re.compile(r"[.!?)\]\"']+")
# A line that ends with one of the first set, or precedes one of the second, is an incomplete sentence.
_CONTINUED_AFTER = frozenset(
    """, & a an the my our your their its and or but because than of with from into to for at as
    is are was were has have had would could very i we they""".split()  # noqa: SIM905
)
_CONTINUED_BY = frozenset(["and", "or", "because", "than", "of", "with", "which", "is", "are", "was", "were"])
_MIN_WRAP_WIDTH = 60
_MIN_WRAP_WIDTH_IN_PROSE = 25
"""Applies in a sentence that starts with a capital and ends with a terminator."""

type Token = tuple[str, int, int]
"""A word's form, start and end."""


class Word(NamedTuple):
    """A graph node.

    Attributes:
        form: The normalized spelling.
        start: The offset of its first character in the original text.
        end: The offset after its last character.
        separator: The whitespace between the previous word and this one, in the normalized text.
    """

    form: str
    start: int
    end: int
    separator: str = " "

    @property
    def has_content(self) -> bool:
        """Whether the word contains a letter or a digit, or is an emoji."""
        return any(map(str.isalnum, self.form)) or is_emoji(self.form)

    @property
    def line_break_count(self) -> int:
        """The number of line breaks before the word."""
        return len(f".{self.separator}.".splitlines()) - 1


def normalize_run(run: str, *, lowercase: bool) -> tuple[str, Sequence[int]]:
    """Compose accents, straighten quotes and drop invisible characters in a run without whitespace.

    Returns:
        The normalized run, and for each of its characters (and its end) an offset into ``run``.
    """
    if run.isascii():
        return (run.lower() if lowercase else run).translate(_ASCII_QUOTES), range(len(run) + 1)
    starts = [i for i, character in enumerate(run) if i == 0 or unicodedata.category(character)[0] != "M"]
    normalized = ""
    offsets: list[int] = []
    for start, end in pairwise([*starts, len(run)]):
        if unicodedata.category(run[start]) not in ("Cf", "Cs"):
            letter = unicodedata.normalize("NFC", run[start:end]).translate(_ASCII_QUOTES)
            normalized += letter.lower() if lowercase else letter
            offsets += [start] * (len(normalized) - len(offsets))
    return normalized, [*offsets, len(run)]


def split_run(run: str, tokenize: Callable[[str], Iterable[str]], *, lowercase: bool) -> list[Token]:
    """Split a run of characters without whitespace into words. ``tokenize`` must keep every character."""
    normalized, offsets = normalize_run(run, lowercase=lowercase)
    tokens: list[Token] = []
    form, position = "", 0
    for token in (token for part in _BOUNDARY.split(normalized) for token in tokenize(part)):
        form, position = form + token, position + len(token)
        if offsets[position] > offsets[position - 1]:  # never cut between a letter and its marks
            tokens.append((form, offsets[position - len(form)], offsets[position]))
            form = ""
    return tokens


def find_words(text: str, split: Callable[[str], Sequence[Token]]) -> list[Word]:
    """Return the words of ``text``, without markup. ``split`` tokenizes one run without whitespace."""
    normalized, starts, ends = normalize_text(text)
    words, previous_end = [], 0
    for form, start, end in _find_tokens(normalized, split):
        words.append(Word(form, starts[start], ends[end - 1], normalized[previous_end:start]))
        previous_end = end
    return words


def _find_tokens(text: str, split: Callable[[str], Sequence[Token]]) -> Iterator[Token]:
    position = 0
    for emoji, emoji_start, emoji_end in [*find_emoji(text), ("", len(text), len(text))]:
        for run in _RUN.finditer(text[position:emoji_start]):
            offset = position + run.start()
            for form, start, end in split(run[0]):
                yield form, offset + start, offset + end
        if emoji:
            yield emoji, emoji_start, emoji_end
        position = emoji_end


def find_sentences(text: str, words: Sequence[Word]) -> Iterator[range]:
    """Group the words of ``text`` into sentences, as ranges of word indices.

    A sentence ends at its closing punctuation and at a line break, unless the lines are wrapped prose.
    """
    first, is_terminated = 0, False
    lowercase_lines: list[int] = []
    for index, (previous, word) in enumerate(pairwise(words), start=1):
        if _TERMINATOR.fullmatch(previous.form):
            is_terminated |= words[max(index - 2, 0)].form.lower() not in _ABBREVIATIONS
        line_break_count = 0 if word.separator == " " else word.line_break_count
        may_continue = line_break_count == 1 and LIST_ITEM_BREAK not in word.separator
        if (is_terminated and not _is_trailing(word)) or (
            line_break_count and not (may_continue and text[word.start].islower())
        ):
            yield from _split_lines(text, words, range(first, index), lowercase_lines)
            first, is_terminated, lowercase_lines = index, False, []
        elif line_break_count:
            lowercase_lines.append(index)
    if words:
        yield from _split_lines(text, words, range(first, len(words)), lowercase_lines)


def _is_trailing(word: Word) -> bool:
    """Return whether a word after a terminator still belongs to the terminated sentence."""
    is_closing = not word.separator and _CLOSING_PUNCTUATION.fullmatch(word.form)
    return bool(is_closing or _TERMINATOR.fullmatch(word.form) or is_emoji(word.form))


def _split_lines(
    text: str, words: Sequence[Word], sentence: range, line_starts: list[int]
) -> Iterator[range]:
    """Split ``sentence`` at those ``line_starts`` that do not continue a wrapped line."""
    first = sentence.start
    is_prose = text[words[first].start].isupper() and _CLOSING_PUNCTUATION.fullmatch(words[sentence[-1]].form)
    min_width = _MIN_WRAP_WIDTH_IN_PROSE if is_prose else _MIN_WRAP_WIDTH
    for index in line_starts:
        if not (
            words[index - 1].form.lower() in _CONTINUED_AFTER
            or words[index].form in _CONTINUED_BY
            or _follows_wide_line(words, index, min_width)
        ):
            yield range(first, index)
            first = index
    yield range(first, sentence.stop)


def _follows_wide_line(words: Sequence[Word], index: int, min_width: int) -> bool:
    width = 0
    for word in (words[previous] for previous in reversed(range(index))):
        width += len(word.form)
        if width >= min_width or word.line_break_count:
            break
        width += bool(word.separator)
    return width >= min_width


def find_overlapping_words(words: Sequence[Word], start: int, end: int) -> range:
    """Return the indices of the words that overlap the characters from ``start`` to ``end``."""
    return range(
        bisect_right(words, start, key=attrgetter("end")), bisect_left(words, end, key=attrgetter("start"))
    )


def join_words(words: Iterable[Word]) -> tuple[str, list[tuple[int, int]]]:
    """Return the line that an encoder reads, and each word's offsets in it.

    The words are spaced as they were typed. An emoji is replaced by its name, between spaces.
    """
    line, offsets, follows_emoji = "", [], False
    for form, _, _, separator in words:
        is_name = is_emoji(form)
        if line and (separator or is_name or follows_emoji):
            line += " "
        start = len(line)
        line += get_emoji_name(form) if is_name else form
        offsets.append((start, len(line)))
        follows_emoji = is_name
    return line, offsets
