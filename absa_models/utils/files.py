"""File-system helpers."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import file_digest, sha256
from pathlib import Path
from secrets import token_hex
from shutil import copymode
from typing import Any

from ..errors import InputError


@contextmanager
def write_atomically(destination: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty temporary file's path, and replace ``destination`` with that file when the block ends.

    The temporary file is in the same directory, which must exist, and has the same suffix. If the block
    raises, the file is deleted and ``destination`` is unchanged. A replaced file keeps its permissions; a new
    one gets the default permissions of the umask.

    Raises:
        OSError: Writing failed, as on a full disk. Its ``filename`` is ``destination``.
    """
    destination = Path(destination)
    temporary_path = destination.with_name(f".tmp-{token_hex(8)}{destination.suffix}")
    try:
        temporary_path.touch(exist_ok=False)  # tempfile would make it readable only by its owner
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # destination is new, or the file system has no permissions
            copymode(destination, temporary_path)
        temporary_path.replace(destination)
    except OSError as error:
        if error.errno and str(error.filename or temporary_path) == str(temporary_path):
            raise OSError(error.errno, os.strerror(error.errno), str(destination)) from error
        raise
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def read_json_object(path: Path) -> dict[str, Any]:
    """Return a JSON file's object, or an empty mapping if the file does not exist.

    Raises:
        InputError: The file is not a JSON object.
    """
    try:
        content = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must contain a JSON object, got {type(content).__name__}.")
    return content


def write_json_object(path: Path, content: Mapping[str, Any]) -> None:
    """Write a JSON file atomically."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8", newline="\n")


def fingerprint_files(paths: Iterable[str | Path]) -> str:
    """Return a hash of the files' contents."""
    total = sha256()
    for path in paths:
        with Path(path).open("rb") as file:
            total.update(file_digest(file, "sha256").digest())
    return total.hexdigest()
