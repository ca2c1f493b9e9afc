import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from accelerate import tracking
from safetensors.torch import load_file

from absa_train import corpora
from absa_train.recipe import Recipe
from absa_train.training import trainer
from absa_train.training.state import TrainingState

MODEL_TYPES = ["dhg", "hig2cn"]
KILL_AT_STEP_7 = """
import itertools, os, signal
from torch.optim.optimizer import register_optimizer_step_post_hook
from absa_train.cli import main
steps = itertools.count(1)
register_optimizer_step_post_hook(lambda *_: next(steps) == 7 and os.kill(os.getpid(), signal.SIGKILL))
main()
"""


def load_weights(directory):
    return load_file(Path(directory, "model.safetensors"))


def assert_same_run(one, other):
    torch.testing.assert_close(load_weights(one), load_weights(other), rtol=0, atol=0)
    assert TrainingState.read(Path(one)) == TrainingState.read(Path(other))


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_train_fits_training_data(model_type, get_trained_model, labels, absa_train):
    directory = get_trained_model(model_type)
    printed = absa_train("evaluate", directory, labels, "--split", "train", "--json").out
    scores = json.loads(printed)[str(labels)]["scores"]
    assert scores["f_all" if model_type == "dhg" else "accuracy"] >= 95
    names = {path.name for path in directory.iterdir()}
    assert {"README.md", "config.json", "model.safetensors", "parser.msgpack", "training.json"} <= names
    assert all(path.is_file() or path.name == "cloze" for path in directory.iterdir())


def test_train_keeps_best_dev_epoch(absa_train, recipes, monkeypatch):
    scores, seen = iter([50.0, 70.0, 60.0]), []

    def evaluate(self, model):
        seen.append({name: tensor.clone() for name, tensor in model.state_dict().items()})
        return {"score": next(scores), "sets": {"dev": {}}, "temperature": len(seen)}

    monkeypatch.setattr(trainer.Evaluator, "evaluate", evaluate)
    assert "70.00 (epoch 2 of 3)" in absa_train(recipes["dhg"], "epochs=3").out
    torch.testing.assert_close(load_weights("runs/dhg"), seen[1], rtol=0, atol=0)
    assert json.loads(Path("runs/dhg/config.json").read_text())["temperature"] == 2


def test_second_stage_continues_from_first_with_own_processor(absa_train, recipes):
    zero_rates = ["encoder_learning_rate=0", "graph_learning_rate=0", "processor.mark_target=true"]
    absa_train(
        recipes["hig2cn"], f"after={recipes['hig2cn']}", *zero_rates, "limit=8", "seed=3", "output=two"
    )
    absa_train(recipes["hig2cn"], "limit=8", "seed=3", "output=one")
    assert_same_run("two-first", "one")
    torch.testing.assert_close(load_weights("two"), load_weights("one"), rtol=0, atol=0)
    assert json.loads(Path("two/processor_config.json").read_text())["mark_target"]


def test_finetune_absorbs_neutral_shift(absa_train, recipes, labels):
    absa_train(recipes["hig2cn"], "config.neutral_shift=-2.0", "limit=8", "epochs=1", "output=one")
    zero_rates = ["encoder_learning_rate=0", "graph_learning_rate=0", "limit=8", "epochs=1"]
    absa_train("finetune", "one", labels, "two", *zero_rates)
    change = load_weights("two")["classifier.2.bias"] - load_weights("one")["classifier.2.bias"]
    assert change.tolist() == pytest.approx([0, 0, -2])
    assert json.loads(Path("two/config.json").read_text())["neutral_shift"] == 0


