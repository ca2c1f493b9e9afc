"""``absa publish``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import InputError


def run_command(
    source: Annotated[
        str,
        Argument(metavar="MODEL", help="A directory, a bundled model or a Hub id. With --space, a clone."),
    ],
    repo_id: Annotated[
        str | None, Argument(metavar="REPO", help="The repository, such as your-name/your-model.")
    ] = None,
    space: Annotated[bool, Option("--space", help="Upload the demo as a Space.")] = False,
    private: Annotated[bool, Option("--private/--public", help="The repository's visibility.")] = True,
    hardware: Annotated[
        str | None, Option(help="The hardware of a new Space. A free account needs zero-a10g (ZeroGPU).")
    ] = None,
) -> None:
    """Upload a model, or the demo, to the Hugging Face Hub.

    Run `absa publish MODEL REPO` or `absa publish --space [CLONE] REPO`.
    """
    if hardware and not space:
        raise InputError("--hardware requires --space.")
    if repo_id is None:
        if not space:
            raise InputError("REPO is missing. Run: absa publish MODEL your-name/your-model")
        source, repo_id = str(_find_clone()), source

    from ..publishing import publish, publish_space

    if space:
        result = publish_space(source, repo_id, private=private, hardware=hardware)
    else:
        result = publish(source, repo_id, private=private)
    print(f"Published {result.url} ({result.visibility}).")
    if result.private and not private:
        print("It was already private, and stays so. Its settings on the Hub make it and its history public.")


def _find_clone() -> Path:
    """Return the clone that this package runs from, or the working directory for an installed copy."""
    root = Path(__file__).parents[2]
    return root if (root / "app.py").exists() else Path.cwd()
