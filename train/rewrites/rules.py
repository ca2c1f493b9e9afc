"""The three rewrite rules of Xing et al. 2020 (ARTS). A rule is skipped if it might make a label wrong."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..corpora.records import (
    Aspect,
    Label,
    Offsets,
    Record,
    Span,
    extract_labels,
    find_occurrences,
    get_offsets,
    replace_labels,
)
from .lexicon import KNOWN_WORDS, OPPOSITE_POLARITY, TRAINING, Vocabulary

_DOMAIN_TYPES = {"restaurant": "venue", "hotel": "venue", "course": "service", "service": "service"}

_MAX_WORDS = 20  # a longer sentence seldom still makes sense with one opinion reversed
_DEGREE = r"(?:(?:very|really|so|quite|pretty|extremely|super|absolutely|incredibly|simply|just|always) )*"
_OPINION = re.compile(rf"(not )?{_DEGREE}([a-z]+)", re.IGNORECASE)
_PREDICATE = re.compile(rf"\b(?:is|are|was|were) ({_DEGREE})$", re.IGNORECASE)
_PREDICATE_END = re.compile(r"\s*(?:[,.;!]|(?:and|but)\b|$)")
_VOWEL_SOUND = re.compile(r"(?!use)[aeiou]", re.IGNORECASE)
_ARTICLE = re.compile(r"\b(an?) $", re.IGNORECASE)
# After these, an opinion word may not mean what it says.
_HEDGE = re.compile(
    r"n['’]t\b|\b(?:not|no|never|nothing|cannot|dont|cant|without|if|would|could|should|wish|expect\w*|"
    r"hop(?:e|ed|ing)|than|too|enough|less|more|hardly|used to)\b",
    re.IGNORECASE,
)
# These judge the whole experience or give a reason, so they would contradict a reversed opinion.
_OVERALL_JUDGMENT = re.compile(
    r"\b(?:recommend\w*|worth|favou?rites?|thank\w*|must|avoid|again|because|especially|even|keeper)\b"
    r"|\b(?:best|worst) (?:thing|part)\b|:-?[()]|\b(?:since|imagine|lets|so \w+ (?:that|you|I))\b"
    r"|, (?:they|it|we|this)\b",
    re.IGNORECASE,
)
# Text that follows an opinion in this way usually supports it.
_ELABORATION = re.compile(
    r"\b(?:and|so) (?:I|we|you|it|they|will|did|was|is|has|have|had)\b|[(:]| - |^ enough", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"(?<!\b\w)(?<!\b(?:[MD]r|vs|[Ss]t))(?<!\betc)[.!?]+(?=\s|$)|(?<=\w)[.!?]+\s*$")


class Rewrite(NamedTuple):
    """A rewritten record, with its labels at their new offsets, and the aspect in it that was the target."""

    rule: str
    record: Record
    target: Aspect


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class _Change(NamedTuple):
    """Edits to a text, the aspects that they reverse, and new labels by offsets in the edited text."""

    edits: list[_Edit]
    reversed_aspects: Sequence[Offsets] = ()
    new_labels: Sequence[Label] = ()


def _shift_offsets(span: Offsets, edits: Sequence[_Edit]) -> Offsets:
    """Return a span's offsets after `edits`. A span inside an edit becomes the edit's whole new text."""
    start, end = next(((e.start, e.end) for e in edits if e.start <= span[0] and span[1] <= e.end), span)
    length_changes = [(edit, len(edit.text) - (edit.end - edit.start)) for edit in edits]
    return (
        start + sum(change for edit, change in length_changes if edit.end <= start),
        end + sum(change for edit, change in length_changes if edit.start < end),
    )


def _apply_change(record: Record, change: _Change) -> Record:
    text = record["text"]
    for start, end, new in sorted(change.edits, reverse=True):
        text = text[:start] + new + text[end:]
    reversed_opinions = {
        span
        for label in extract_labels(record)
        if label.aspect in change.reversed_aspects
        for span in label.opinions
    }
    labels = [
        label._replace(
            aspect=label.aspect and _shift_offsets(label.aspect, change.edits),
            polarity=OPPOSITE_POLARITY.get(str(label.polarity))
            if label.aspect in change.reversed_aspects
            or (not label.aspect and reversed_opinions.intersection(label.opinions))
            else label.polarity,
            opinions=[_shift_offsets(span, change.edits) for span in label.opinions],
        )
        for label in extract_labels(record)
    ]
    return replace_labels(record, text, [*labels, *change.new_labels])


def _find_sentence(text: str, span: Span) -> Offsets:
    """Return the offsets of the sentence that contains `span`, without its closing punctuation."""
    ends = list(_SENTENCE_END.finditer(text))
    start = max((match.end() for match in ends if match.end() <= span["start"]), default=0)
    end = min((match.start() for match in ends if match.start() >= span["end"]), default=len(text))
    return end - len(text[start:end].lstrip()), len(text[:end].rstrip())


def _match_case(template: str, words: str) -> str:
    if template.isupper() and len(template) > 1:
        return words.upper()
    return words[0].upper() + words[1:] if template[:1].isupper() else words


def _reverse_opinion(
    text: str,
    opinion: Span,
    polarity: str,
    vocabulary: Vocabulary,
    rng: random.Random,
    *,
    is_only_opinion: bool,
) -> list[_Edit] | None:
    """Return edits that reverse one opinion: remove its "not", negate it, or substitute an antonym."""
    start, end = get_offsets(opinion)
    match, before, after = _OPINION.fullmatch(opinion["term"]), text[:start], text[end:]
    if not match or _HEDGE.search(before) or _ELABORATION.search(after) or "-" in (before[-1:], after[:1]):
        return None
    word = match[2].lower()
    scale, meaning = KNOWN_WORDS.get(word, ("", ""))
    predicate = _PREDICATE.search(before) if is_only_opinion and _PREDICATE_END.match(text, end) else None
    if match[1]:
        is_plain_denial = predicate and (meaning, polarity) == ("positive", "negative")
        return [_Edit(start, end, match[2])] if is_plain_denial else None
    if predicate and polarity == "positive" and meaning != "negative" and (not scale or rng.random() < 0.4):
        negated = f"{rng.choice(vocabulary.negations)} {word}"
        return [_Edit(start - len(predicate[1]), end, negated.upper() if text.isupper() else negated)]
    if meaning != polarity:
        return None
    new = _match_case(opinion["term"], rng.choice(vocabulary.words[scale, OPPOSITE_POLARITY[polarity]]))
    edits = [_Edit(start, end, new)]
    if article := _ARTICLE.search(before):
        new_article = _match_case(article[1], "an" if _VOWEL_SOUND.match(new) else "a")
        edits.append(_Edit(start - len(article[0]), start - 1, new_article))
    return edits


def _has_unassigned_sentiment(record: Record) -> bool:
    """Return whether the text may hold sentiment outside the labelled aspects and their opinions."""
    text = record["text"].rstrip()
    if len(text.split()) > _MAX_WORDS or any(
        match.end() < len(text) for match in _SENTENCE_END.finditer(text)
    ):
        return True
    owned = [span for aspect in record["aspects"] for span in (aspect, *aspect["opinions"])]
    words = [match.span() for match in re.finditer(r"\w+", text) if match[0].lower() in KNOWN_WORDS]
    judgments = [match.span() for match in _OVERALL_JUDGMENT.finditer(text)]
    return any(
        not any(span["start"] <= start and end <= span["end"] for span in owned)
        for start, end in [*words, *judgments, *map(get_offsets, record["opinions"])]
    )


def _reverse_aspect(
    record: Record, aspect: Aspect, vocabulary: Vocabulary, rng: random.Random
) -> _Change | None:
    """Reverse every opinion about an aspect, and so every aspect with exactly the same opinions."""
    opinions, polarity = aspect["opinions"], aspect["polarity"]
    if not (
        record["marks_opinions"] and opinions and polarity in OPPOSITE_POLARITY
    ) or _has_unassigned_sentiment(record):
        return None
    sharing = [other for other in record["aspects"] if any(span in opinions for span in other["opinions"])]
    if any((other["opinions"], other["polarity"]) != (opinions, polarity) for other in sharing):
        return None
    # An aspect with a polarity but no opinion words of its own may have taken it from these.
    if any(other["polarity"] != "neutral" and not other["opinions"] for other in record["aspects"]):
        return None
    edits = []
    for opinion in opinions:
        own = _reverse_opinion(
            record["text"], opinion, polarity, vocabulary, rng, is_only_opinion=len(opinions) == 1
        )
        if own is None:
            return None
        edits += own
    own_offsets = {*map(get_offsets, opinions)}
    kept = [
        *record["aspects"],
        *(span for span in record["opinions"] if get_offsets(span) not in own_offsets),
    ]
    if any(span["start"] < edit.end and edit.start < span["end"] for span in kept for edit in edits):
        return None
    return _Change(edits, [get_offsets(other) for other in sharing])


def _reverse_others(
    record: Record, target: Aspect, vocabulary: Vocabulary, rng: random.Random
) -> _Change | None:
    """Reverse the opinions about other aspects, except those that already oppose the target's."""
    edits: list[_Edit] = []
    reversed_aspects: list[Offsets] = []
    for other in record["aspects"]:
        is_same_term = other["term"].lower() == target["term"].lower()
        if (
            is_same_term
            or get_offsets(other) in reversed_aspects
            or other["polarity"] == OPPOSITE_POLARITY.get(target["polarity"])
        ):
            continue
        change = _reverse_aspect(record, other, vocabulary, rng)
        if change and get_offsets(target) not in change.reversed_aspects:
            edits += change.edits
            reversed_aspects += change.reversed_aspects
    return _Change(edits, reversed_aspects) if edits else None


