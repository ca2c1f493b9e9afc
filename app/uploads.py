"""Open a visitor's file or pasted reviews, within the demo's limits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from absa_models.errors import InputError
from absa_models.reviews import SURROGATE_PATTERN, Table, read_table

from .limits import FILE_LIFETIME_MINUTES, MAX_ROWS, MAX_UNPACKED_BYTES

FILE_MODE, PASTE_MODE = "File", "Paste"
PASTED_FILE_NAME = "pasted reviews.txt"


class ReviewSource(NamedTuple):
    """The values of the source fields. ``mode`` selects ``path`` or ``pasted_text``."""

    mode: str
    path: str | None
    pasted_text: str | None
    sheet: str | None
    encoding: str | None
    has_header: bool

    @property
    def name(self) -> str:
        """The file's base name, or an empty string if there is no input yet."""
        if self.mode == PASTE_MODE:
            return PASTED_FILE_NAME if (self.pasted_text or "").strip() else ""
        return Path(self.path or "").name

    @contextmanager
    def open_table(self, read: Callable[..., Table] = read_table, **options: Any) -> Iterator[Table]:
        """Yield the table, as `open_upload` returns it. Its rows are readable only inside the block."""
        if self.mode != PASTE_MODE:
            encoding = (self.encoding or "").strip() or None
            yield open_upload(
                self.path,
                read,
                sheet=self.sheet or None,
                encoding=encoding,
                header=self.has_header,
                **options,
            )
            return
        if not self.name:
            raise InputError("There are no reviews yet. Paste some, one a line, or try the sample.")
        with TemporaryDirectory() as directory:
            path = Path(directory, PASTED_FILE_NAME)
            path.write_text(SURROGATE_PATTERN.sub("\ufffd", self.pasted_text or ""), encoding="utf-8")
            yield open_upload(str(path), read, **options)


def open_upload(path: str | None, read: Callable[..., Table] = read_table, **options: Any) -> Table:
    """Call ``read`` (`read_table` or `inspect_table`) with ``options`` and the demo's limits.

    Raises:
        InputError: There is no file, it has expired, or ``read`` rejects it.
    """
    if not path:
        raise InputError("There is no file yet. Upload one, or try the sample.")
    if not Path(path).is_file():
        raise InputError(f"Uploads are deleted after {FILE_LIFETIME_MINUTES} minutes. Upload the file again.")
    return read(path, max_rows=MAX_ROWS, max_bytes=MAX_UNPACKED_BYTES, **options)
