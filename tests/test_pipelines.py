"""`transformers.pipeline`: bundled names, backend selection and rejected inputs."""

import shutil

import pandas as pd
import pytest
import torch
from transformers import pipeline

from absa_models.checkpoints import Checkpoint, list_bundled_models
from absa_models.errors import InputError, InputTypeError
from absa_models.models import TorchRunner
from absa_models.runtime import OnnxRunner

TEXT = "Great service but dreadful food!"


@pytest.mark.network
@pytest.mark.parametrize("name", list_bundled_models())
def test_pipeline_loads_bundled_model_by_name(name):
    config = Checkpoint(name).config
    task, options = (
        ("aspect-sentiment", {})
        if config.model_type == "dhg"
        else ("target-sentiment", {"targets": ["service", "food"]})
    )
    loaded = pipeline(task, model=name, fast=False)
    assert loaded.model.config.encoder_config.hidden_size == config.encoder_config.hidden_size
    aspects = loaded(TEXT, **options)["aspects"]
    assert [(each["term"], each["polarity"]) for each in aspects] == [
        ("service", "positive"),
        ("food", "negative"),
    ]


@pytest.mark.slow
def test_pipeline_quantizes_only_model_that_it_loaded(dhg_directory):
    by_name = pipeline("aspect-sentiment", model=dhg_directory, device="cpu")
    assert isinstance(by_name.analyzer.runner, OnnxRunner)
    for options in [{"model": by_name.model}, {"model": dhg_directory, "fast": False}]:
        assert isinstance(pipeline("aspect-sentiment", **options).analyzer.runner, TorchRunner)
    by_name.model.polarity[-1].bias.data = torch.tensor([0.0, 0, 100])
    assert {
        each["polarity"] for each in by_name("The soup was great but the staff is awful.")["aspects"]
    } == {"neutral"}


def test_pipeline_rejects_bundled_name_shadowed_by_directory(dhg_directory, tmp_path, monkeypatch):
    shutil.copytree(dhg_directory, tmp_path / "dhg-small")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="both a bundled model and a checkpoint"):
        pipeline("aspect-sentiment", model="dhg-small")


def test_pipeline_rejects_data_frame(analyzer):
    loaded = pipeline("aspect-sentiment", model=analyzer.model, processor=analyzer.processor)
    with pytest.raises(InputTypeError, match=r"column names.*frame\['text'\]"):
        loaded(pd.DataFrame({"text": [TEXT]}))


def test_pipeline_rejects_unavailable_device(analyzer):
    with pytest.raises(InputError, match="not available"):
        pipeline("aspect-sentiment", model=analyzer.model, device=f"cuda:{torch.cuda.device_count()}")
