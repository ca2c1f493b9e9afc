"""Ray is slow to start, so these tests start it only twice, on loopback."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address

import psutil
import pytest

from absa_models.errors import InputError
from absa_models.reviews import RayAnalyzer, analyze_file, analyze_reviews

from ...support.fake_analyzer import load_fake_analyzer

FAKE_COMMAND = [sys.executable, sys.modules[load_fake_analyzer.__module__].__file__]
needs_ray = pytest.mark.skipif(find_spec("ray") is None, reason="needs the ray extra")

# Starts Ray as `--ray` does, and keeps it up as a cluster until standard input closes.
CLUSTER = """
import sys
from absa_models.reviews.ray_connection import connect_to_ray
with connect_to_ray("local") as ray:
    assert not ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV
    print(ray.get_runtime_context().gcs_address, flush=True)
    sys.stdin.read()
"""


def find_processes(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("HOME") == str(home):
                found.append(process)
    return found


@pytest.fixture
def environment(tmp_path):
    """Yield an environment whose HOME holds Ray's token and identifies its processes. None may remain."""
    yield {**os.environ, "HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0"}
    deadline = time.monotonic() + 20
    while (remaining := find_processes(tmp_path)) and time.monotonic() < deadline:
        time.sleep(0.2)
    for process in remaining:
        process.kill()
    assert not remaining


@pytest.mark.ray
@needs_ray
def test_ray_analyzer_matches_local_run_after_worker_is_killed(
    tmp_path, environment, write_reviews, fake_analyzer
):
    texts = [f"good thing{index}, bad café" for index in range(1400)]
    texts[3], texts[400], texts[600], texts[900] = "", "POISON", f"KILL {tmp_path}/killed", 5
    source = write_reviews(tmp_path / "a.jsonl", texts)
    command = [*FAKE_COMMAND, source, "--ray", "--workers", "2"]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240)
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "killed").exists()
    analyze_file(source, tmp_path / "local.jsonl", fake_analyzer)
    assert run.stdout == (tmp_path / "local.jsonl").read_text()


@pytest.mark.ray
@needs_ray
def test_ray_analyzer_resumes_local_run_and_reports_missing_model(
    tmp_path, environment, write_reviews, fake_analyzer
):
    source = write_reviews(tmp_path / "a.jsonl", ["good food"] * 300 + [f"KILL {tmp_path}/killed", "bad tea"])

    def run(*arguments):
        command = [*FAKE_COMMAND, source, "-o", tmp_path / "out.csv", *arguments]
        # Keeps the joining process on loopback as well.
        settings = {**environment, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        return subprocess.run(command, env=settings, capture_output=True, text=True, timeout=240).stderr

    run()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], env=environment, **pipes) as cluster:
        address = cluster.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        children = psutil.Process(cluster.pid).children(recursive=True)
        assert not [process for process in children if "dashboard.py" in " ".join(process.cmdline())]
        sockets = [socket for process in children for socket in process.net_connections()]
        hosts = {socket.laddr.ip.removeprefix("::ffff:") for socket in sockets if socket.status == "LISTEN"}
        assert hosts
        assert all(ip_address(host).is_loopback for host in hosts), hosts

        failed = run("--ray-address", address, "--model", "missing")
        assert "no model called 'missing'" in failed
        assert "Traceback" not in failed
        assert "Resuming after row 300" in run("--ray-address", address)
    analyze_file(source, tmp_path / "local.csv", fake_analyzer)
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


def test_ray_analyzer_rejects_misuse_without_starting_ray(tmp_path, write_reviews, monkeypatch):
    with pytest.raises(InputError, match="at least 1"):
        RayAnalyzer(load_fake_analyzer, workers=0)
    with pytest.raises(InputError, match="Ray Client"):
        RayAnalyzer(load_fake_analyzer, address="ray://127.0.0.1:10001")
    with pytest.raises(InputError, match="`with` block"):
        list(
            analyze_reviews(
                write_reviews(tmp_path / "a.jsonl", ["good food"]), RayAnalyzer(load_fake_analyzer)
            )
        )
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(ImportError, match=r"\[ray\]"), RayAnalyzer(load_fake_analyzer):
        pass
