import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_models.checkpoints import (
    get_bundled_path,
    is_public_name,
    is_redacted,
    list_bundled_models,
    read_scores,
    read_training_metadata,
    redact_scores,
    redact_training_metadata,
)
from absa_models.errors import InputError

PREFIXES = ["", "/data/", "../", "reviews/", "memd/", "rest14/", "FacebookAI/", "shoes@home/"]
private_names = st.builds("{}acme{}".format, st.sampled_from(PREFIXES), st.text("ab/.@- \\é", max_size=8))


@given(private_names)
def test_redaction_removes_private_name_from_every_key(name):
    settings = dict.fromkeys(
        ("encoder", "start", "after", "teacher", "parser", "vectors", "future_key"), name
    )
    settings |= {key: ["rest14", name] for key in ("train", "dev", "held_out", "unlabelled", "polarity_only")}
    settings |= {
        "caps": {name: 5},
        "aspect_styles": {f"{name}@hotel": "semeval"},
        "processor": {"cloze_model": name},
    }
    result = {"epoch": 1, "score": 1.5, "sets": {name: {"f_all": 1.5}}}
    training = {"settings": settings, "before": result, "epochs": [result], "future_counts": {name: 3}}
    assert "acme" not in json.dumps([redact_training_metadata(training), redact_scores({name: {}})])


def test_redaction_keeps_public_names_and_numbers():
    settings = {
        "model": "dhg",
        "encoder": "FacebookAI/roberta-base",
        "revision": "e2da8e2f",
        "teacher": "dhg-base",
        "start": None,
        "config": {"edges": "pmi"},
        "processor": {"lowercase": True},
        "opinion_styles": {"mentions@apps": "default", "memd/hotel": "memd"},
        "epochs": 3,
    }
    training = {"settings": settings, "epochs": [{"epoch": 1, "score": 2.5, "sets": {"rest14": {"f_a": 1}}}]}
    assert redact_training_metadata(training) == training


def test_redaction_numbers_each_private_name_consistently():
    settings = {"train": ["a.csv", "mams", "b.csv", "a.csv"], "caps": {"b.csv": 5}}
    redacted = redact_training_metadata({"settings": settings})["settings"]
    assert redacted == {
        "train": ["(private 1)", "mams", "(private 2)", "(private 1)"],
        "caps": {"(private 2)": 5},
    }
    assert [*map(is_redacted, redacted["train"])] == [True, False, True, True]


def test_every_benchmark_is_public():
    benchmarks = pytest.importorskip("absa_train.corpora", exc_type=ImportError).BENCHMARKS
    assert [name for name in benchmarks if not is_public_name(name)] == [], "Add them to public_names.txt"


@pytest.mark.parametrize("name", list_bundled_models())
def test_bundled_metadata_is_already_redacted(name):
    training, scores = read_training_metadata(get_bundled_path(name)), read_scores(get_bundled_path(name))
    assert redact_training_metadata(training) == training
    assert redact_scores(scores) == scores


@pytest.mark.parametrize("content", [b"", b"[1]", b"\xff{"])
def test_read_scores_names_damaged_file(tmp_path, content):
    (tmp_path / "scores.json").write_bytes(content)
    with pytest.raises(InputError, match=r"scores\.json"):
        read_scores(tmp_path)
