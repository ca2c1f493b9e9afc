import json
import shutil
from pathlib import Path

import pytest
from huggingface_hub import ModelCard

from absa_models.checkpoints import Checkpoint, read_card, render_card, write_card
from absa_models.checkpoints.model_card import render_exported_card
from absa_models.errors import InputError

from ..support.hub_environment import TINY

PERMISSIVE = {"name": "mams", "credit": "Jiang et al. 2019", "terms": "Apache-2.0", "commercial": True}
RESTRICTED = {"name": "rest14", "credit": "Pontiki 2014", "terms": "Research | only", "commercial": False}
PRIVATE_NAMES = ["/data/acme", "~/acme", "acme", "acme.csv", r"C:\acme\v1", "acme/model", "reviews/acme"]


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(TINY / "dhg", tmp_path / "model")


def update_json(path, **values):
    path.write_text(json.dumps((json.loads(path.read_bytes()) if path.exists() else {}) | values))


def build_card(directory, scores=None, **training):
    update_json(directory / "training.json", **training)
    update_json(directory / "scores.json", **scores or {})
    assert write_card(directory)
    return ModelCard.load(directory / "README.md")


@pytest.mark.parametrize("model_type", ["dhg", "hig2cn"])
def test_card_without_metadata_claims_nothing(model_type):
    card = ModelCard(read_card(Checkpoint(TINY / model_type)))
    assert model_type in card.data.tags
    assert card.data.base_model is None
    assert "No test score has been recorded" in card.text
    assert "were not recorded" in card.text
    assert "None" not in card.text


def test_card_says_what_each_score_was_measured_on(directory):
    scores = {"rest14": {"calibration_error": 0.0314, "f_all": 78.26}, "mentions": {"category_f1": 61.0}}
    epochs = [{"epoch": number, "score": score} for number, score in enumerate([60, 70.04, 65], 1)]
    settings = {"dev": ["rest14", "own.csv"]}
    text = build_card(directory, scores, settings=settings, epochs=epochs, before={"score": 52.5}).text
    assert (
        "| Test set | Strict F1 | Calibration error |\n|---|---:|---:|\n| rest14 | 78.3 | 0.031 |\n" in text
    )
    assert "| Test set | Category F1 |\n|---|---:|\n| mentions (model-labelled) | 61.0 |\n" in text
    assert "agreement with a language model" in text
    assert "70.0 after epoch 2 of 3.\nBefore fine-tuning it was 52.5.\nThe dev sets include rest14." in text


def test_card_reports_starting_weights_that_were_kept(directory):
    text = build_card(directory, epochs=[{"epoch": 1, "score": 60}], before={"epoch": 0, "score": 65}).text
    assert "did not improve the dev score of 65.0" in text
    assert "60.0" not in text


def test_card_license_follows_strictest_data(directory):
    settings = {"encoder": "FacebookAI/roberta-base", "train": ["mams"]}
    card = build_card(directory, settings=settings, data_credits=[PERMISSIVE])
    assert (card.data.license_name, card.data.base_model) == ("training-data-terms", settings["encoder"])
    assert "non-commercial" not in card.text
    assert "owner's choosing" not in card.text
    card = build_card(directory, data_credits=[PERMISSIVE, RESTRICTED, RESTRICTED | {"name": "laptop14"}])
    assert card.data.license_name == "non-commercial"
    assert "| rest14, laptop14 | Pontiki 2014 | Research / only |" in card.text


def test_card_names_model_labelled_data(directory):
    settings = {"train": ["mentions", "written"], "teacher": "dhg-base", "unlabelled": ["rest14", "own.csv"]}
    credits = [RESTRICTED | {"name": name} for name in settings["train"]]
    text = build_card(directory, settings=settings, data_credits=credits).text
    assert "model-labelled: `dhg-base` labelled raw text from rest14, the owner's files." in text
    assert "`mentions` is model-labelled" in text
    assert "`written`: model-written." in text


def test_card_describes_mentions_only_for_models_with_them(directory):
    phrases = ["implicit mentions", "requests", "one of 2 categories", ").mentions:"]
    assert [phrase for phrase in phrases if phrase in render_card(directory)] == []
    update_json(directory / "config.json", mentions=True)
    update_json(directory / "processor_config.json", categories=["price", "delivery"])
    assert [phrase for phrase in phrases if phrase in render_card(directory)] == phrases
    assert "finds only aspects" not in render_card(directory)


@pytest.mark.parametrize("name", PRIVATE_NAMES)
def test_card_omits_private_names(directory, name):
    settings = dict.fromkeys(("encoder", "start", "teacher"), name)
    settings |= {key: [name] for key in ("train", "dev", "unlabelled")}
    epochs = [{"epoch": 1, "score": 1, "sets": {name: {}}}]
    card = build_card(directory, {name: {"f_all": 50}}, settings=settings, epochs=epochs)
    assert "acme" not in card.content
    assert "| Own test set 1 | 50.0 |" in card.text
    assert "fine-tuned from another checkpoint" in card.text
    assert "owner's choosing" in card.text


@pytest.mark.parametrize(
    "edit", [lambda card: card + b"Ours.", lambda card: b"\xff" + card, lambda _: b"Ours."]
)
def test_write_card_keeps_edited_readme(directory, caplog, edit):
    build_card(directory)
    edited = edit((path := directory / "README.md").read_bytes())
    path.write_bytes(edited)
    assert not write_card(directory)
    assert path.read_bytes() == edited
    assert "not updated" in caplog.text


def test_write_card_replaces_unedited_readme_with_windows_line_endings(directory):
    (directory / "README.md").write_text(render_card(directory), encoding="utf-8", newline="\r\n")
    assert "| rest14 | 50.0 |" in build_card(directory, {"rest14": {"f_all": 50}}).text


def test_exported_card_keeps_edits_and_replaces_usage(directory):
    edited = render_card(directory).replace("## Limits", "Our note.\n\n## Limits")
    (directory / "README.md").write_text(edited, encoding="utf-8")
    card = render_exported_card(directory, directory, name="team/model")
    assert card.count('"team/model"') == 3
    assert card.split("## Use")[0] == edited.split("## Use")[0]
    assert card.split("## Scores")[1] == edited.split("## Scores")[1]


def test_exported_format_1_card_omits_private_names(directory):
    update_json(directory / "training.json", settings={"start": "acme/base"})
    update_json(directory / "scores.json", **{"acme/gold": {"f_all": 50}})
    (directory / "README.md").write_text(
        "---\nbase_model: acme/base\n---\n"
        "| acme/gold | 50.0 |\nIt was fine-tuned from `acme/base`. Our note.\n"
    )
    assert render_exported_card(directory, directory, name="team/model") == (
        "---\n---\n| Own test set 1 | 50.0 |\nIt was fine-tuned from (private). Our note.\n"
    )


def test_write_card_rejects_directory_without_checkpoint(tmp_path):
    with pytest.raises(InputError, match=r"no config\.json"):
        write_card(tmp_path)
    assert list(Path(tmp_path).iterdir()) == []
