"""Builds a command-line program from typed functions. All three programs use it."""

import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from io import TextIOWrapper
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from .. import __version__
from .errors import exit_on_user_error, print_status

type Command = Callable[..., None]


def run_program(
    name: str,
    commands: Command | Mapping[str, Command],
    argv: Sequence[str] | None = None,
    *,
    description: str | None = None,
    default_command: str | None = None,
) -> None:
    """Parse the arguments and call a command. Returns on success and raises `SystemExit` on failure.

    A command is a function whose parameters are annotated with `typer.Argument` or `typer.Option`, and whose
    docstring is its help. It imports heavy modules in its body, so that ``--help`` is fast. An `InputError`
    whose ``parameter`` matches an option's parameter name or flag is reported with that flag as the remedy.

    Args:
        name: The program's name.
        commands: The function of each subcommand, or one function for a program without subcommands.
        argv: The arguments. The default is ``sys.argv[1:]``.
        description: The help of a program with subcommands.
        default_command: The subcommand to run when the first argument names none.
    """
    arguments = list(sys.argv[1:] if argv is None else argv)
    app = typer.Typer(
        add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
    )
    if isinstance(commands, Mapping):
        app.callback(help=description, no_args_is_help=True)(_declare_global_options)
        for command_name, function in commands.items():
            app.command(command_name, cls=_ErrorReportingCommand)(function)
        if default_command and arguments and arguments[0] not in commands and arguments[0][:1] != "-":
            arguments.insert(0, default_command)
    else:
        app.command(cls=_ErrorReportingCommand, context_settings=app.info.context_settings)(commands)

    if isinstance(sys.stdout, TextIOWrapper):  # on Windows, a redirected stream defaults to cp1252
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        typer.main.get_command(app).main(arguments, prog_name=name)
    except SystemExit as exit_request:
        if exit_request.code:
            raise


class _ErrorReportingCommand(TyperCommand):
    """Prints users' errors, and each distinct warning, as one line."""

    def invoke(self, ctx: Any) -> Any:
        flags = {}
        for option in self.params:
            if isinstance(option, TyperOption):
                # The remedy for a --x/--no-x pair is the flag that changes the default.
                flag = max((option.default is True and option.secondary_opts) or option.opts, key=len)
                flags[flag.lstrip("-").replace("-", "_")] = flags[str(option.name)] = flag
        with exit_on_user_error(ctx.find_root().info_name, flags), warnings.catch_warnings():
            print_once = cache(print_status)
            warnings.showwarning = lambda message, *_, **__: print_once(f"Warning: {message}")
            return super().invoke(ctx)


def _print_version(requested: bool) -> None:
    if requested:
        print(__version__)
        raise typer.Exit


def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass
