"""Fixtures: the fake Hub, and a user whose clone of the project bundles the tiny checkpoints."""

import json
import os
import shutil
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from .fake_hub import TOKEN, FakeHubServer
from .subprocess_runner import SubprocessRunner

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
TINY = FIXTURES / "format-1"
BUNDLED_NAMES = {"dhg": "dhg-small", "hig2cn": "hig2cn-base"}
TEXT = "Great service but dreadful food!"
LABELED_SPANS = [("service", 6, 13, "positive"), ("food", 27, 31, "negative")]
NO_PACKAGE = "import sys; assert 'absa_models' not in sys.modules; sys.modules['absa_models'] = None\n"

PACK_SCRIPT = """
from absa_models.checkpoints import Checkpoint, get_bundled_path, packing, write_card

checkpoint, directory = Checkpoint({source!r}), get_bundled_path({name!r})
processor = checkpoint.load_processor()
processor.cloze_model, processor.cloze_revision = {encoder!r}.values()
packing.pack_checkpoint(checkpoint.load_model(), processor, directory, encoder={encoder!r}, bits=1)
credit = dict(name="rest14", credit="Pontiki et al. 2014", terms="Research only", commercial=False)
training = dict(settings=dict(train=["rest14"]), data_credits=[credit])
(directory / "training.json").write_text(json.dumps(training))
write_card(directory)
"""


def get_labeled_spans(record):
    return [
        (aspect["term"], aspect["start"], aspect["end"], aspect["polarity"]) for aspect in record["aspects"]
    ]


def get_opinion_spans(aspect):
    return [(opinion["term"], opinion["start"], opinion["end"]) for opinion in aspect.get("opinions", [])]


def assert_same_analysis(actual, expected, tolerance=1e-4):
    """Two records agree: in their spans and labels exactly, and in their scores closely."""
    assert actual["text"] == expected["text"]
    assert get_labeled_spans(actual) == get_labeled_spans(expected)
    for one, other in zip(actual["aspects"], expected["aspects"], strict=True):
        assert one["scores"] == pytest.approx(other["scores"], abs=tolerance)
        assert one.get("attributes", []) == other.get("attributes", [])
        assert get_opinion_spans(one) == get_opinion_spans(other)


def read_expected_analysis(model_type):
    """Return the tiny checkpoint's stored analysis of `TEXT`."""
    return json.loads((TINY / "answers.json").read_bytes())[model_type][0]


def build_analysis_script(model_type, name, options=""):
    """Return code that prints a model's analysis of `TEXT`."""
    analyzer, targets = {
        "dhg": ("AspectAnalyzer", ""),
        "hig2cn": ("TargetClassifier", "['service', 'food']"),
    }[model_type]
    return (
        f"import json; from absa_models import {analyzer}\n"
        f"analyzer = {analyzer}.from_pretrained({str(name)!r}, fast=False, {options})\n"
        f"print(json.dumps(analyzer({TEXT!r}, {targets}).to_dict()))\n"
    )


def build_remote_code_script(model_type, name):
    """Return the same, through the checkpoint's own code, in a process that cannot import ours."""
    targets = "['service', 'food']" if model_type == "hig2cn" else ""
    return NO_PACKAGE + (
        "import json; from transformers import AutoModel, AutoProcessor\n"
        f"processor = AutoProcessor.from_pretrained({name!r}, trust_remote_code=True)\n"
        f"model = AutoModel.from_pretrained({name!r}, trust_remote_code=True)\n"
        f"inputs = processor({TEXT!r}, {targets})\n"
        "print(json.dumps(processor.postprocess(inputs, model(**inputs))[0]))\n"
    )


class HubTestEnvironment:
    def __init__(self, directory, stack):
        self.hub = stack.enter_context(FakeHubServer())
        threading.Thread(target=self.hub.serve_forever, daemon=True).start()
        stack.callback(self.hub.shutdown)

        self.clone, self.home = directory / "clone", directory / "home"
        ignored = shutil.ignore_patterns("pretrained")
        for tree in ("absa_models", "app", "assets", "docs"):
            shutil.copytree(ROOT / tree, self.clone / tree, ignore=ignored)
        for name in ("README.md", "LICENSE", "app.py", "requirements.txt"):
            shutil.copy(ROOT / name, self.clone)
        (self.clone / "absa_models/pretrained").mkdir()
        shutil.copy(TINY / "dhg/parser.msgpack", self.clone / "absa_models/pretrained")

        self.environment = {
            "HF_ENDPOINT": self.hub.url,
            "HF_HUB_DISABLE_XET": 1,
            "HF_HUB_DISABLE_TELEMETRY": 1,
        }
        paths = filter(None, [str(self.clone), os.getenv("PYTHONPATH")])
        own = {"HF_HOME": self.home, "HF_TOKEN": TOKEN, "PYTHONPATH": os.pathsep.join(paths)}
        self.user = stack.enter_context(SubprocessRunner(self.environment | own))
        encoder = {"name": "tiny/encoder", "revision": self.hub.add("tiny/encoder", TINY / "hig2cn/cloze")}
        steps = [
            PACK_SCRIPT.format(source=str(TINY / key), name=name, encoder=encoder)
            for key, name in BUNDLED_NAMES.items()
        ]
        assert self.user.python("\n".join(["import json", *steps])).output == ""


@pytest.fixture(scope="session")
def hub_environment(tmp_path_factory):
    with ExitStack() as stack:
        yield HubTestEnvironment(tmp_path_factory.mktemp("hub_environment"), stack)


@pytest.fixture
def hub(hub_environment):
    return hub_environment.hub


@pytest.fixture
def user(hub_environment, tmp_path, monkeypatch):
    """Signed in to the fake Hub, and working in an empty directory."""
    monkeypatch.chdir(tmp_path)
    return hub_environment.user
