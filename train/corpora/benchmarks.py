"""The benchmark corpora by name: their files, domains and splits."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from . import formats, mentions
from .detokenization import align_whitespace, remove_whitespace
from .download import get_benchmark_file
from .records import Label, Record, assign_split, extract_labels, get_offsets, make_record, select_split
from .semeval import read_semeval

Reader = Callable[[Path], Iterable[Record]]
SplitReader = Callable[[str], Iterable[Record]]

# All copies of a SemEval set use this proportion, so a sentence is dev data in all of them or in none.
DEV_PROPORTION = 0.1


class Benchmark(NamedTuple):
    """A corpus's domain, and the function that reads one of its splits."""

    domain: str
    read: SplitReader


def _use_official_splits(read: Reader, pattern: str, **parts: str | None) -> SplitReader:
    """Use the authors' splits. ``parts`` gives a split's name in the files, or None if it has none."""

    def read_split(split: str) -> Iterable[Record]:
        part = parts.get(split, split)
        return read(get_benchmark_file(pattern.format(part))) if part else []

    return read_split


def _split_off_dev(read: Reader, *train: str, test: str) -> SplitReader:
    """Use the authors' test split, and split the rest into train and dev by hash."""

    def read_split(split: str) -> Iterable[Record]:
        if split == "test":
            return read(get_benchmark_file(test))
        return select_split(
            (record for name in train for record in read(get_benchmark_file(name))), split, dev=DEV_PROPORTION
        )

    return read_split


def _read_aste(name: str) -> SplitReader:
    train, dev, test = (f"aste_v2/{name}/{part}_triplets.txt" for part in ("train", "dev", "test"))
    return _split_off_dev(formats.read_triplets, train, dev, test=test)


def _copy_opinions(tokenized_copy: Record, record: Record) -> Record:
    """Add a tokenized copy's opinions, unless it differs on the aspects or has left a conflict out."""
    polarities = {get_offsets(aspect): aspect["polarity"] for aspect in record["aspects"]}
    pairs = [
        label for label in extract_labels(align_whitespace(tokenized_copy, record["text"])) if label.aspect
    ]
    if "conflict" in polarities.values() or any(pair.aspect not in polarities for pair in pairs):
        return record
    opinions = {pair.aspect: pair.opinions for pair in pairs}
    labels = [Label(span, polarity, opinions.get(span, ())) for span, polarity in polarities.items()]
    return make_record(record["text"], labels, marks_opinions=True)


def _read_semeval14(train: str, test: str, triplets: str, split: str) -> Iterable[Record]:
    records = _split_off_dev(read_semeval, f"semeval14/{train}", test=f"semeval14/{test}")(split)
    if split == "test":
        return records
    tokenized_copies = {
        remove_whitespace(tokenized_copy["text"]): tokenized_copy
        for tokenized_copy in _read_aste(triplets)(split)
    }
    return [
        _copy_opinions(tokenized_copy, record)
        if (tokenized_copy := tokenized_copies.get(remove_whitespace(record["text"])))
        else record
        for record in records
    ]


def _read_oats(file: str, split: str) -> Iterable[Record]:
    for review in formats.read_oats(get_benchmark_file(f"oats/{file}")):
        if assign_split(" ".join(record["text"] for record in review), dev=0.1, test=0.1) == split:
            yield from review


def _read_imn(name: str, split: str) -> Iterable[Record]:
    parts = ("sentence", "target", "target_polarity", "opinion")
    return formats.read_imn(*(get_benchmark_file(f"imn/{name}/{split}/{part}.txt") for part in parts))


def _read_clothing(split: str) -> Iterable[Record]:
    reviews = formats.read_raw_reviews(get_benchmark_file("raw_reviews/womens_clothing_reviews.csv.gz"))
    return select_split(reviews, split, dev=0.1, test=0.1)


def _use_train_and_test(read: Reader, pattern: str, train: str = "train", test: str = "test") -> SplitReader:
    return _split_off_dev(read, pattern.format(train), test=pattern.format(test))


_use_asgcn_files = partial(_use_train_and_test, formats.read_asgcn)
_use_unified_tag_files = partial(_use_train_and_test, formats.read_unified_tags)
_use_replaced_target_files = partial(
    _use_train_and_test, formats.read_replaced_targets, train="Train", test="Test_Gold"
)

