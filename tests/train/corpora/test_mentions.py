"""The project's own corpora of mentions, and MEMD."""

import csv
import gzip
import json
import re
from pathlib import Path

import pytest

from absa_models.categories import CATEGORIES
from absa_train import corpora
from absa_train.corpora import formats, mentions
from absa_train.corpora.records import SPLITS, normalize_text

LABELS = Path(mentions.__file__).with_name("labels")


def test_written_sentences_have_valid_labels_and_disjoint_splits():
    splits = [corpora.load("written", split) for split in SPLITS]
    keys = [{record["text"] for record in records} for records in splits]
    assert sum(map(len, keys)) == len(set.union(*keys)) > 2900
    for record in corpora.read("written"):
        assert normalize_text(record["text"]) or record["opinions"]
        for span in (*record["aspects"], *record["opinions"]):
            assert record["text"][span["start"] : span["end"]] == span["term"]
            assert span.get("category", "overall") in CATEGORIES


def test_label_files_contain_no_review_text_and_have_disjoint_splits():
    category = "|".join(CATEGORIES)
    mention = rf"(\d+:\d+)?\|\d+:\d+\|[-+0r]\|({category})?"
    hashes = []
    for split in SPLITS:
        with (LABELS / f"{split}.tsv").open(encoding="utf-8") as file:
            rows = [*csv.DictReader(file, delimiter="\t")]
        assert all(re.fullmatch(rf"({mention}( ; {mention})*)?", row["mentions"]) for row in rows)
        hashes.append({row["hash"] for row in rows})
    assert sum(map(len, hashes)) == len(set.union(*hashes))


@pytest.fixture
def write_reviews(write_file, monkeypatch):
    """Label "Must have wifi." in the first review, and return a function that writes the reviews."""
    row = f"airline__skytrax\t0\t7\t22\t{mentions.hash_sentence('Must have wifi.')}\t10:14|0:9|r|connectivity"
    path = write_file("labels/dev.tsv", f"source\treview\tstart\tend\thash\tmentions\n{row}\n")
    monkeypatch.setattr(mentions, "_LABELS_DIRECTORY", path.parent)
    return lambda texts: write_file(
        "raw_reviews/airline__skytrax.jsonl", "\n".join(json.dumps({"text": text, "id": 1}) for text in texts)
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "texts",
    [
        ["Hello.\n\nMust have wifi."],
        ["Another review.", "Late again!!  Must  have wifi. Bye."],
        ["A title\nMust have\nwifi.Thanks"],
    ],
)
def test_read_mentions_finds_sentence_in_any_copy_of_reviews(write_reviews, texts):
    write_reviews(texts)
    (record,) = corpora.load("mentions", "dev")
    assert (record["text"], record["domain"], record["aspects"][0]["term"]) == (
        "Must have wifi.",
        "airline",
        "wifi",
    )
    expected = {"term": "Must have", "polarity": "negative", "category": "connectivity", "is_request": True}
    assert record["opinions"] == [expected | {"start": 0, "end": 9}]


def test_read_mentions_counts_missing_sentences(write_reviews):
    write_reviews(["Hello. Must have food."])
    with pytest.warns(UserWarning, match=r"1 of 1 dev sentences.*airline__skytrax: 1"):
        assert corpora.load("mentions", "dev") == []


def test_read_reviews_rejects_other_format(write_file):
    write_file("raw_reviews/airline__skytrax.jsonl", '{"content": "Late."}')
    with pytest.raises(ValueError, match=r"airline__skytrax\.jsonl must be UTF-8 JSON Lines"):
        corpora.load("reviews/airline", "train")


def test_read_memd_makes_pronoun_implicit_and_maps_category(tmp_path):
    quadruple = {"aspect": {"from": 0, "to": 1}, "opinion": {"from": 2, "to": 3}, "sentiment": "NEG"}
    row = {"raw_words": "It is pricey .", "quadruples": [quadruple | {"category": "Hotel#Prices"}]}
    (path := tmp_path / "Dev.json.gz").write_bytes(gzip.compress(json.dumps([row]).encode()))
    (record,) = formats.read_memd(path)
    assert (record["text"], record["aspects"]) == ("It is pricey.", [])
    assert [(each["term"], each["polarity"], each["category"]) for each in record["opinions"]] == [
        ("pricey", "negative", "price and value")
    ]
