"""Checkpoints of every earlier format open; newer and damaged ones are rejected with a reason."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel, AutoProcessor

from absa_models import AspectAnalyzer, TargetClassifier
from absa_models.checkpoints import render_card
from absa_models.errors import AbsaError
from absa_models.exporting import export
from absa_models.models.configuration_base import FORMAT_VERSION

from ..support.hub_environment import FIXTURES, TEXT, TINY, assert_same_analysis, read_expected_analysis

ANALYZERS = {"dhg": AspectAnalyzer, "hig2cn": TargetClassifier}
FILES = [
    (model_type, path.relative_to(TINY / model_type).as_posix())
    for model_type in ANALYZERS
    for path in sorted((TINY / model_type).rglob("*.*"))
    if model_type == "dhg" or path.parent.name == "cloze"
]


def load(model_type, directory):
    return ANALYZERS[model_type].from_pretrained(directory, fast=False)


@pytest.mark.parametrize("model_type", ANALYZERS)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_checkpoint_of_every_format_gives_its_stored_predictions(version, model_type):
    directory = FIXTURES / f"format-{version}"
    analyzer = load(model_type, directory / model_type)
    assert analyzer.model.config.format_version == version
    for expected in json.loads((directory / "answers.json").read_bytes())[model_type]:
        spans = [(aspect["start"], aspect["end"]) for aspect in expected["aspects"]]
        analysis = analyzer(expected["text"], spans) if model_type == "hig2cn" else analyzer(expected["text"])
        assert_same_analysis(analysis.to_dict(), expected)
        assert [
            (each.term, each.category, each.is_request) for each in (*analysis.aspects, *analysis.implicit)
        ] == [
            (each["term"], each.get("category"), each.get("is_request", False))
            for each in (*expected["aspects"], *expected.get("implicit", ()))
        ]


def test_format_1_packed_checkpoint_gives_its_stored_predictions(monkeypatch):
    monkeypatch.chdir(TINY)  # it names its encoder by a relative path
    analyzer = load("dhg", "packed/dhg")
    for expected in json.loads((TINY / "packed/answers.json").read_bytes()):
        assert_same_analysis(analyzer(expected["text"]).to_dict(), expected)
    assert "Pontiki" in render_card(TINY / "packed/dhg")


@pytest.mark.parametrize(
    ("version", "message"), [(FORMAT_VERSION + 1, "Upgrade absa-models"), ("one", "format_version")]
)
@pytest.mark.parametrize(
    "read", [AutoConfig.from_pretrained, AutoModel.from_pretrained, AspectAnalyzer.from_pretrained]
)
def test_unknown_format_version_is_rejected(tmp_path, read, version, message):
    config = shutil.copytree(TINY / "dhg", tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"format_version": version}))
    with pytest.raises(ValueError, match=message):
        read(config.parent)


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["missing", "empty", "truncated", "pointer"])
@pytest.mark.parametrize(("model_type", "name"), FILES)
def test_damaged_file_is_rejected(tmp_path, model_type, name, damage):
    directory = shutil.copytree(TINY / model_type, tmp_path / "model")
    content = (directory / name).read_bytes()
    (directory / name).unlink()
    pointer = b"version https://git-lfs.github.com/spec/v1\n"  # what a clone without LFS leaves
    if damage != "missing":
        (directory / name).write_bytes(
            {"empty": b"", "truncated": content[: len(content) // 2], "pointer": pointer}[damage]
        )
    with pytest.raises(AbsaError, match=r"Could not (read|get the files of) .*model"):
        load(model_type, directory)
    with pytest.raises(AbsaError, match="Could not"):
        export(directory, tmp_path / "export")
    assert not (tmp_path / "export").exists()


def test_missing_tensors_are_rejected(tmp_path):
    weights = shutil.copytree(TINY / "dhg", tmp_path / "model") / "model.safetensors"
    save_file(dict(list(load_file(weights).items())[1:]), tmp_path / "fewer")
    (tmp_path / "fewer").replace(weights)
    with pytest.raises(ValueError, match="lack 1 tensors"):
        load("dhg", weights.parent)


@pytest.mark.parametrize("read", [AutoModel.from_pretrained, lambda directory: load("dhg", directory)])
def test_pickled_weights_are_not_opened(tmp_path, read):
    directory = shutil.copytree(TINY / "dhg", tmp_path / "model")
    torch.save(load_file(directory / "model.safetensors"), directory / "pytorch_model.bin")
    (directory / "model.safetensors").unlink()
    with pytest.raises(OSError, match="safetensors"):
        read(directory)


def test_lazy_parts_load_after_working_directory_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(FIXTURES)
    model = AutoModel.from_pretrained("format-1/hig2cn")
    processor = AutoProcessor.from_pretrained("format-1", subfolder="hig2cn")
    monkeypatch.chdir(tmp_path)
    for each in (processor, model.load_processor()):
        inputs = each(TEXT, ["service", "food"])
        assert_same_analysis(each.postprocess(inputs, model(**inputs))[0], read_expected_analysis("hig2cn"))


def test_saved_parser_omits_training_paths(tmp_path):
    processor = AutoProcessor.from_pretrained(TINY / "dhg")
    processor.parser.nlp.config["paths"] = {"train": "/home/someone/train.spacy"}
    processor.save_pretrained(tmp_path)
    assert b"someone" not in (tmp_path / "parser.msgpack").read_bytes()
