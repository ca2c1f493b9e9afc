import json
import shutil
from pathlib import Path

import pytest

from absa_train import corpora
from absa_train.corpora.benchmarks import Benchmark
from absa_train.evaluation import scoring
from absa_train.training.seen_texts import SEEN_TEXTS_FILE

TWO_WRONG_LABELS = """text,aspect,polarity
the food was great but the room was awful,food,positive
the food was great but the room was awful,room,positive
the soup was awful but the staff was great,soup,negative
"""


@pytest.fixture
def exported_model(get_trained_model):
    """A trained model without the record of its training texts."""
    ignored = shutil.ignore_patterns("training.json", SEEN_TEXTS_FILE)
    return shutil.copytree(get_trained_model("dhg"), "exported", ignore=ignored)


def test_evaluate_scores_whole_file_and_writes_errors(exported_model, absa_train):
    Path("mine.csv").write_text(TWO_WRONG_LABELS)
    printed = absa_train("evaluate", exported_model, "mine.csv", "--errors", "errors.jsonl", "--float32").out
    heading, _, row = ([cell.strip() for cell in line.split("|")] for line in printed.splitlines())
    cells = dict(zip(heading, row, strict=True))
    assert (cells["Texts"], cells["Aspect F1"], cells["Polarity accuracy"], cells["Strict F1"]) == (
        "2",
        "85.71",
        "66.67",
        "57.14",
    )
    assert "Triplet F1" not in cells
    errors = map(json.loads, Path("errors.jsonl").read_text().splitlines())
    assert [(each["data"], each["kind"], each["term"]) for each in errors] == [
        ("mine.csv", "polarity", "room"),
        ("mine.csv", "spurious", "staff"),
    ]


@pytest.mark.parametrize(("model_type", "extra"), [("dhg", []), ("hig2cn", ["--rewrites"])])
def test_evaluate_adds_optional_scores(model_type, extra, get_trained_model, absa_train, labels):
    words = [
        "evaluate",
        get_trained_model(model_type),
        labels,
        "--split",
        "dev",
        "--cases",
        "--coverage",
        *extra,
    ]
    result = json.loads(absa_train(*words, "--json").out)[str(labels)]
    assert result["texts"] == len(corpora.load(labels, "dev"))
    assert result["cases"] == {"lower": result["scores"], "upper": result["scores"]}  # it reads in lower case
    assert result["coverage"][0]["coverage"] == 100
    assert ("triplet_f1" in result["scores"]) == (model_type == "dhg")
    assert not extra or result["rewrites"]["original_count"] == 2 * result["texts"]
    printed = absa_train(*words).out
    assert "upper case" in printed
    assert "Threshold" in printed
    assert ("all_right" in printed) == bool(extra)


def test_change_case_preserves_offsets():
    Path("mine.csv").write_text("text,aspect,polarity\nİ große Soup,Soup,positive", encoding="utf-8")
    (record,) = corpora.read("mine.csv")
    assert [scoring.change_case(record, case)["aspects"][0]["term"] for case in ("lower", "upper")] == [
        "soup",
        "SOUP",
    ]


@pytest.mark.parametrize("has_hashes", [True, False])
def test_evaluate_leaves_out_training_texts(
    has_hashes, get_trained_model, absa_train, run_expecting_error, labels
):
    shutil.copytree(
        get_trained_model("dhg"),
        "model",
        ignore=None if has_hashes else shutil.ignore_patterns(SEEN_TEXTS_FILE),
    )
    shutil.copy(labels, "copy.jsonl")
    printed = absa_train("evaluate", "model", "copy.jsonl", "--json", "--float32")
    result, train_count = json.loads(printed.out)["copy.jsonl"], len(corpora.load(labels, "train"))
    assert (result["texts"], result["left_out"]) == (30 - train_count, train_count)
    assert f"{train_count} of 30 texts were used in training" in printed.err
    assert "All 30 texts of copy.jsonl were used in training" in run_expecting_error(
        "evaluate", "model", "copy.jsonl", "--save"
    )


def test_evaluate_leaves_out_benchmark_texts_of_earlier_model(absa_train, recipes, labels, monkeypatch):
    records = corpora.read(labels)
    for name, splits in {
        "newer": {"train": records[:20], "dev": records[28:]},
        "older": {"test": records[15:25]},
    }.items():
        monkeypatch.setitem(
            corpora.BENCHMARKS, name, Benchmark("", lambda split, splits=splits: splits.get(split, []))
        )
    absa_train(recipes["dhg"], "train=newer", "epochs=1", "output=first")
    Path("mine.csv").write_text("text,aspect,polarity\ngreat pool,pool,positive\nawful pool,pool,negative")
    absa_train("finetune", "first", "mine.csv", "second", "epochs=1", "limit=2")
    absa_train("pack", "second", "packed/tiny")
    result = json.loads(absa_train("evaluate", "packed/tiny", "older", "--json", "--float32").out)["older"]
    assert (result["texts"], result["left_out"]) == (5, 5)


def test_evaluate_saves_scores_and_keeps_edited_card(get_trained_model, absa_train):
    shutil.copytree(get_trained_model("dhg"), "model")
    Path("model/scores.json").write_text('{"rest14": {"f_all": 12.3}}')
    (path := Path("acme.csv").resolve()).write_text("text,aspect,polarity\nthe pool was great,pool,positive")
    arguments = ["evaluate", "model", path, "--save", "--json", "--float32"]
    scores = json.loads(absa_train(*arguments).out)[str(path)]["scores"]
    saved = json.loads(Path("model/scores.json").read_text())
    assert saved == {"rest14": {"f_all": 12.3}, "acme.csv": pytest.approx(scores, abs=1e-4)}
    card = Path("model/README.md").read_text()
    assert "| rest14 | 12.3 |" in card
    assert "Own test set" in card
    assert "acme" not in card
    Path("model/README.md").write_text(edited := card.replace("## Use", "My notes.\n\n## Use"))
    absa_train(*arguments)
    assert Path("model/README.md").read_text() == edited != card


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: '{"mine": 1}\n',
        lambda text: text.replace("room", "Room"),
        lambda text: text.split("\n", 1)[1],
    ],
)
def test_evaluate_replaces_only_unedited_error_file(edit, exported_model, absa_train, run_expecting_error):
    Path("mine.csv").write_text(TWO_WRONG_LABELS)
    arguments, path = (
        ["evaluate", exported_model, "mine.csv", "--float32", "--errors", "errors.jsonl"],
        Path("errors.jsonl"),
    )
    absa_train(*arguments)
    absa_train(*arguments)
    original = path.read_text()
    path.write_text(edit(original))
    assert "Use --overwrite" in run_expecting_error(*arguments)
    assert path.read_text() == edit(original)
    absa_train(*arguments, "--overwrite")
    assert path.read_text() == original


def test_dhg_is_scored_only_where_every_aspect_is_marked():
    aspects = [{"term": "zip", "start": 0, "end": 3, "polarity": "negative"}]
    records = [{"text": f"zip {flag}", "aspects": aspects, "marks_aspects": flag} for flag in (True, False)]
    Path("mine.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert [
        len(scoring.load_scored_set("mine.jsonl", None, each, corpora.TextIndex()).records)
        for each in ("dhg", "hig2cn")
    ] == [1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--split test", "has no test split"),
        ("--rewrites", "needs a HIG2CN model"),
        ("--save --split dev", "test scores only"),
        ("--errors errors.csv", "must be a .jsonl file"),
        ("--errors nowhere/errors.jsonl", "a directory that exists"),
        ("--errors ./labels.jsonl", "would overwrite the data"),
    ],
)
def test_command_rejects_invalid_options(options, message, run_expecting_error, dhg_directory, labels):
    shutil.copy(labels, ".")
    assert message in run_expecting_error("evaluate", dhg_directory, labels.name, *options.split())
