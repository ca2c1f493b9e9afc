"""Tiny recipes on invented sentences. Nothing here may download."""

import itertools
import json
from pathlib import Path

import pytest
import yaml
from accelerate.state import AcceleratorState

from absa_train.cli import main

NOUNS = ("food", "service", "soup", "staff", "screen", "room")
OPINIONS = {"great": "positive", "awful": "negative"}


def pytest_collection_modifyitems(items):
    for item in items:  # these fixtures build a model or train one
        if {"recipes", "dhg_directory", "hig2cn_directory"} & {
            *item.fixturenames
        } and item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def features_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("examples")


@pytest.fixture(autouse=True)
def isolate_environment(tmp_path, monkeypatch, features_cache):
    """Work offline in an empty directory, which is also the data directory, and on the CPU."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ABSA_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("ACCELERATE_USE_CPU", "true")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", features_cache)


@pytest.fixture(scope="session")
def labels(tmp_path_factory):
    """Thirty texts like "the food was great but the room was awful", with their opinions marked."""
    lines = []
    for number, nouns in enumerate(itertools.permutations(NOUNS, 2)):
        words = [*OPINIONS][:: 1 if number % 2 else -1]
        text = " but ".join(f"the {noun} was {word}" for noun, word in zip(nouns, words, strict=True))
        spans = {
            w: {"term": w, "start": text.index(w), "end": text.index(w) + len(w)} for w in (*nouns, *words)
        }
        aspects = [
            spans[noun] | {"polarity": OPINIONS[word], "opinions": [spans[word]]}
            for noun, word in zip(nouns, words, strict=True)
        ]
        lines.append(json.dumps({"text": text, "aspects": aspects, "marks_opinions": True}))
    path = tmp_path_factory.mktemp("labels") / "labels.jsonl"
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="session")
def recipes(tmp_path_factory, encoder_directory, labels):
    """A recipe file for each model type."""
    directory, paths = tmp_path_factory.mktemp("recipes"), {}
    shared = {
        "encoder": str(encoder_directory),
        "train": [str(labels)],
        "config": {"hidden_size": 16},
        "epochs": 2,
        "batch_size": 8,
        "encoder_learning_rate": 1e-3,
        "graph_learning_rate": 1e-2,
        "frozen_embeddings": False,
        "mixed_precision": "no",
    }
    for model_type, processor in {"dhg": {}, "hig2cn": {"cloze_model": str(encoder_directory)}}.items():
        paths[model_type] = directory / f"{model_type}.yaml"
        paths[model_type].write_text(yaml.safe_dump(shared | {"model": model_type, "processor": processor}))
    return paths


@pytest.fixture
def absa_train(capsys):
    """Run the command in this process, and return what it printed."""

    def run(*words):
        capsys.readouterr()
        try:
            main([*map(str, words)])
        finally:
            AcceleratorState._reset_state(reset_partial_state=True)  # it is shared by the whole process
        return capsys.readouterr()

    return run


@pytest.fixture
def run_expecting_error(absa_train):
    """Run the command, and return its error message."""

    def run(*words):
        with pytest.raises(SystemExit) as caught:
            absa_train(*words)
        assert caught.value.code.startswith("absa-train: ")
        return caught.value.code

    return run


@pytest.fixture
def get_trained_model(absa_train, recipes, tmp_path_factory):
    """Return the directory of a model of some type that has learned `labels`. Tests must not change it."""

    def get_directory(model_type):
        output = tmp_path_factory.getbasetemp() / f"trained-{model_type}"
        absa_train(recipes[model_type], "epochs=30", f"output={output}")  # a finished run is not repeated
        return output

    return get_directory
