"""The ``absa-train`` command."""

from collections.abc import Sequence
from functools import wraps
from typing import Any

from absa_models.cli import Command, run_program
from absa_models.utils import require_extra

from . import compare, evaluate, finetune, pack, parser, reproduce, run

COMMANDS: dict[str, Command] = {
    "run": run.run_command,
    "finetune": finetune.run_command,
    "evaluate": evaluate.run_command,
    "compare": compare.run_command,
    "reproduce": reproduce.run_command,
    "pack": pack.run_command,
    "parser": parser.run_command,
}


def main(argv: Sequence[str] | None = None) -> None:
    """Run ``absa-train`` with ``argv``, or with the process's arguments."""
    run_program(
        "absa-train",
        {name: _wrap_command(command) for name, command in COMMANDS.items()},
        argv,
        description="Train and score DHG and HIG2CN models. `absa-train RECIPE` is `absa-train run RECIPE`.",
        default_command="run",
    )


def _wrap_command(command: Command) -> Command:
    """Check for the ``train`` extra first, and hide transformers' progress bars, which would break ours."""

    @wraps(command)
    def run_command(**arguments: Any) -> None:
        require_extra("train", "accelerate", "datasets", "tabulate")
        from absa_models.checkpoints import hide_progress_bars

        with hide_progress_bars():
            command(**arguments)

    return run_command
