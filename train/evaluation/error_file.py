"""The JSON Lines file of a model's errors. A checksum in each line tells whether the file was edited."""

import json
import re
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from absa_models.errors import InputError, OutputExistsError
from absa_models.utils import write_atomically

from .metrics import PredictionError

_CHECKSUM_KEY = re.compile(rb', "checksum": "\w+"(?=}$)', re.MULTILINE)


def check_destination(path: Path, sources: Sequence[str], *, overwrite: bool) -> None:
    """Raise `InputError` unless ``path`` is new or an unedited error file, or ``overwrite`` is true.

    None of the data files in ``sources`` is ever replaced.
    """
    if path.suffix != ".jsonl" or not path.parent.is_dir() or path.is_dir():
        raise InputError(f"The error file must be a .jsonl file in a directory that exists, got {path}.")
    if not path.exists():
        return
    if any(
        each.exists() and each.samefile(path) for each in (Path(source).expanduser() for source in sources)
    ):
        raise InputError(f"The error file would overwrite the data in {path}. Choose another file.")
    content = path.read_bytes()
    if not overwrite and content != _add_checksums(_CHECKSUM_KEY.sub(b"", content)):
        raise OutputExistsError(f"{path} exists, and is not an unedited error file.", parameter="overwrite")


def write_errors(path: Path, errors: Mapping[str, Sequence[PredictionError]]) -> None:
    """Write one line per error, given the errors of each data source."""
    lines = [
        json.dumps({"data": source, **error}) + "\n" for source, each in errors.items() for error in each
    ]
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(_add_checksums("".join(lines).encode()))


def _add_checksums(content: bytes) -> bytes:
    suffix = f', "checksum": "{sha256(content).hexdigest()[:8]}"}}\n'.encode()
    return b"".join(line[:-1] + suffix for line in content.splitlines())
