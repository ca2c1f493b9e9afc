import json
import shutil
from pathlib import Path

import pytest
import torch

from absa_models.checkpoints import Checkpoint, is_public_name
from absa_models.models.parsing import Parser
from absa_train import corpora
from absa_train.evaluation.evaluator import Evaluator
from absa_train.recipe import Recipe
from absa_train.training.packaging import collect_data_credits
from absa_train.training.seen_texts import SeenTexts
from absa_train.training.stages import Stage
from absa_train.training.state import TrainingState


@pytest.fixture
def credited_run(get_trained_model):
    """A run that also read two benchmarks."""
    log = Path(shutil.copytree(get_trained_model("dhg"), "run"), "training.json")
    record = json.loads(log.read_text())
    record["data_credits"] = corpora.get_credits(["mams", "rest14"])
    log.write_text(json.dumps(record))
    return log.parent


def test_get_credits_covers_every_benchmark():
    credits = {credit["name"]: credit for credit in corpora.get_credits([*corpora.BENCHMARKS, "mine.csv"])}
    assert credits.keys() == corpora.BENCHMARKS.keys()
    assert all(map(is_public_name, credits))
    assert all(credit["credit"] and credit["terms"] for credit in credits.values())
    open_terms = {credit["terms"] for credit in credits.values() if credit["commercial"]}
    assert open_terms == {"Apache-2.0", "MIT", "Reported as CC0"}


@pytest.mark.parametrize("role", ["start", "teacher"])
def test_collect_data_credits_inherits_credits(role, credited_run):
    keys = {"train": ["mine.csv", "mams"], "unlabelled": ["clothing"], role: str(credited_run)}
    credits = collect_data_credits(Stage(Recipe.from_settings(keys), keys.get("start")))
    assert [(each["name"], each["commercial"]) for each in credits] == [
        ("mams", True),
        ("clothing", True),
        ("rest14", False),
    ]


def test_train_writes_credits_to_card(absa_train, credited_run, labels):
    absa_train("finetune", credited_run, labels, "tuned", "epochs=1", "limit=4")
    assert [credit["name"] for credit in TrainingState.read(Path("tuned")).data_credits] == ["mams", "rest14"]
    assert "license_name: non-commercial" in Path("tuned/README.md").read_text()


def test_pack_redacts_metadata_and_card(
    absa_train, credited_run, labels, tmp_path_factory, encoder_directory
):
    absa_train("finetune", credited_run.resolve(), labels, "tuned", "epochs=1", "limit=4")
    for run in (credited_run, "tuned"):
        absa_train("pack", run, "packed/tiny", "--bits", 2)
        assert json.loads(Path("packed/tiny/encoder.json").read_text())["name"] == str(encoder_directory)
        assert not Path("packed/tiny/scores.json").exists()
        assert SeenTexts.read(Checkpoint("packed/tiny")) == SeenTexts()  # no hash of a private text
        absa_train("evaluate", "packed/tiny", labels, "--save", "--float32")
        for name in ("training.json", "README.md", "scores.json"):
            text = Path("packed/tiny", name).read_text()
            assert str(tmp_path_factory.getbasetemp()) not in text
            assert labels.name not in text
            assert name == "scores.json" or "Pontiki" in text


def test_pack_calibrates_packed_model(absa_train, get_trained_model, monkeypatch):
    run, seen = get_trained_model("dhg"), []
    monkeypatch.setattr(Evaluator, "evaluate", lambda _, model: seen.append(model) or {"temperature": 3.5})
    absa_train("pack", run, "packed/tiny")
    packed = Checkpoint("packed/tiny").load_model()
    assert (seen[0].config.temperature, packed.config.temperature) == (1, 3.5)
    torch.testing.assert_close(seen[0].state_dict(), packed.state_dict(), rtol=0, atol=0)


def test_pack_redacts_first_stage_path(absa_train, recipes):
    absa_train(recipes["dhg"], f"after={recipes['dhg']}", "limit=4")
    absa_train("pack", "runs/dhg", "packed/tiny")
    assert TrainingState.read(Path("packed/tiny")).settings["after"].startswith("(private")


def test_pack_keeps_own_parser_beside_another(absa_train, credited_run, parser):
    other = Parser.load(credited_run / "parser.msgpack")
    layer = next(node for node in other.nlp.get_pipe("parser").model.walk() if node.has_param("W"))
    layer.set_param("W", layer.get_param("W") + 1)
    other.save("parser.msgpack")
    absa_train("pack", credited_run, "tiny")
    assert Checkpoint("tiny").load_processor().parser.fingerprint == parser.fingerprint
    assert Parser.load("parser.msgpack").fingerprint != parser.fingerprint


def test_pack_rejects_invalid_run_or_directory(
    run_expecting_error, get_trained_model, credited_run, dhg_directory
):
    assert "has no training.json" in run_expecting_error("pack", dhg_directory, "tiny")
    assert "holds no packed model" in run_expecting_error("pack", credited_run, credited_run)
    assert "own copy of a cloze model" in run_expecting_error("pack", get_trained_model("hig2cn"), "tiny")
    assert not Path("tiny").exists()
