import os
import socket
import subprocess
import sys
import time

import httpx2
import pytest

from ..support.hub_environment import ROOT, TINY


@pytest.fixture(scope="session")
def demo_url(tmp_path_factory):
    """Run ``python app.py`` on the tiny checkpoints, and return its address."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = [sys.executable, "app.py", "--host", "127.0.0.1", "--port", str(port)]
    models = {"ABSA_DHG_MODEL": str(TINY / "dhg"), "ABSA_HIG2CN_MODEL": str(TINY / "hig2cn")}
    log_path, url = tmp_path_factory.mktemp("demo") / "log.txt", f"http://127.0.0.1:{port}"
    with (
        log_path.open("wb") as log,
        subprocess.Popen(command, cwd=ROOT, env=os.environ | models, stdout=log, stderr=log) as process,
    ):
        try:
            while not is_serving(url):  # pytest-timeout bounds this
                assert process.poll() is None, log_path.read_text()
                time.sleep(0.2)
            yield url
        finally:
            process.terminate()


def is_serving(url):
    try:
        return httpx2.get(url, timeout=60).is_success
    except httpx2.TransportError:
        return False
