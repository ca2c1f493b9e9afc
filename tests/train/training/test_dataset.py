"""What a recipe's keys put into the training pool."""

import json

import pytest

from absa_train import corpora
from absa_train.recipe import Recipe
from absa_train.training.dataset import SourcePool


def write_texts(path, texts, *, labelled=True):
    soup = {"term": "soup", "start": 4, "end": 8, "polarity": "positive"}
    lines = [json.dumps({"text": text, "aspects": [soup] * labelled}) for text in texts]
    path.write_text("\n".join(lines), encoding="utf-8")
    return str(path)


@pytest.fixture
def labels_file(tmp_path):
    return write_texts(tmp_path / "soups.jsonl", [f"The soup was great on day {day}." for day in range(40)])


def collect_labelled(**keys):
    return SourcePool(Recipe(encoder="unused", **keys)).collect_records().labelled


def test_caps_sample_repeated_source_identically(labels_file):
    capped = collect_labelled(train=[labels_file], caps={labels_file: 5})
    assert len(capped) == 5
    assert collect_labelled(train=[labels_file, labels_file], caps={labels_file: 5}) == 2 * capped


def test_polarity_only_keeps_the_labels_but_teaches_no_extraction(labels_file):
    records = collect_labelled(train=[labels_file], polarity_only=[labels_file])
    assert {(record["marks_aspects"], len(record["aspects"])) for record in records} == {(False, 1)}


def test_rewrites_are_added_to_their_originals(labels_file):
    plain, rewritten = (
        collect_labelled(train=[labels_file]),
        collect_labelled(train=[labels_file], rewrites=1),
    )
    assert rewritten[:-1] == plain
    assert rewritten[-1]["text"] not in {record["text"] for record in plain}


def test_collect_records_keeps_dev_texts_from_teacher(labels_file, tmp_path):
    dev, others = [record["text"] for record in corpora.load(labels_file, "dev")], ["The zip is awful."]
    raw = write_texts(tmp_path / "raw.jsonl", [*dev, *others], labelled=False)
    data = SourcePool(
        Recipe(encoder="unused", train=[labels_file], teacher="dhg-small", unlabelled=[raw])
    ).collect_records()
    assert dev
    assert [record["text"] for record in data.unlabelled] == others


def test_collect_records_assigns_styles_by_source_and_domain():
    records = collect_labelled(
        train=["written"], aspect_styles={"written@app": "a"}, opinion_styles={"written": "b"}
    )
    assert {
        (each["domain"] == "app", each.get("aspect_style"), each["opinion_style"]) for each in records
    } == {
        (True, "a", "b"),
        (False, None, "b"),
    }


@pytest.mark.parametrize(
    ("keys", "message"), [({"caps": {"typo": 3}}, "typo"), ({"teacher": "dhg-small"}, "unlabelled")]
)
def test_recipe_rejects_ineffective_keys(labels_file, keys, message):
    with pytest.raises(ValueError, match=message):
        collect_labelled(train=[labels_file], **keys)


def test_teacher_gets_texts_beyond_cap(labels_file):
    recipe = Recipe(
        encoder="unused",
        train=[labels_file],
        caps={labels_file: 5},
        teacher="dhg-small",
        unlabelled=[labels_file],
    )
    labelled, unlabelled = SourcePool(recipe).collect_records()
    expected = sorted(each["text"] for each in collect_labelled(train=[labels_file]))
    assert sorted(each["text"] for each in (*labelled, *unlabelled)) == expected
    assert (len(labelled), any(each["aspects"] for each in unlabelled)) == (5, False)
