"""The project's own corpora of mentions. A language model wrote every label in them.

``labels/*.tsv`` holds labels of other people's review sentences, without their text. ``written/*.tsv`` holds
model-written sentences. docs/data.md describes both formats.
"""

import csv
import hashlib
import random
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, cycle, islice
from pathlib import Path

from pydantic import TypeAdapter

from absa_models.categories import CATEGORIES
from absa_models.errors import InputError

from .download import REVIEW_FORMAT, get_benchmark_file
from .formats import open_text
from .records import Label, Offsets, Record, assign_split, make_record

_LABELS_DIRECTORY = Path(__file__).with_name("labels")
_SENTENCE_BOUNDARY = re.compile(r"(?<=[.!?])(?![.!?])")
_SYMBOL_POLARITIES = {"+": "positive", "-": "negative", "0": "neutral", "r": "negative"}
_TOPIC_TEMPLATES = (
    ("Problems with the ", "negative"),
    ("Happy with the ", "positive"),
    ("A word about the ", "neutral"),
)
REVIEW_FILES = {
    "airline": ("airline__skytrax",),
    "apps": ("apps__fdroid-googleplay", "apps__amazon-appstore"),
    "cars": ("cars__opinrank",),
    "clothing": ("womens_clothing_reviews",),
    "electronics": ("electronics__amazon18", "electronics__subjqa"),
    "employer": ("employer__glassdoor19",),
    "games": ("games__steam",),
    "home": ("kitchen__amazon-blitzer",),
    "hotel": ("hotel__opinrank", "hotel__subjqa"),
    "laptop": ("laptop__amazon23", "laptop__bestbuy", "laptop__flipkart", "tablet__amazon15"),
    "phone": ("phone__amazon14-accessories",),
    "restaurant": (
        "restaurant__subjqa",
        "restaurant__yelp-pfchangs",
        "restaurant__yelp-phoenix",
        "restaurant__zomato",
    ),
    "services": ("services__trustpilot",),
}
"""The files of unlabelled reviews in ``raw_reviews/``, by domain."""
_DOMAINS = {source: domain for domain, sources in REVIEW_FILES.items() for source in sources}


@dataclass(frozen=True, slots=True)
class Review:
    """An unlabelled review, and its rating from 1 to 5 if it has one."""

    text: str
    rating: float | None = None


_REVIEW_ADAPTER = TypeAdapter(Review)


@cache
def read_reviews(source: str) -> list[Review]:
    """Read one of the `REVIEW_FILES`.

    Raises:
        OSError: The file is missing.
        InputError: A line is not a review.
    """
    if source in REVIEW_FILES["clothing"]:
        with open_text(get_benchmark_file(f"raw_reviews/{source}.csv.gz")) as file:
            return [Review(row["Review Text"], int(row["Rating"])) for row in csv.DictReader(file)]
    path = get_benchmark_file(f"raw_reviews/{source}.jsonl.gz")
    with open_text(path) as file:
        try:
            return [_REVIEW_ADAPTER.validate_json(line) for line in file if line.strip()]
        except (ValueError, EOFError) as error:
            raise InputError(f"{path} must be {REVIEW_FORMAT}: {error}") from error


def read_balanced_reviews(domain: str, split: str) -> Iterator[Record]:
    """Yield a domain's reviews as a train split, of which at most half have a rating above 3."""
    if split != "train":
        return
    reviews = [each for source in REVIEW_FILES[domain] for each in read_reviews(source) if each.text]
    high = [review for review in reviews if (review.rating or 0) > 3]
    others = [review for review in reviews if (review.rating or 0) <= 3]
    for review in others + random.Random(0).sample(high, min(len(high), len(others))):
        yield make_record(review.text, marks_aspects=False)


def hash_sentence(sentence: str) -> str:
    """Return the key of a sentence in ``labels/*.tsv``."""
    return hashlib.sha256(sentence.encode()).hexdigest()[:10]