BENCHMARKS = {
    "laptop14": Benchmark(
        "laptop", partial(_read_semeval14, "Laptop_Train_v2.xml", "Laptops_Test_Gold.xml", "14lap")
    ),
    "rest14": Benchmark(
        "restaurant",
        partial(_read_semeval14, "Restaurants_Train_v2.xml", "Restaurants_Test_Gold.xml", "14res"),
    ),
    "rest15": Benchmark(
        "restaurant",
        _use_train_and_test(
            read_semeval, "semeval15/{}.xml", "ABSA-15_Restaurants_Train_Final", "ABSA15_Restaurants_Test"
        ),
    ),
    "rest16": Benchmark(
        "restaurant",
        _use_train_and_test(
            read_semeval, "semeval16/{}", "ABSA16_Restaurants_Train_SB1_v2.xml", "EN_REST_SB1_TEST.xml.gold"
        ),
    ),
    "hotels15": Benchmark(
        "hotel", _use_official_splits(read_semeval, "semeval15/ABSA15_Hotels_Test.xml", train=None, dev=None)
    ),
    "mams": Benchmark("restaurant", _use_official_splits(read_semeval, "mams_atsa/{}.xml", dev="val")),
    **{
        f"dmaste/{name}": Benchmark(
            name, _use_official_splits(formats.read_triplets, f"dmaste/{name}/{{}}.txt")
        )
        for name in ("electronics", "home", "fashion", "beauty")
    },
    "oats/food": Benchmark("food", partial(_read_oats, "amazon_ff/Amazon_FF.xml.gz")),
    "oats/coursera": Benchmark("course", partial(_read_oats, "coursera/Coursera.xml.gz")),
    "oats/hotels": Benchmark("hotel", partial(_read_oats, "hotels/Hotels_corr.xml.gz")),
    "acos": Benchmark("laptop", _use_official_splits(formats.read_quadruples, "acos/laptop_quad_{}.tsv")),
    **{
        f"memd/{name}": Benchmark(
            name,
            _use_official_splits(
                formats.read_memd, f"memd/{name.title()}/{{}}.json.gz", train="Train", dev="Dev", test="Test"
            ),
        )
        for name in ("clothing", "hotel", "laptop", "restaurant")
    },
    "mentions": Benchmark("", mentions.read_mentions),
    "written": Benchmark("", mentions.read_written),
    "topics": Benchmark("", mentions.build_topic_records),
    **{
        f"reviews/{name}": Benchmark(name, partial(mentions.read_balanced_reviews, name))
        for name in mentions.REVIEW_FILES
    },
    "tsa_md": Benchmark("", _use_official_splits(formats.read_tsa, "tsa_md/TSA-MD.{}.json", test=None)),
    "device": Benchmark("device", _use_unified_tag_files("device_service/device_{}.txt")),
    "service": Benchmark("service", _use_unified_tag_files("device_service/service_{}.txt")),
    "tv": Benchmark("television", _use_replaced_target_files("tshirt_tv/Television_{}.xml.seg")),
    "tshirt": Benchmark("shirt", _use_replaced_target_files("tshirt_tv/Menstshirt_{}.xml.seg")),
    "shoes": Benchmark("shoes", _use_official_splits(formats.read_shoes, "shoes_acosi/{}.txt")),
    "clothing": Benchmark("clothing", _read_clothing),
    "aste/14lap": Benchmark("laptop", _read_aste("14lap")),
    "aste/14res": Benchmark("restaurant", _read_aste("14res")),
    "asgcn/laptop14": Benchmark("laptop", _use_asgcn_files("asgcn/semeval14/laptop_{}.raw")),
    "asgcn/rest14": Benchmark("restaurant", _use_asgcn_files("asgcn/semeval14/restaurant_{}.raw")),
    "asgcn/rest15": Benchmark("restaurant", _use_asgcn_files("asgcn/semeval15/restaurant_{}.raw")),
    "imn/lap14": Benchmark("laptop", partial(_read_imn, "lap14")),
    "imn/res14": Benchmark("restaurant", partial(_read_imn, "res14")),
    "imn/res15": Benchmark("restaurant", partial(_read_imn, "res15")),
}

# Each group shares one test set, of which preprocessing changed a few sentences.
COPIES = (
    ("laptop14", "aste/14lap", "asgcn/laptop14", "imn/lap14"),
    ("rest14", "aste/14res", "asgcn/rest14", "imn/res14"),
    ("rest15", "asgcn/rest15", "imn/res15"),
)


def load_benchmark(name: str, split: str) -> list[Record]:
    """Return one split of a benchmark, which is empty if the corpus has no such split."""
    domain, read = BENCHMARKS[name]
    return [{**record, "domain": domain or record["domain"]} for record in read(split)]
