"""Bytes to text. Invalid bytes become lone surrogates, and the readers refuse their rows."""

import codecs
import re
from pathlib import Path

from ...errors import InputError
from .table import SURROGATE_PATTERN, ReadOptions, open_bytes

_BOM_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",  # starts like the UTF-16 mark, so it must come first
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
LIKELY_ENCODINGS = ("cp1252", "cp1250", "cp1251", "mac_roman", "shift_jis", "gb18030", "utf-16-le")
# What other encodings look like as Windows-1252: an undefined byte, a run of accented letters, a capital
# after a lower-case letter, a symbol inside a word, or the start of UTF-8 punctuation.
_NOT_WINDOWS_1252 = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{4}|[a-z][\x8a\x8c\x8e\x9f\xc0-\xd6\xd8-\xde]|[a-z][\xb3\xb9\xbf][a-z]"
    rb"|\xe2\x80"
)


def get_declared_encoding(start: bytes, options: ReadOptions) -> str | None:
    """Return the encoding that a byte-order mark at ``start`` declares, or else the requested one."""
    return next((name for bom, name in _BOM_ENCODINGS.items() if start.startswith(bom)), options.encoding)


def check_encoding(encoding: str | None) -> None:
    """Raise an `InputError` if ``encoding`` is not the name of a text encoding."""
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise create_encoding_error(f"{encoding!r} is not a known encoding.") from None


def create_encoding_error(message: str) -> InputError:
    """Return an error whose remedy is to name the encoding."""
    return InputError(message, parameter="encoding", candidates=LIKELY_ENCODINGS)


def read_text(path: Path, options: ReadOptions) -> tuple[str, list[str]]:
    """Return a file's text, and a note if its encoding was assumed.

    Without a declared encoding the file is UTF-8. Excel's default CSV is Windows-1252, so that is assumed if
    nothing in the file is UTF-8 and the result is plausible.

    Raises:
        InputError: The file is too large, or is mostly invalid in its encoding.
    """
    options.check_size(path.stat().st_size)
    with open_bytes(path) as file:
        data = file.read(options.byte_limit + 1)
    options.check_size(len(data))
    declared = get_declared_encoding(data, options)
    error = create_encoding_error(f"{path.name} is not valid {declared or 'UTF-8'} text.")
    try:
        text = data.decode(declared or "utf-8", "surrogateescape").lstrip("\ufeff")
    except UnicodeError:
        raise error from None
    if text.count("\0", 0, 1000) > 0.2 * len(text[:1000]):  # UTF-16 without a byte-order mark, or binary
        raise error
    if not declared and SURROGATE_PATTERN.search(text):
        ascii_count = len(data.decode("ascii", "ignore"))
        valid_count = len(data.decode("utf-8", "ignore")) - ascii_count
        if not valid_count and not _NOT_WINDOWS_1252.search(data):
            return data.decode("cp1252"), ["The file is not UTF-8, so it is read as Windows-1252."]
        if len(text) - ascii_count > 2 * valid_count:  # more invalid bytes than valid non-ASCII characters
            raise error
    return text, []