def test_separate_dev_file_is_scored_whole_and_not_trained_on(labels, recipes):
    Path("dev.jsonl").write_text("\n".join(labels.read_text().splitlines()[:12]))
    recipe = Recipe.load(recipes["dhg"], ["dev=dev.jsonl"])
    dev = {record["text"] for record in corpora.load_for_scoring("dev.jsonl", "dev", recipe.train)}
    texts = {record["text"] for record in trainer.SourcePool(recipe).shuffle_records().labelled}
    assert len(dev) == 12
    assert texts
    assert not dev & texts
    same_file = os.path.relpath(labels)
    assert corpora.load_for_scoring(same_file, "dev", recipe.train) == corpora.load(labels, "dev")


def test_train_resumes_killed_run_exactly(absa_train, recipes):
    words = [str(recipes["dhg"]), "batch_size=2", "gradient_accumulation=2", "save_every=4", "limit=20"]
    environment = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    killed = subprocess.run(
        [sys.executable, "-c", KILL_AT_STEP_7, *words, "output=broken"], env=environment, timeout=600
    )
    assert killed.returncode == -signal.SIGKILL
    assert (TrainingState.read(Path("broken")).step, TrainingState.read(Path("broken")).finished) == (
        5,
        False,
    )
    assert "5/10" in absa_train(*words, "output=broken").err
    absa_train(*words, "output=whole")
    assert_same_run("broken", "whole")


@pytest.mark.parametrize("call", [1, 3, 4])
def test_train_resumes_after_interrupted_save(call, absa_train, recipes, monkeypatch):
    words = [recipes["hig2cn"], "save_every=2", "limit=12"]
    write, calls = TrainingState.write, iter(range(-call, 100))

    def stop_once(self, directory):
        if not next(calls):
            raise KeyboardInterrupt
        write(self, directory)

    monkeypatch.setattr(TrainingState, "write", stop_once)
    with pytest.raises(SystemExit, match="130"):
        absa_train(*words, "output=broken")
    absa_train(*words, "output=broken")
    absa_train(*words, "output=whole")
    assert_same_run("broken", "whole")


