"""``absa export``."""

from typing import Annotated

from typer import Argument, Option


def run_command(
    name: Annotated[str, Argument(metavar="NAME", help="A bundled model, a Hub id or a directory.")],
    directory: Annotated[str, Argument(metavar="DIRECTORY", help="A new or empty directory.")],
    revision: Annotated[str | None, Option(help="A branch, tag or commit of a model on the Hub.")] = None,
) -> None:
    """Write a model as a standard checkpoint that loads offline."""
    from ..exporting import export

    export(name, directory, revision=revision)
    print(f"Wrote {directory}.")
