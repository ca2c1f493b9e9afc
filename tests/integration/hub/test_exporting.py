"""`absa export`, and what its directorys load with."""

import json
import shutil
from pathlib import Path

import pytest

from absa_models import AspectAnalyzer
from absa_models.checkpoints.model_card import write_card
from absa_models.exporting import export

from ...support.fake_hub import read_files
from ...support.hub_environment import (
    BUNDLED_NAMES,
    TEXT,
    TINY,
    assert_same_analysis,
    build_analysis_script,
    build_remote_code_script,
    read_expected_analysis,
)
from ...support.subprocess_runner import SubprocessRunner

pytestmark = pytest.mark.slow
for_each_model_type = pytest.mark.parametrize("model_type", BUNDLED_NAMES)


@pytest.fixture(scope="module")
def offline(hub_environment, tmp_path_factory):
    with SubprocessRunner(
        hub_environment.environment | {"HF_HOME": tmp_path_factory.mktemp("empty"), "HF_HUB_OFFLINE": 1}
    ) as user:
        yield user


@for_each_model_type
def test_export_loads_without_network_cache_or_package(user, offline, hub, model_type):
    assert user.absa("export", BUNDLED_NAMES[model_type], "new/model").output == "Wrote new/model.\n"
    bundled, exported = (
        user.python(build_analysis_script(model_type, BUNDLED_NAMES[model_type])).json,
        read_files(Path()),
    )
    hub.requests.clear()
    assert_same_analysis(
        offline.python(build_analysis_script(model_type, "new/model")).json, bundled, tolerance=1e-6
    )
    assert_same_analysis(
        offline.python(build_remote_code_script(model_type, "new/model")).json, bundled, tolerance=1e-6
    )
    assert hub.requests == []
    assert read_files(Path()) == exported
    assert {Path(name).suffix for name in exported} == {".json", ".md", ".msgpack", ".py", ".safetensors"}
    assert len({path.stat().st_mode for path in Path().rglob("*.*")}) == 1


@pytest.mark.network
def test_export_of_default_model_predicts_the_same_offline(offline, tmp_path, monkeypatch):
    export("dhg-small", tmp_path / "model")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    expected = AspectAnalyzer.from_pretrained(fast=False)(TEXT).to_dict()
    assert expected["aspects"]
    assert_same_analysis(offline.python(build_analysis_script("dhg", tmp_path / "model")).json, expected)
    assert list(Path().iterdir()) == []


def test_uncached_model_offline_names_the_cause(user, offline):
    assert "downloads on first use" in offline.python(build_analysis_script("dhg", "team/elsewhere")).error


@for_each_model_type
def test_export_from_hub_equals_its_source(user, hub, model_type):
    export(TINY / model_type, "first")
    Path("first/README.md").write_text(Path("first/README.md").read_text() + "\nOur own note.\n")
    revision = hub.add(name := f"team/exported-{model_type}", Path("first"))
    hub.repositories[name].commit({"README.md": b"later"})
    assert user.absa("export", name, "second", "--revision", revision).output
    first, second = read_files(Path("first")), read_files(Path("second"))
    assert first.keys() == second.keys()
    # transformers notes in a tokenizer's settings whether it was loaded from a directory.
    assert [
        name
        for name in first
        if first[name].replace(b'"is_local": true', b'"is_local": false') != second[name]
    ] == []


def test_export_keeps_credits_for_later_cards(user):
    assert user.absa("export", "dhg-small", "model").output
    card = Path("model/README.md").read_text()
    assert "Pontiki" in card
    assert write_card("model")
    assert Path("model/README.md").read_text() == card


@pytest.mark.parametrize("target", ["model", "model/config.json", "."])
def test_export_overwrites_nothing(user, target):
    shutil.copytree(TINY / "dhg", "model")
    before = read_files(Path())
    assert "new or empty directory" in user.absa("export", "model", target).error
    assert read_files(Path()) == before


def test_export_fills_empty_directory(user):
    export(TINY / "dhg", ".")
    assert_same_analysis(
        AspectAnalyzer.from_pretrained(".", fast=False)(TEXT).to_dict(), read_expected_analysis("dhg")
    )


def test_failed_export_leaves_no_files(tmp_path, monkeypatch):
    def raise_disk_full(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr("absa_models.exporting.render_exported_card", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        export(TINY / "dhg", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_export_of_unknown_model_prints_one_line(user):
    error = user.absa("export", "dhg-tiny", "model").error
    assert error.count("\n") == 1
    assert "dhg-small" in error
    assert not Path("model").exists()


def test_processor_without_attributes_saves_no_cloze_path(build_model, tmp_path):
    processor = build_model("hig2cn")[1]
    processor.attributes = 0
    processor.save_pretrained(tmp_path)
    assert json.loads((tmp_path / "processor_config.json").read_bytes())["cloze_model"] is None
    assert not (tmp_path / "cloze").exists()