def read_mentions(split: str) -> Iterator[Record]:
    """Join the labels of a split with their sentences. A warning counts the sentences that are not found."""
    with (_LABELS_DIRECTORY / f"{split}.tsv").open(encoding="utf-8", newline="") as file:
        rows = [*csv.DictReader(file, delimiter="\t")]
    sentences: dict[str, str] = {}
    for source in dict.fromkeys(row["source"] for row in rows):
        sentences |= _find_sentences(read_reviews(source), [row for row in rows if row["source"] == source])
    if missing := Counter(row["source"] for row in rows if row["hash"] not in sentences):
        warnings.warn(
            f"mentions: {missing.total()} of {len(rows)} {split} sentences are not in the review files, "
            f"and are left out ({', '.join(f'{source}: {count}' for source, count in missing.items())}).",
            stacklevel=2,
        )
    for row in rows:
        if text := sentences.get(row["hash"]):
            labels = [
                _build_label(_parse_offsets(aspect), _parse_offsets(opinion), symbol, category)
                for aspect, opinion, symbol, category in _split_mentions(row["mentions"])
            ]
            yield make_record(text, labels, domain=_DOMAINS[row["source"]], marks_opinions=True)


def _find_sentences(reviews: Sequence[Review], rows: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """Return the sentences of label ``rows`` by hash: at their stored position, or else in any review."""
    sentences, missing_lengths = {}, {}
    for row in rows:
        index, start, end = (int(row[key]) for key in ("review", "start", "end"))
        sentence = " ".join(reviews[index].text.split())[start:end] if index < len(reviews) else ""
        if hash_sentence(sentence) == row["hash"]:
            sentences[row["hash"]] = sentence
        else:
            missing_lengths[row["hash"]] = end - start
    lengths = set(missing_lengths.values())
    for review in reviews if lengths else ():
        for sentence in _iter_sentence_runs(review.text, max(lengths)):
            if len(sentence) in lengths and (key := hash_sentence(sentence)) in missing_lengths:
                sentences[key] = sentence
    return sentences


def _iter_sentence_runs(text: str, max_length: int) -> Iterator[str]:
    """Yield each substring between two possible sentence boundaries, with its whitespace normalized."""
    parts = [part for line in text.splitlines(keepends=True) for part in _SENTENCE_BOUNDARY.split(line)]
    for start in range(len(parts)):
        for run in accumulate(islice(parts, start, None)):
            if len(sentence := " ".join(run.split())) > max_length:
                break
            yield sentence


def read_written(split: str) -> Iterator[Record]:
    """Yield a split of the model-written sentences. The sentences of a minimal pair share their split."""
    for path in sorted((Path(__file__).parent / "written").glob("*.tsv")):
        _, _, body = path.read_text(encoding="utf-8").partition("\n")
        for group in body.strip("\n").split("\n\n"):
            rows = [line.split("\t") for line in group.split("\n")]
            if assign_split(rows[0][2], dev=0.05, test=0.1) != split:
                continue
            for _, domain, text, mentions in rows:
                labels = [
                    _build_label(find_phrase(aspect, text), find_phrase(opinion, text), symbol, category)
                    for aspect, opinion, symbol, category in _split_mentions(mentions)
                ]
                yield make_record(text, labels, domain=domain, marks_opinions=True)


def build_topic_records(split: str) -> Iterator[Record]:
    """Yield one template sentence for each topic of each category, as a train split."""
    topics = [(topic, category) for category, own in CATEGORIES.items() for topic in own]
    for (topic, category), (prefix, polarity) in zip(topics, cycle(_TOPIC_TEMPLATES), strict=False):
        if split == "train":
            label = Label((len(prefix), len(prefix + topic)), polarity, category=category)
            yield make_record(f"{prefix}{topic}.", [label], marks_aspects=False)


def find_phrase(phrase: str, text: str) -> Offsets | None:
    """Return the offsets of the first occurrence of ``phrase`` that does not start or end inside a word."""
    start = text.find(phrase) if phrase else -1
    while start >= 0:
        end = start + len(phrase)
        if not any(0 < at < len(text) and text[at - 1 : at + 1].isalnum() for at in (start, end)):
            return start, end
        start = text.find(phrase, start + 1)
    return None


def _split_mentions(cell: str) -> list[list[str]]:
    return [mention.split("|") for mention in cell.split(" ; ") if mention]


def _parse_offsets(cell: str) -> Offsets | None:
    start, _, end = cell.partition(":")
    return (int(start), int(end)) if cell else None


def _build_label(aspect: Offsets | None, opinion: Offsets | None, symbol: str, category: str) -> Label:
    return Label(
        aspect, _SYMBOL_POLARITIES[symbol], [opinion] if opinion else [], category or None, symbol == "r"
    )
