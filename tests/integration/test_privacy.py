"""With the models cached, nothing leaves the machine."""

import os
import subprocess
import sys

import pytest
from huggingface_hub import constants

from ..support.hub_environment import ROOT

# The hook rejects, rather than only records, so that a regression sends nothing either.
SCRIPT = """
import os, socket, sys

attempts = []

def reject_network(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime" and os.getenv("ORT_DISABLE_TELEMETRY") != "1":
        sys.exit("onnxruntime would start with its telemetry enabled")
    is_lookup = event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
    is_send = event in ("socket.connect", "socket.sendto", "socket.sendmsg")
    if is_lookup or (is_send and arguments[0].family != socket.AF_UNIX):
        attempts.append((event, arguments))
        raise RuntimeError(f"network access: {event} {arguments}")

sys.addaudithook(reject_network)

from absa_models import TargetClassifier
from absa_models.cli import main

main(["analyze", sys.argv[1], "-o", "results.jsonl"])
main(["report", "results.jsonl"])
TargetClassifier.from_pretrained()("The soup was cold.", ["soup"])
assert "onnxruntime" in sys.modules
assert attempts == [], attempts
"""


@pytest.mark.network
@pytest.mark.slow
def test_cached_models_open_no_connection_and_queue_no_telemetry(
    bundled_analyzer, bundled_classifier, tmp_path
):
    from absa_models.reviews.report import load_theme_encoder

    load_theme_encoder()  # the fixtures fill the rest of the cache
    (home := tmp_path / "home").mkdir()
    opt_outs = ("TELEMETRY", "OFFLINE", "DO_NOT_TRACK", "DOWNLOAD_COUNTS", "XDG_")
    environment = {
        key: value for key, value in os.environ.items() if key != "CI" and not any(map(key.count, opt_outs))
    }
    environment |= {"HOME": str(home), "TMPDIR": str(home), "HF_HUB_CACHE": constants.HF_HUB_CACHE}
    command = [sys.executable, "-c", SCRIPT, ROOT / "assets/sample_reviews.csv"]
    result = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=580
    )
    assert result.returncode == 0, result.stderr
    assert "reviews" in (tmp_path / "report.html").read_text(encoding="utf-8")
    # Native code bypasses the hook. ONNX Runtime's telemetry would leave a device id and an event queue here.
    assert [path for path in home.rglob("*") if path.is_file()] == []
