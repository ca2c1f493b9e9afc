"""Loading from the Hub: revisions, tokens, caches and shards."""

from pathlib import Path

import pytest
from transformers import AutoModel, AutoProcessor

import absa_models.models  # noqa: F401

from ...support.fake_hub import TOKEN, read_files
from ...support.hub_environment import (
    BUNDLED_NAMES,
    TEXT,
    TINY,
    assert_same_analysis,
    build_analysis_script,
    read_expected_analysis,
)

pytestmark = pytest.mark.slow
for_each_model_type = pytest.mark.parametrize("model_type", BUNDLED_NAMES)


def list_paths(directory):
    return {path for path in directory.rglob("*") if "__pycache__" not in path.parts}


@for_each_model_type
def test_private_model_needs_token(user, hub, model_type):
    hub.add(name := f"team/private-{model_type}", TINY / model_type, private=True)
    assert (
        "your token if the model is private"
        in user.python(build_analysis_script(model_type, name), HF_TOKEN="").error
    )
    assert_same_analysis(
        user.python(build_analysis_script(model_type, name, f"token={TOKEN!r}"), HF_TOKEN="").json,
        read_expected_analysis(model_type),
    )


@for_each_model_type
def test_revision_applies_to_every_file(user, hub, model_type):
    first = hub.add(name := f"team/revised-{model_type}", TINY / model_type)
    hub.repositories[name].commit(dict.fromkeys(read_files(TINY / model_type), b"damaged"))
    assert_same_analysis(
        user.python(build_analysis_script(model_type, name, f"revision={first!r}")).json,
        read_expected_analysis(model_type),
    )
    assert "Could not" in user.python(build_analysis_script(model_type, name)).error


@pytest.mark.parametrize("bundled", [False, True])
@for_each_model_type
def test_loading_writes_only_to_cache(hub_environment, user, hub, model_type, bundled):
    hub.add(f"team/cached-{model_type}", TINY / model_type)
    name = BUNDLED_NAMES[model_type] if bundled else f"team/cached-{model_type}"
    before = list_paths(hub_environment.home), list_paths(hub_environment.clone)
    online = user.python(build_analysis_script(model_type, name, "cache_dir='cache'")).json
    assert (list_paths(hub_environment.home), list_paths(hub_environment.clone)) == before
    assert [path.name for path in Path().iterdir()] == ["cache"]
    hub.requests.clear()
    assert (
        user.python(build_analysis_script(model_type, name, "cache_dir='cache', local_files_only=True")).json
        == online
    )
    assert hub.requests == []
    assert_same_analysis(online, read_expected_analysis(model_type), tolerance=1e-3)


def test_inference_prints_and_writes_nothing(hub_environment, user):
    code = f"""
import sys
from absa_models import AspectAnalyzer, TargetClassifier
analyzer = AspectAnalyzer.from_pretrained(fast=False)
classifier = TargetClassifier.from_pretrained(fast=False)
print("loaded", file=sys.stderr)
sys.addaudithook(lambda event, args: event == "open" and "w" in (args[1] or "") and print("wrote", args[0]))
analyzer({TEXT!r}), list(analyzer.pipe([{TEXT!r}] * 3)), classifier({TEXT!r}, ["food"])
"""
    result = user.python(code)
    assert result.output == ""
    assert result.stderr.endswith("loaded\n")


def test_repository_code_is_not_run(user, hub):
    assert user.absa("export", TINY / "dhg", "model").output
    for path in Path("model").glob("*.py"):
        path.write_text("raise SystemExit('ran')")
    hub.add("team/with-code", Path("model"))
    assert_same_analysis(
        user.python(build_analysis_script("dhg", "team/with-code")).json, read_expected_analysis("dhg")
    )


def test_sharded_checkpoint_loads_from_hub(user, hub):
    for part in (AutoModel, AutoProcessor):
        options = {"max_shard_size": "20KB"} if part is AutoModel else {}
        part.from_pretrained(TINY / "dhg").save_pretrained("sharded", **options)
    hub.add("team/sharded", Path("sharded"))
    script = build_analysis_script("dhg", "team/sharded") + "assert analyzer.fingerprint"
    assert_same_analysis(user.python(script).json, read_expected_analysis("dhg"))
