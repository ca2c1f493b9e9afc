import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from absa_models.errors import InputError
from absa_train.recipe import RECIPES_DIRECTORY, Recipe
from absa_train.training.stages import resolve_stages

DOCS = Path(__file__).parents[2] / "docs"


def test_load_applies_overrides_and_merges_mappings():
    overrides = [
        "config.layers=2",
        "config.dropout=1e-1",
        "train=[a.csv, b]",
        "caps.a.csv=3",
        "dev=c: #1.csv",
    ]
    recipe = Recipe.load("papers/hig2cn", [*overrides, "output=2027", "mixed_precision=no", "parser=null"])
    assert recipe.config == {"hidden_size": 768, "dropout": 0.1, "layers": 2, "residual": False}
    assert (recipe.train, recipe.caps, recipe.dev) == (["a.csv", "b"], {"a.csv": 3}, ["c: #1.csv"])
    assert (recipe.output, recipe.mixed_precision, recipe.parser) == ("2027", "no", None)


def test_load_inherits_all_keys_but_output():
    Path("mine").mkdir()
    Path("mine/base.yaml").write_text("extends: papers/dhg\noutput: kept\nmixed_precision: no")
    Path("mine/next.yaml").write_text("extends: base.yaml\nconfig: {steps: 1}\nwarmup: 2e-1")
    recipe = Recipe.load("mine/next.yaml")
    assert (recipe.epochs, recipe.warmup, recipe.mixed_precision) == (200, 0.2, "no")
    assert (recipe.config["steps"], recipe.config["hidden_size"]) == (1, 300)
    assert Path(recipe.output) == Path("runs/next")


@pytest.mark.parametrize(
    "path", sorted(set(RECIPES_DIRECTORY.rglob("*.yaml")) - {RECIPES_DIRECTORY / "finetune.yaml"}), ids=str
)
def test_built_in_recipes_are_valid(path):
    assert resolve_stages(Recipe.load(path))[-1].recipe.model in ("dhg", "hig2cn")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("epoch=3", "unknown key 'epoch' (did you mean 'epochs'?)"),
        ("epochs", "the form key=value"),
        ("epochs=many", "epochs should be a valid integer, got 'many'"),
        ("epochs=2.5", "epochs should be a valid integer"),
        ("epochs=0", "epochs should be greater than 0"),
        ("limit=-1", "limit should be greater than 0"),
        ("decay=2", "decay should be a valid boolean"),
        ("warmup=100", "warmup should be less than or equal to 1"),
        ("caps.mams=half", "caps.mams should be a valid integer"),
        ("train=[]", "train is required"),
        ("train=[a", "not valid YAML"),
        ("train=lables.csv", "'lables.csv' is not a file"),
        ("model=bert", "should be 'dhg' or 'hig2cn'"),
        ("mixed_precision=half", "should be 'auto', 'no', 'bf16' or 'fp16'"),
        ("vectors=res15", "exactly one of"),
        ("log_with=tensorbaord", "unknown trackers"),
        ("after=two-stages.yaml", "at most two stages"),
        ("after=nothing", "'nothing' is neither a file nor built in"),
        ("config.layers=2", "Unknown config keys ['layers']"),
        ("config.edges=all", "edges must be 'syntax' or 'pmi'"),
        ("processor.attributes=2", "Unknown processor keys ['attributes']"),
        ("encoder=nobody/nothing", "Could not get the files of 'nobody/nothing'"),
    ],
)
def test_train_rejects_invalid_recipe_before_writing(change, message, run_expecting_error, recipes):
    Path("two-stages.yaml").write_text("{train: mams, after: corpus-check}")
    assert message in run_expecting_error(recipes["dhg"], change)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "key: value"), ("a: [", "not valid YAML"), ("extends: mine.yaml", "extends itself")],
)
def test_load_rejects_invalid_file_in_one_line(content, message, run_expecting_error):
    Path("mine.yaml").write_text(content)
    assert re.fullmatch(f".*{message}.*", run_expecting_error("mine.yaml"))