def _add_opposites(
    record: Record, target: Aspect, vocabulary: Vocabulary, rng: random.Random
) -> _Change | None:
    """Put opposite opinions about one or two new aspects into the target's own sentence."""
    text = record["text"]
    start, end = _find_sentence(text, target)
    unused = [
        noun
        for noun in vocabulary.aspects[_DOMAIN_TYPES.get(record["domain"], "goods")]
        if noun not in text.lower()
    ]
    if not unused or text[end:].lstrip().startswith("?"):
        return None
    polarity = OPPOSITE_POLARITY.get(target["polarity"]) or rng.choice(list(OPPOSITE_POLARITY))
    nouns = rng.sample(unused, min(len(unused), rng.randint(1, 2)))
    words = rng.sample(vocabulary.words["quality", polarity], len(nouns))
    clauses = " and ".join(
        rng.choice(vocabulary.clauses).format(aspect=noun, opinion=word)
        for noun, word in zip(nouns, words, strict=True)
    )
    first_word = re.match(r"(?:the|this|these|my|our|their|it|we|they) ", text[start:], re.IGNORECASE)
    if first_word and rng.random() < 0.5:
        position, added = start, _match_case(text[start], rng.choice(vocabulary.openers).format(clauses))
        edits = [_Edit(start, start, added), _Edit(start, start + 1, text[start].lower())]
    else:
        position, added = end, rng.choice(vocabulary.closers).format(clauses)
        edits = [_Edit(end, end, added)]
    if any(span["start"] < position < span["end"] for span in (*record["aspects"], *record["opinions"])):
        return None

    def find_phrase(phrase: str) -> Offsets:
        phrase_start, phrase_end = find_occurrences(phrase, added)[0]
        return position + phrase_start, position + phrase_end

    labels = [
        Label(find_phrase(noun), polarity, [find_phrase(word)])
        for noun, word in zip(nouns, words, strict=True)
    ]
    return _Change(edits, new_labels=labels)