def test_two_processes_equal_gradient_accumulation(absa_train, recipes, encoder_directory):
    config = Path(shutil.copytree(encoder_directory, "steady"), "config.json")
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    config.write_text(json.dumps(json.loads(config.read_text()) | no_dropout))
    words = [str(recipes["hig2cn"]), "encoder=steady", "config.dropout=0.0", "epochs=1"]
    Path("first.yaml").write_text(
        f"{{extends: {recipes['hig2cn']}, epochs: 1, graph_learning_rate: 0, encoder_learning_rate: 0}}"
    )
    words.append("after=first.yaml")  # the processes must stay together from one stage to the next
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    launch = f"launch --multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port}"
    command = [sys.executable, "-m", "accelerate.commands.accelerate_cli", *launch.split()]
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "OMP_NUM_THREADS": "1"}
    process = subprocess.run(
        [*command, "-m", "absa_train", *words, "output=two"],
        env=os.environ | loopback,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert process.returncode == 0, process.stderr
    assert process.stdout.count("The model is in two") == 1
    assert TrainingState.read(Path("two")).settings["processes"] == 2

    absa_train(*words, "gradient_accumulation=2", "output=accumulated")
    absa_train(*words, "output=plain")
    two, accumulated, plain = (
        load_weights(name)["classifier.0.weight"] for name in ("two", "accumulated", "plain")
    )
    torch.testing.assert_close(two, accumulated, rtol=0, atol=1e-4)
    assert (two - plain).abs().max() > 1e-2


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_mixed_precision_trains_in_bfloat16_and_scores_in_float32(model_type, absa_train, recipes):
    seen = set()

    def record_dtype(module, _, output):
        if isinstance(module, torch.nn.Linear):
            seen.add((module.training, output.dtype))

    with torch.nn.modules.module.register_module_forward_hook(record_dtype):
        absa_train(recipes[model_type], "mixed_precision=bf16", "epochs=1", "output=mixed")
    assert seen == {(True, torch.bfloat16), (False, torch.float32)}
    assert all(
        each.dtype == torch.float32 and each.isfinite().all() for each in load_weights("mixed").values()
    )


@pytest.mark.parametrize(("choice", "launched", "expected"), [("auto", "fp16", "fp16"), ("no", "bf16", "no")])
def test_choose_precision_prefers_recipe_then_launcher(choice, launched, expected, monkeypatch):
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", launched)
    assert trainer.choose_precision(choice) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/cpuinfo")
def test_choose_precision_uses_bfloat16_if_cpu_supports_it(monkeypatch):
    monkeypatch.delenv("ACCELERATE_MIXED_PRECISION", raising=False)
    flags = set(Path("/proc/cpuinfo").read_text().split())
    assert trainer.choose_precision("auto") == ("bf16" if flags & {"avx512_bf16", "amx_tile"} else "no")


@pytest.mark.cuda
def test_build_processor_moves_cloze_model_to_gpu(recipes):
    processor = trainer.build_processor(Recipe.load(recipes["hig2cn"]), torch.device("cuda"))
    assert next(processor.cloze.network.parameters()).is_cuda


def test_train_caches_features_of_benchmarks_only(absa_train, recipes, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", cache := Path("shared-cache").resolve())
    absa_train(recipes["dhg"], "limit=4", "epochs=1", "output=private")
    assert not [*Path().rglob("*.arrow")]
    absa_train(recipes["dhg"], "limit=4", "epochs=1", "train=written", "output=public")
    assert [*cache.rglob("*.arrow")]


def test_train_logs_only_to_requested_tracker(absa_train, recipes, monkeypatch):
    logged = []

    class Tracker(tracking.GeneralTracker):
        name, requires_logging_directory, tracker = "tensorboard", False, None

        def log(self, values, step):
            logged.append((step, *values))

    monkeypatch.setitem(tracking.LOGGER_TYPE_TO_CLASS, "tensorboard", Tracker)
    monkeypatch.setattr(tracking, "get_available_trackers", lambda: [tracking.LoggerType.TENSORBOARD])
    absa_train(recipes["dhg"], "limit=16", "epochs=1", "output=quiet")
    assert not logged
    absa_train(recipes["dhg"], "limit=16", "epochs=1", "log_with=tensorboard")
    assert logged == [(1, "loss"), (2, "loss"), (2, "dev_score")]


def test_train_rejects_missing_tracker(run_expecting_error, recipes, monkeypatch):
    monkeypatch.setattr(tracking, "get_available_trackers", list)
    assert "Not every tracker of log_with=['wandb'] is installed" in run_expecting_error(
        recipes["dhg"], "log_with=wandb"
    )


def test_train_keeps_frozen_layers(absa_train, recipes, encoder_directory):
    absa_train(recipes["dhg"], "frozen_layers=1", "epochs=1")
    public = {
        name.replace("bert.", "encoder.", 1): each for name, each in load_weights(encoder_directory).items()
    }
    changed = [
        name for name, each in load_weights("runs/dhg").items() if not each.equal(public.get(name, each))
    ]
    assert changed
    assert all(name.startswith("encoder.encoder.layer.1.") for name in changed)


def test_train_never_overwrites_other_files(get_trained_model, run_expecting_error, recipes):
    directory = get_trained_model("dhg")
    before = (directory / "model.safetensors").read_bytes()
    assert "different epochs, seed" in run_expecting_error(recipes["dhg"], "seed=1", f"output={directory}")
    assert (directory / "model.safetensors").read_bytes() == before
    Path("notes.txt").write_text("mine")
    assert "is not empty" in run_expecting_error(recipes["dhg"], "output=.")
    assert "is a file" in run_expecting_error(recipes["dhg"], "output=notes.txt")


def test_train_stops_at_non_finite_loss(run_expecting_error, recipes):
    assert "Lower the learning rates" in run_expecting_error(recipes["dhg"], "graph_learning_rate=1e30")
