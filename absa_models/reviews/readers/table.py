"""What every reader returns: named columns, and rows of JSON data that can be read repeatedly."""

import gzip
import math
import re
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, cast

from ...errors import InputError

MAX_BYTES = 500_000_000  # after decompression, for the formats that are read into memory
MAX_COLUMNS = 16_384  # as in a spreadsheet
SAMPLE_ROWS = 200  # the number of rows from which a layout is recognised
SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")

Row = dict[str, Any]


class MalformedRow(Row):
    """A row that could not be parsed: the cells that were recovered, and the ``reason``."""

    def __init__(self, cells: Mapping[str, Any], reason: str) -> None:
        super().__init__(cells)
        self.reason = reason


@dataclass
class Table:
    """A table of reviews.

    Attributes:
        columns: The column names, in order. Later rows of JSON Lines may add more.
        read: Starts a pass over the rows.
        text_columns: The columns that hold the reviews. `read_table` sets them.
        candidates: The columns that may hold the reviews.
        notes: Sentences for the user about the choices made while reading.
        path: The file or directory, if the table came from one.
        sheet: The name of the sheet, or of the array in a JSON object.
    """

    columns: list[str]
    read: Callable[[], Iterator[Row]] = field(repr=False)
    text_columns: list[str] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    path: Path | None = None
    sheet: str | None = None

    @property
    def text_column(self) -> str:
        """The first of ``text_columns``, or an empty string."""
        return next(iter(self.text_columns), "")

    @property
    def rows(self) -> Iterator[Row]:
        """A new iterator over the rows, from the first."""
        return self.read()

    def count(self) -> int:
        """Return the number of rows, which takes a pass over them."""
        return sum(1 for _ in self.rows)


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_table` that the readers use."""

    text_columns: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    header: bool = True
    max_bytes: int | None = None

    @property
    def byte_limit(self) -> int:
        """The maximum size of a file that is read into memory."""
        return MAX_BYTES if self.max_bytes is None else self.max_bytes

    def check_size(self, size: int) -> None:
        """Raise an `InputError` if ``size`` exceeds `byte_limit`."""
        if size > self.byte_limit:
            remedy = "Split it" if self.max_bytes else "Split it, or save it as JSON Lines or Parquet"
            raise InputError(f"The file holds more than {self.byte_limit / 1e6:g} MB of data. {remedy}.")


def get_file_format(path: Path) -> str:
    """Return a file's extension in lower case, without any ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_bytes(path: Path) -> IO[bytes]:
    """Open a file for reading, and decompress it if it is in gzip format."""
    with path.open("rb") as file:
        is_compressed = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if is_compressed else path.open("rb")


def to_json_value(value: Any) -> Any:
    """Return a cell as data that JSON and UTF-8 can hold: dates in ISO format, and None if missing."""
    if isinstance(value, str):
        return str(value) if value.isascii() else SURROGATE_PATTERN.sub("\ufffd", value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, Mapping):
        return {to_json_value(str(key)): to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    if isinstance(value, bytes):
        return {"base64": b64encode(value).decode()}
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return to_json_value(value.tolist() if hasattr(value, "tolist") else str(value))
