"""``absa serve`` as a real process on the loopback interface."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from absa_models import AspectAnalyzer
from absa_models.errors import InputError
from absa_models.serving import run_server

TIMEOUT = 120
CLIENT_COUNT = 16


@pytest.fixture
def server(dhg_directory, hig2cn_directory):
    command = [sys.executable, "-m", "absa_models", "serve", "--port", "0", "--device", "cpu"]
    command += ["--model", dhg_directory, "--model", hig2cn_directory]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        yield process
        process.kill()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGTERM")
def test_serve_answers_concurrent_clients_and_finishes_request_at_shutdown(server, dhg_directory):
    url = httpx2.URL(server.stdout.readline().removeprefix("Listening on ").strip())
    assert url.host == "127.0.0.1"
    texts = [
        f"The soup was great {'and fine ' * (index % 7)}{index} times. Awful staff!" for index in range(96)
    ]
    expected = [
        each.to_dict() for each in AspectAnalyzer.from_pretrained(dhg_directory, device="cpu").pipe(texts)
    ]
    with (
        httpx2.Client(base_url=url, timeout=TIMEOUT, trust_env=False) as client,
        ThreadPoolExecutor(CLIENT_COUNT) as executor,
    ):

        def analyze_text(text):
            return client.post("/analyze", json={"texts": [text]}).json()[0]

        def classify_target(target):
            return client.post(
                "/classify", json={"items": [{"text": "soup " * 40, "targets": [target]}]}
            ).status_code

        assert client.get("/health", params={"text": "soup"}).json()["status"] == "ok"
        assert list(executor.map(analyze_text, texts)) == expected
        # The second target has too many words, which is detected only inside the shared batch.
        assert (
            list(executor.map(classify_target, [[0, 4], [0, 199]] * CLIENT_COUNT))
            == [200, 422] * CLIENT_COUNT
        )

    body = json.dumps({"texts": texts}).encode()
    with (
        socket.create_connection((url.host, url.port), TIMEOUT) as connection,
        connection.makefile("rb") as reader,
    ):
        connection.sendall(
            b"POST /analyze HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body)
        )
        assert reader.readline().startswith(b"HTTP/1.1 100"), "the request is now in progress"
        server.terminate()
        connection.sendall(body)
        assert json.loads(reader.read().rpartition(b"\r\n\r\n")[2]) == expected
    assert server.communicate(timeout=TIMEOUT) == ("", "")
    assert server.returncode == 0


def test_run_server_rejects_port_in_use(dhg_directory):
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(InputError, match="Cannot listen"):
        run_server([str(dhg_directory)], port=listener.getsockname()[1])


def test_run_server_rejects_two_models_of_one_type(dhg_directory):
    with pytest.raises(InputError, match="one DHG and one HIG2CN"):
        run_server([str(dhg_directory)] * 2, port=0)
