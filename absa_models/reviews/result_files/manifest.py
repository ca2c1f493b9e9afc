"""The hidden file ``.OUTPUT.absa``: an output's origin, and a checksum that reveals edits."""

import os
from pathlib import Path
from typing import Any, TypedDict

from ...errors import InputError, OutputExistsError
from ...utils.files import fingerprint_files, read_json_object, write_json_object
from ..readers.table import Table
from .writing import check_output_format


class Origin(TypedDict):
    """The base name of the input, its text columns and the model's name. None stands for unknown."""

    source: str | None
    text_column: str
    model: str | None


def check_output_path(output: str | os.PathLike[str], source: Path | None, *, overwrite: bool) -> Path:
    """Check that results can be written to ``output`` without the loss of anyone's work.

    Args:
        output: The results file.
        source: The input file or directory, if there is one.
        overwrite: Accept any existing file other than ``source``.

    Returns:
        ``output`` as a path.

    Raises:
        InputError: ``output`` is the input, lies inside it, or has an unsupported extension.
        FileNotFoundError: The directory of ``output`` does not exist.
        OutputExistsError: ``output`` has content, and is not an earlier output exactly as it was written.
    """
    path = Path(output).expanduser()
    if source and any(each.exists() and each.samefile(source) for each in (path, *path.resolve().parents)):
        raise InputError(f"{path} is the input, or is inside it. Choose another name for the output.")
    check_output_format(path)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The output directory {str(path.parent)!r} does not exist.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file. Choose another name for the output.")
    if not overwrite and path.exists() and path.stat().st_size and not _is_unedited(path):
        raise OutputExistsError(
            f"{path} exists and is not an unedited earlier output, so it is kept. "
            "Choose another name, or allow replacing it.",
            parameter="overwrite",
        )
    return path


def write_manifest(path: Path, table: Table, model_name: str | None) -> None:
    """Record the checksum and the origin of the results that were just written to ``path``."""
    origin = Origin(
        source=table.path.name if table.path else None,
        text_column=", ".join(table.text_columns),
        model=model_name,
    )
    write_json_object(_get_manifest_path(path), {"checksum": fingerprint_files([path]), "origin": origin})


def read_origin(path: str | os.PathLike[str]) -> Origin | None:
    """Return where the results at ``path`` came from, or None if they have no manifest."""
    return _read_manifest(Path(path).expanduser()).get("origin")


def _is_unedited(path: Path) -> bool:
    return _read_manifest(path).get("checksum") == fingerprint_files([path])


def _read_manifest(path: Path) -> dict[str, Any]:
    try:
        return read_json_object(_get_manifest_path(path))
    except InputError:  # a damaged manifest proves nothing
        return {}


def _get_manifest_path(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f".{path.name}.absa")
