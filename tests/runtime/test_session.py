"""ONNX Runtime's telemetry is disabled."""

import os
import re
import subprocess
import sys
from pathlib import Path

import absa_models
from absa_models.runtime import session

# Stops at the import, so that a regression fails this test without starting the telemetry.
SCRIPT = """
import os, runpy, sys

class ImportHook:
    def find_spec(name, *args):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"))
            sys.exit()

sys.meta_path.insert(0, ImportHook)
runpy.run_path(sys.argv[1])
"""


def test_session_disables_telemetry_before_import():
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    command = [sys.executable, "-c", SCRIPT, session.__file__]
    assert subprocess.check_output(command, env=environment, text=True, timeout=60) == "1\n"


def test_only_session_imports_onnxruntime():
    root = Path(absa_models.__file__).resolve().parents[1]
    paths = [
        path for name in ("absa_models", "app", "train", "benchmarks") for path in (root / name).rglob("*.py")
    ]
    importers = [path.name for path in paths if re.search(rb"(import|from) onnxruntime", path.read_bytes())]
    assert importers == ["session.py"]
