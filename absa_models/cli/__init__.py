"""The ``absa`` command, and the helpers that ``absa-train`` and ``absa-demo`` share with it."""

from collections.abc import Sequence

from . import analyze, export, publish, report, serve
from .errors import escape_unprintable, exit_on_user_error, print_status
from .program import Command, run_program

__all__ = ["Command", "escape_unprintable", "exit_on_user_error", "main", "print_status", "run_program"]

COMMANDS: dict[str, Command] = {
    "analyze": analyze.run_command,
    "report": report.run_command,
    "serve": serve.run_command,
    "export": export.run_command,
    "publish": publish.run_command,
}


def main(argv: Sequence[str] | None = None) -> None:
    """Run ``absa`` with ``argv``, or with the process's arguments."""
    run_program("absa", COMMANDS, argv, description="Aspect-based sentiment analysis.")
