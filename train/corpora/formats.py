"""Readers of the benchmarks' file formats, one function each. None changes a label."""

import ast
import csv
import gzip
import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from .detokenization import (
    compute_token_offsets,
    detokenize_record,
    find_tagged_spans,
    get_token_span,
    merge_records,
)
from .pyabsa import read_apc_entries
from .records import Label, Offsets, Record, find_occurrences, make_record

_POLARITY = {"POS": "positive", "NEG": "negative", "NEU": "neutral"}
_TREEBANK = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "&#38;": "&"}
_PRONOUNS = frozenset("he her him it its one ones she that their them these they this those".split())  # noqa: SIM905
# MEMD's categories that mean the same as one of ours. The first match counts.
_MEMD_CATEGORIES = {
    r".*#prices?": "price and value",
    r".*#cleanliness": "cleanliness",
    r".*#size": "fit and sizing",
    r".*#looking": "design and appearance",
    r"(bottom|clothing|hotel|laptop|restaurant|shoes|top)#general": "overall",
    r"(battery|power_supply)#.*": "battery and power",
    r"(keyboard|mouse)#.*": "controls",
    r"ambience#.*": "atmosphere",
    r"display#.*": "display and picture",
    r"drinks#.*": "drinks",
    r"facilities#.*": "facilities",
    r"food#.*": "food",
    r"laptop#portability": "size and weight",
    r"laptop#usability": "ease of use",
    r"location#.*": "location",
    r"rooms#(design_features|general|quality)": "room",
    r"support#.*": "customer support",
}