def test_load_lists_built_in_recipes_for_unknown_name(run_expecting_error):
    assert "papers/dhg-short" in run_expecting_error("dgh")


@given(st.sampled_from([*Recipe.model_fields]), st.text("01e-.[]{}:, \"'ano", max_size=8))
def test_load_gives_serializable_recipe_or_input_error(key, value):
    try:
        recipe = Recipe.load("papers/dhg", [f"{key}={value}"])
    except InputError:
        reject()
    assert Recipe(**json.loads(json.dumps(recipe.settings))).settings == recipe.settings


def test_load_lists_every_invalid_key():
    with pytest.raises(InputError, match=r"epochs should .*; seed should "):
        Recipe.load("papers/dhg", ["epochs=0", "seed=x"])


def test_load_opens_no_checkpoint():
    assert Recipe.load("finetune", start="nobody/nothing", train="mams").model is None


def test_start_rejects_keys_that_checkpoint_sets(run_expecting_error, recipes, dhg_directory, labels):
    assert "gives a dhg model" in run_expecting_error(
        "finetune", dhg_directory, labels, "new", "model=hig2cn"
    )
    assert "start cannot be combined" in run_expecting_error(
        "finetune", dhg_directory, labels, "new", "config.steps=1"
    )
    assert "Set it as start" in run_expecting_error(recipes["dhg"], f"encoder={dhg_directory}")


@pytest.mark.parametrize("change", [{"max_position_embeddings": 128}, {"is_encoder_decoder": True}])
def test_train_rejects_unsuitable_encoder(change, run_expecting_error, recipes, encoder_directory):
    config = Path(shutil.copytree(encoder_directory, "odd"), "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    assert "odd cannot be the encoder" in run_expecting_error(recipes["dhg"], "encoder=odd")


def test_finetune_reports_invalid_row(run_expecting_error, dhg_directory):
    Path("mine.csv").write_text("text,aspect,polarity\nThe zip sticks.,cuff,negative\n")
    assert "row 1: 'cuff' is not in the text" in run_expecting_error(
        "finetune", dhg_directory, "mine.csv", "new"
    )


def test_train_prints_data_warning_once(absa_train, recipes):
    rows = [f"The zip sticks {number} times.,zip,negative" for number in range(8)]
    Path("mine.csv").write_text("\n".join(["text,aspect,polarity", *rows, "It came.,,"]))
    assert absa_train(recipes["dhg"], "train=mine.csv", "epochs=1").err.count("Warning: mine.csv") == 1


def test_parser_command_reports_missing_teacher(run_expecting_error):
    assert "no_such_pipeline" in run_expecting_error("parser", "no_such_pipeline", "parser")


def test_main_reports_missing_extra(run_expecting_error, monkeypatch):
    monkeypatch.setitem(sys.modules, "datasets", None)
    assert "datasets, from the 'train' extra" in run_expecting_error("dhg-small")


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "absa_train", "-h"], capture_output=True, timeout=120
    )
    assert b"absa-train RECIPE" in done.stdout
    assert not re.search(rb"\b(torch|transformers|spacy|datasets|numpy)\b", done.stderr)


def test_docs_describe_every_key():
    page = (DOCS / "training.md").read_text(encoding="utf-8")
    assert not [key for key in Recipe.model_fields if f"`{key}`" not in page]


def test_documented_recipe_is_valid():
    page = (DOCS / "training.md").read_text(encoding="utf-8")
    Path("mine.yaml").write_text(re.search(r"```yaml.*?\n(.*?)```", page, re.DOTALL)[1])
    assert Recipe.load("mine.yaml").train == ["labels.csv"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_load_reads_windows_encodings(encoding):
    Path("mine.yaml").write_text("encoder: a/b\ntrain: C:\\café.csv\n", encoding=encoding, newline="\r\n")
    assert Recipe.load("mine.yaml").train == ["C:\\café.csv"]
