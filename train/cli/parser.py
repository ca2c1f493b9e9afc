"""``absa-train parser``."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def run_command(
    teacher: Annotated[str, Argument(metavar="TEACHER", help="A spaCy pipeline's name or directory.")],
    output_directory: Annotated[Path, Argument(metavar="OUT", help="The directory for parser.msgpack.")],
) -> None:
    """Train a small dependency parser on a larger one's parses of reviews."""
    from ..training.parser import train_parser

    train_parser(teacher, output_directory)