def open_text(path: Path) -> IO[str]:
    """Open a UTF-8 file, which is decompressed if its suffix is ``.gz``."""
    return (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8")


def _read_lines(path: Path) -> list[str]:
    with open_text(path) as file:
        return [line.removesuffix("\n") for line in file]


def _join_tokens(tokens: Sequence[str]) -> tuple[str, list[Offsets]]:
    """Return the tokens as one text, with treebank escapes undone, and their offsets in it."""
    unescaped = [_TREEBANK.get(token, token) for token in tokens]
    return " ".join(unescaped), compute_token_offsets(unescaped)


def read_triplets(path: Path) -> Iterator[Record]:
    """ASTE and DMASTE: ``tokens####[([aspect], [opinion], 'POS'), ...]``."""
    for line in _read_lines(path):
        sentence, triplets = line.split("####")[:2]
        text, token_offsets = _join_tokens(sentence.split(" "))
        labels = [
            Label(
                get_token_span(token_offsets, aspect[0], aspect[-1]) if aspect != [-1] else None,
                _POLARITY[polarity],
                [get_token_span(token_offsets, opinion[0], opinion[-1])],
            )
            for aspect, opinion, polarity in ast.literal_eval(triplets)
        ]
        yield detokenize_record(make_record(text, labels, marks_opinions=True))


def read_quadruples(path: Path) -> Iterator[Record]:
    """ACOS. Opinions count as all marked only where every label names its opinion words."""
    for line in _read_lines(path):
        sentence, *quadruples = line.split("\t")
        text, token_offsets = _join_tokens(sentence.split(" "))
        labels = []
        for quadruple in quadruples:
            aspect_range, _, sentiment, opinion_range = quadruple.split()
            aspect, opinion = (
                get_token_span(token_offsets, start, end - 1) if 0 <= start < end else None
                for start, end in map(ast.literal_eval, (aspect_range, opinion_range))
            )
            polarity = ("negative", "neutral", "positive")[int(sentiment)]
            labels.append(Label(aspect, polarity, [opinion] if opinion else []))
        yield detokenize_record(
            make_record(text, labels, marks_opinions=all(label.opinions for label in labels))
        )


def read_memd(path: Path) -> Iterator[Record]:
    """MEMD-ABSA. A pronoun becomes an implicit aspect, and categories are mapped to ours or dropped."""
    with open_text(path) as file:
        rows = json.load(file)
    for row in rows:
        text, token_offsets = _join_tokens(row["raw_words"].split(" "))
        labels = []
        for quadruple in row["quadruples"]:
            ranges = [
                (int(quadruple[key]["from"]), int(quadruple[key]["to"])) for key in ("aspect", "opinion")
            ]
            aspect, opinion = (
                get_token_span(token_offsets, start, end - 1)
                if 0 <= start < end <= len(token_offsets)
                else None
                for start, end in ranges
            )
            if aspect and text[slice(*aspect)].lower() in _PRONOUNS:
                aspect = None
            name = quadruple["category"].lower()
            category = next(
                (category for key, category in _MEMD_CATEGORIES.items() if re.fullmatch(key, name)), None
            )
            labels.append(
                Label(aspect, _POLARITY[quadruple["sentiment"]], [opinion] if opinion else [], category)
            )
        yield detokenize_record(
            make_record(text, labels, marks_opinions=all(label.opinions for label in labels))
        )


def read_unified_tags(path: Path) -> Iterator[Record]:
    """``sentence####word=O word=T-POS ...``, in which neighbours with one tag are one aspect."""
    for line in _read_lines(path):
        items = [item.rsplit("=", 1) for item in line.split("####")[1].split()]
        text, token_offsets = _join_tokens([item[0] for item in items])
        tags = [item[-1] if len(item) == 2 else "O" for item in items]
        runs = ((tag, list(run)) for tag, run in groupby(range(len(tags)), tags.__getitem__))
        labels = [
            Label(get_token_span(token_offsets, run[0], run[-1]), _POLARITY[tag[2:]])
            for tag, run in runs
            if tag != "O"
        ]
        yield detokenize_record(make_record(text, labels))


def _locate_oats_target(opinion: ElementTree.Element, text: str) -> Offsets | None:
    """Return an OATS target's offsets, widened to whole words. Some in the files are wrong."""
    target, start = opinion.attrib["target"].strip(), int(opinion.attrib["target_from"])
    end = start + len(target)
    if not target or text[start:end].lower() != target.lower():
        found = find_occurrences(target, text)
        return found[0] if len(found) == 1 else None
    while start > 0 and text[start - 1 : start + 1].isalnum():
        start -= 1
    while end < len(text) and text[end - 1 : end + 1].isalnum():
        end += 1
    return start, end


def read_oats(path: Path) -> Iterator[list[Record]]:
    """The sentences of each labelled OATS review. Its opinion phrases are clauses, and are left out."""
    with open_text(path) as file:
        reviews = ElementTree.parse(file).iter("Review")
    for review in reviews:
        if review.find(".//Opinion") is None:
            continue
        records = []
        for sentence in review.iter("sentence"):
            text = sentence.findtext("text", "")
            labels = [
                Label(_locate_oats_target(opinion, text), opinion.attrib["polarity"].lower())
                for opinion in sentence.iter("Opinion")
                if opinion.attrib["target"] != "NULL"
            ]
            if text.strip():
                located = all(label.aspect for label in labels)
                records.append(detokenize_record(make_record(text, labels, marks_aspects=located)))
        yield records


def read_tsa(path: Path) -> Iterator[Record]:
    """TSA-MD's JSON."""
    for item in json.loads(path.read_bytes()):
        labels = [
            Label((target["location"]["begin"], target["location"]["end"]), target["sentiment"])
            for target in item["targets"]
        ]
        yield make_record(item["text"], labels)


def _build_unambiguous_labels(term: str, polarity: str, text: str) -> list[Label]:
    found = find_occurrences(term, text)
    return [Label(found[0], polarity.lower())] if len(found) == 1 else []


def read_shoes(path: Path) -> Iterator[Record]:
    """Shoes-ACOSI has no offsets, so a label is kept only if its term occurs once in the review."""
    for line in _read_lines(path):
        text, quintuples = line.split("####")
        labels = [
            label
            for term, _, polarity, *_ in ast.literal_eval(quintuples)
            if term != "NULL"
            for label in _build_unambiguous_labels(term, polarity, text)
        ]
        if labels:
            yield detokenize_record(make_record(text, labels, marks_aspects=False))


def read_replaced_targets(path: Path) -> list[Record]:
    """TV and T-shirt, where ``$T$`` replaced every match of the term. Ambiguous labels are left out."""
    records = []
    for _, template, term, polarity in read_apc_entries(path):
        text = template.replace("$T$", term)
        if labels := _build_unambiguous_labels(term, polarity, text):
            records.append(detokenize_record(make_record(text, labels, marks_aspects=False)))
    return merge_records(records)


def read_asgcn(path: Path) -> Iterator[Record]:
    """ASGCN's copies: one record per target, with the tokens as they are."""
    for _, template, term, polarity in read_apc_entries(path):
        left, right = (side.split() for side in template.split("$T$"))
        tokens = [*left, *term.split(), *right]
        span = get_token_span(compute_token_offsets(tokens), len(left), len(tokens) - len(right) - 1)
        label = Label(span, ("negative", "neutral", "positive")[int(polarity) + 1])
        yield make_record(" ".join(tokens), [label], marks_aspects=False)


def read_imn(*paths: Path) -> Iterator[Record]:
    """IMN's parallel sentence, target, polarity and opinion files. Its opinions are paired with nothing."""
    names = {"1": "positive", "2": "negative", "3": "neutral", "4": "conflict"}
    runs = partial(find_tagged_spans, outside="0", inside="2")
    for lines in zip(*map(_read_lines, paths), strict=True):
        tokens, targets, polarities, opinions = (line.split() for line in lines)
        token_offsets = compute_token_offsets(tokens)
        labels = [
            Label(get_token_span(token_offsets, *run), names[polarities[run[0]]]) for run in runs(targets)
        ]
        labels.append(Label(None, None, [get_token_span(token_offsets, *run) for run in runs(opinions)]))
        yield make_record(" ".join(tokens), labels)


def read_raw_reviews(path: Path) -> Iterator[Record]:
    """The clothing reviews, which have no labels."""
    with open_text(path) as file:
        for row in csv.DictReader(file):
            if row["Review Text"]:
                yield make_record(row["Review Text"], marks_aspects=False)
