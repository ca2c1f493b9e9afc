import io
import pickle
import sys
import warnings
from typing import Annotated

import pytest
from typer import Option

from absa_models import __version__
from absa_models.cli import main, run_program
from absa_models.errors import InputError, ModelLoadError


def run_failing_command(error):
    def run_command(
        text_column: str = "",
        output_path: Annotated[str, Option("--output", "-o")] = "",
        header: Annotated[bool, Option("--header/--no-header")] = True,
    ):
        raise error

    run_program("tool", {"run": run_command}, ["run"])


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (
            InputError("Bad.", parameter="text_column", candidates="ab"),
            "Bad. Use --text-column with one of: 'a', 'b'.",
        ),
        (InputError("Bad.", parameter="output"), "Bad. Use --output."),
        (InputError("Bad.", parameter="output_path"), "Bad. Use --output."),
        (InputError("Bad.", parameter="header"), "Bad. Use --no-header."),
        (InputError("Bad.", parameter="other", candidates=["a"]), "Bad. Expected one of: 'a'."),
        (InputError("Bad \x1b[2J\n- row 2"), "Bad \\x1b[2J\n- row 2"),
        (ModelLoadError("Offline."), "Offline."),
        (PermissionError(13, "Denied", "out.csv"), "[Errno 13] Denied: 'out.csv'"),
    ],
)
def test_user_error_exits_with_message_and_remedy(error, expected):
    with pytest.raises(SystemExit) as raised:
        run_failing_command(error)
    assert raised.value.code == f"tool: {expected}"


@pytest.mark.parametrize("error_class", [ValueError, TypeError, KeyError, ImportError])
def test_bug_keeps_its_traceback(error_class):
    with pytest.raises(error_class, match="bug"):
        run_failing_command(error_class("bug"))


def test_debug_variable_keeps_traceback_of_user_error(monkeypatch):
    monkeypatch.setenv("ABSA_DEBUG", "1")
    with pytest.raises(InputError):
        run_failing_command(InputError("Bad."))


def test_default_command_receives_first_argument(capsys):
    def echo(value: str):
        print(value)

    for arguments in (["recipe"], ["run", "recipe"]):
        run_program("tool", {"run": echo}, arguments, default_command="run")
    assert capsys.readouterr().out == "recipe\nrecipe\n"


@pytest.mark.filterwarnings("always")
def test_repeated_warning_is_printed_once(capsys):
    def warn_twice():
        for _ in range(2):
            warnings.warn("Two rows are empty.", stacklevel=1)

    run_program("tool", warn_twice, [])
    assert capsys.readouterr().err == "Warning: Two rows are empty.\n"


def test_redirected_output_is_utf_8_under_windows_code_page(monkeypatch):
    def print_text():
        print("好 😀", flush=True)

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output := io.BytesIO(), encoding="cp1252"))
    run_program("tool", print_text, [])
    assert output.getvalue().decode().strip() == "好 😀"


def test_version_is_printed(capsys):
    main(["--version"])
    assert capsys.readouterr().out == f"{__version__}\n"


def test_unknown_option_exits_with_status_2(capsys):
    with pytest.raises(SystemExit) as raised:
        main(["export", "--colour"])
    assert raised.value.code == 2
    assert "--colour" in capsys.readouterr().err


def test_input_error_shows_remedy_to_python_callers_and_survives_pickling():
    error = pickle.loads(pickle.dumps(InputError("Bad.", parameter="sheet", candidates=["May"])))
    assert (str(error), error.parameter, error.candidates) == ("Bad.", "sheet", ("May",))
    assert error.__notes__ == ["Candidates for sheet: 'May'"]
