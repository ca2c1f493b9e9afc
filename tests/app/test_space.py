"""What a Space needs: `app.py` from the repository's root, and ZeroGPU's forked calls."""

import os
import pickle
import socket
import subprocess
import sys
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import Mock

import httpx
import pytest
import spaces
import torch
from spaces.config import Config

from absa_app import launch, model_registry
from absa_app.inference import Inference
from absa_app.model_registry import ModelRegistry
from absa_app.tabs.analyze import Request, render_answer
from absa_models.checkpoints import Checkpoint
from absa_models.errors import InputError

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
TEXT = "The food was great, but the service was awful."
WITHOUT_INSTALLED_NAME = (
    "import runpy, sys; sys.modules['absa_app'] = None; runpy.run_path('app.py', run_name='__main__')"
)


def test_app_py_reads_environment_and_deletes_uploads_on_exit(dhg_directory, hig2cn_directory, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    settings = {
        "ABSA_DHG_MODEL": dhg_directory,
        "ABSA_HIG2CN_MODEL": hig2cn_directory,
        "GRADIO_SERVER_PORT": port,
    }
    environment = os.environ | {name: str(value) for name, value in (settings | {"TMPDIR": tmp_path}).items()}
    command = [sys.executable, "-u", "-c", WITHOUT_INSTALLED_NAME]
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert f"http://127.0.0.1:{port}" in process.stdout.readline()
            reply = httpx.post(f"http://127.0.0.1:{port}/gradio_api/upload", files={"files": ("a.txt", b"a")})
            upload = Path(reply.json()[0])
            assert upload.is_relative_to(tmp_path)
            assert upload.exists()
        finally:
            process.terminate()
    assert not upload.exists()


@pytest.mark.parametrize(
    ("environment", "host"),
    [({}, "127.0.0.1"), ({"SPACE_ID": "a/b"}, "0.0.0.0"), ({"GRADIO_SERVER_NAME": "::1"}, "::1")],
)
def test_default_host_is_loopback_unless_configured(environment, host, monkeypatch):
    monkeypatch.setattr(os, "environ", environment)
    assert launch.get_default_host() == host


def test_help_names_environment_variables(capsys):
    launch.main(["--help"])
    assert "ABSA_HIG2CN_MODEL" in capsys.readouterr().out


def test_registry_rejects_model_of_other_type(hig2cn_directory):
    with pytest.raises(ValueError, match=r"ABSA_DHG_MODEL names .* a hig2cn model"):
        ModelRegistry(dhg=str(hig2cn_directory))


def test_zero_gpu_loads_everything_before_launch(models, dhg_directory, hig2cn_directory, monkeypatch):
    """ZeroGPU deletes the cached encoders at launch, so a later load would download them again."""
    monkeypatch.setattr(Config, "zero_gpu", True)
    monkeypatch.setattr(model_registry, "load_theme_encoder", load_theme_encoder := Mock())
    registry = ModelRegistry(dhg=str(dhg_directory), hig2cn=str(hig2cn_directory))
    load_theme_encoder.assert_called_once()
    monkeypatch.setattr(Checkpoint, "load_model", Mock(side_effect=AssertionError("loaded after the launch")))
    monkeypatch.setattr(Checkpoint, "load_processor", Checkpoint.load_model)
    assert len(registry.list_names("dhg")) == 2
    for name in registry.list_names("dhg"):
        assert registry.load_analyzer("dhg", name)(TEXT).aspects
        assert registry.load_analyzer("dhg", name, for_files=True).model.device.type == "cpu"


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_zero_gpu_request_is_one_forked_call_with_plain_data(models, monkeypatch):
    calls = []

    class PlainDataUnpickler(pickle.Unpickler):
        def find_class(self, module, name):
            raise AssertionError(f"{module}.{name} is not plain data")

    def copy_plain_data(value):
        return PlainDataUnpickler(BytesIO(pickle.dumps(value))).load()

    def run_in_fork(task):
        def run_child(sender, arguments):
            torch.set_num_threads(1)  # the parent's threads do not survive the fork
            sender.send(task(*arguments))

        def call(*arguments):
            calls.append(task.__name__)
            receiver, sender = get_context("fork").Pipe(duplex=False)
            process = get_context("fork").Process(
                target=run_child, args=(sender, copy_plain_data(arguments)), daemon=True
            )
            process.start()
            sender.close()
            result = copy_plain_data(receiver.recv())
            process.join()
            return result

        return call

    request = Request(TEXT, "food", "restaurant", "", "")
    expected = render_answer(Inference(models), request)
    monkeypatch.setattr(spaces, "GPU", lambda duration: run_in_fork)
    inference = Inference(models)
    assert render_answer(inference, request).html == expected.html
    assert calls == ["explain"]
    assert expected.hig2cn_graph

    assert inference.analyze_text(TEXT)["aspects"]
    assert inference.run_cloze(TEXT, "food")["plain"]
    assert inference.classify_targets(TEXT, ["food"])["aspects"]
    with pytest.raises(InputError, match="1 to 32 words"):
        inference.classify_targets("a " * 40, ["a " * 40])
    calls.clear()
    assert "the demo takes" in render_answer(inference, request._replace(text="a" * 6000)).html
    assert calls == []
