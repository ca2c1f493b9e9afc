"""A user's Python, in a process of its own, since the Hub's client reads its address when it is imported.

Run as a script, this imports the heavy libraries once. Then it forks for each piece of code that it is sent,
so that each starts without absa_models, as a new process would, but at once.
"""

import gc
import json
import os
import subprocess
import sys
import traceback
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

ABSA = "import sys; from absa_models.cli import main; main({!r})"


class ProcessResult(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def output(self):
        assert self.status == 0, self.stderr
        return self.stdout

    @property
    def json(self):
        return json.loads(self.output.splitlines()[-1])

    @property
    def error(self):
        assert self.status != 0, self.stdout
        return self.stderr


class SubprocessRunner:
    def __init__(self, environment):
        inherited = {
            key: value for key, value in os.environ.items() if not key.startswith(("HF_", "HUGGING"))
        }
        self.process = subprocess.Popen(
            [sys.executable, "-P", __file__],
            env=inherited | {key: str(value) for key, value in environment.items()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def python(self, code, **environment):
        """Run code in the test's working directory."""
        print(json.dumps([code, str(Path.cwd()), environment]), file=self.process.stdin, flush=True)
        return ProcessResult(*json.loads(self.process.stdout.readline()))

    def absa(self, *arguments, **environment):
        return self.python(ABSA.format([*map(str, arguments)]), **environment)


def run(code, directory, environment):
    os.chdir(directory)
    os.environ.update(environment)
    try:
        exec(code, {"__name__": "__main__"})
    except SystemExit as error:
        print(error, file=sys.stderr)
        return int(bool(error.code))
    except BaseException:  # noqa: BLE001 (printed, as the interpreter would)
        traceback.print_exc()
        return 1
    return 0


def run_into(stdout, stderr, request):
    for number, file in enumerate((Path(os.devnull).open(), stdout, stderr)):  # noqa: SIM115
        os.dup2(file.fileno(), number)
    sys.exit(run(*request))


def serve():
    import emoji  # noqa: F401
    import onnxruntime  # noqa: F401
    import spacy
    from transformers import AutoProcessor, BertForMaskedLM, BertTokenizer, pipeline  # noqa: F401

    spacy.blank("en").add_pipe("parser")  # fills spaCy's registries and compiles its patterns
    gc.freeze()  # or each child copies all that memory
    for line in sys.stdin:
        with TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
            # Unlike os._exit, this frees the child's semaphores, as the end of a real process does.
            child = get_context("fork").Process(target=run_into, args=(stdout, stderr, json.loads(line)))
            child.start()
            child.join()
            stdout.seek(0)
            stderr.seek(0)
            print(json.dumps([child.exitcode, stdout.read(), stderr.read()]), flush=True)


if __name__ == "__main__":
    serve()
