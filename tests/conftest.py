"""Tiny models with random weights, built in memory, and the bundled models."""

import os
import string
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests import onnxruntime before the library does
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")

# What the tests generate stays out of the user's caches; downloaded encoders are shared. Libraries read
# these variables when they are imported, which is before any fixture runs.
CACHES = TemporaryDirectory(prefix="absa-tests-")
os.environ["HF_DATASETS_CACHE"] = f"{CACHES.name}/datasets"
os.environ["HF_ASSETS_CACHE"] = f"{CACHES.name}/assets"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

WORDS = "the was is but and great awful fine food service soup staff screen battery life price room pool menu"


FIXTURE_MARKERS = {"bundled_analyzer": "network", "bundled_classifier": "network", "browser": "browser"}


@pytest.hookimpl(tryfirst=True)  # before -m deselects
def pytest_collection_modifyitems(items):
    for item in items:
        for name in FIXTURE_MARKERS.keys() & item.fixturenames:
            item.add_marker(FIXTURE_MARKERS[name])


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")


def pytest_unconfigure():
    CACHES.cleanup()


@pytest.fixture(scope="session")
def parser():
    from absa_models.checkpoints.loading import BUNDLED_PARSER_PATH
    from absa_models.models.parsing import Parser

    return Parser.load(BUNDLED_PARSER_PATH)


@pytest.fixture(scope="session")
def encoder_directory(tmp_path_factory):
    """A tiny BERT with a masked-LM head, and its tokenizer."""
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    characters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split(), *characters, *string.punctuation]
    tokens += [f"##{character}" for character in characters]
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=24,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
    )
    directory = tmp_path_factory.mktemp("encoder")
    BertForMaskedLM(config).save_pretrained(directory)
    BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(directory)
    return directory


@pytest.fixture(scope="session")
def build_model(encoder_directory, parser):
    """``build_model("dhg", **config)`` gives a fresh tiny model, in eval mode, and its processor."""
    import torch
    from transformers import AutoTokenizer

    from absa_models.models.registry import MODEL_CLASSES

    def build_model(model_type, **config):
        model_class, processor_class = MODEL_CLASSES[model_type]
        if model_type == "dhg":
            config = {"link_threshold": 0.4, "link_priors": [0.2, 0.2, 0.2]} | config
        torch.manual_seed(0)
        model = model_class.from_encoder(str(encoder_directory), **{"hidden_size": 16} | config)
        cloze = {"cloze_model": str(encoder_directory), "attributes": 3} if model_type == "hig2cn" else {}
        return model.eval(), processor_class(
            AutoTokenizer.from_pretrained(encoder_directory), parser, **cloze
        )

    return build_model


def _save(parts, directory):
    for part in parts:
        part.save_pretrained(directory)
    return directory


@pytest.fixture(scope="session")
def dhg_directory(build_model, tmp_path_factory):
    """A tiny standard checkpoint."""
    return _save(build_model("dhg"), tmp_path_factory.mktemp("dhg"))


@pytest.fixture(scope="session")
def hig2cn_directory(build_model, tmp_path_factory):
    """A tiny standard checkpoint, with its cloze model inside."""
    return _save(build_model("hig2cn"), tmp_path_factory.mktemp("hig2cn"))


@pytest.fixture(scope="module")
def analyzer(dhg_directory):
    from absa_models import AspectAnalyzer

    return AspectAnalyzer.from_pretrained(dhg_directory, fast=False)


@pytest.fixture(scope="module")
def classifier(hig2cn_directory):
    from absa_models import TargetClassifier

    return TargetClassifier.from_pretrained(hig2cn_directory, fast=False)


@pytest.fixture(scope="session")
def bundled_analyzer():
    from absa_models import AspectAnalyzer

    return AspectAnalyzer.from_pretrained()


@pytest.fixture(scope="session")
def bundled_classifier():
    from absa_models import TargetClassifier

    return TargetClassifier.from_pretrained()