_RULES = {
    "reverse_target": _reverse_aspect,
    "reverse_others": _reverse_others,
    "add_opposites": _add_opposites,
}
REWRITE_TYPES = tuple(_RULES)


def rewrite(record: Record, target: Aspect, vocabulary: Vocabulary, *, seed: int = 0) -> list[Rewrite]:
    """Return at most one rewrite of `target` per rule. The reversing rules require `marks_opinions`."""
    if target["polarity"] == "conflict":
        return []
    rng = random.Random(f"{seed} {get_offsets(target)} {record['text']}")
    rewrites = []
    for rule, build_change in _RULES.items():
        if change := build_change(record, target, vocabulary, rng):
            new, position = _apply_change(record, change), _shift_offsets(get_offsets(target), change.edits)
            rewrites.append(Rewrite(rule, new, next(a for a in new["aspects"] if get_offsets(a) == position)))
    return rewrites


def training_rewrites(
    records: Iterable[Record], *, added_proportion: float = 0.25, seed: int = 0
) -> Iterator[Record]:
    """Yield new training records, in the `TRAINING` vocabulary.

    Args:
        records: Training records, never dev or test ones.
        added_proportion: The proportion of ``add_opposites`` rewrites to keep. Nearly every target has one,
            and few have the other types.
        seed: Seed for the choice of words.
    """
    rng = random.Random(seed)
    for record in records:
        texts = {
            item.record["text"]: item.record
            for target in record["aspects"]
            for item in rewrite(record, target, TRAINING, seed=seed)
            if item.rule != "add_opposites" or rng.random() < added_proportion
        }
        yield from texts.values()
