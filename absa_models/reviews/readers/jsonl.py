"""Readers for JSON Lines and for JSON documents."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import InputError
from .columns import is_same_name, is_text_column_name
from .decoding import create_encoding_error, get_declared_encoding, read_text
from .table import (
    SURROGATE_PATTERN,
    MalformedRow,
    ReadOptions,
    Row,
    Table,
    get_file_format,
    open_bytes,
    to_json_value,
)

_KEY_SAMPLE_ROWS = 1000  # the number of rows whose keys are the columns
_MAX_WRAPPER_DEPTH = 5
_INVALID_BYTES = "has bytes that are invalid in the file's encoding"


def read_json(path: Path, options: ReadOptions) -> list[Table]:
    """Read one object from each line, an array of objects, or the arrays that an object wraps."""
    lines = [line.strip() for _, line in islice(_iter_lines(path, options), 3)]
    if not lines:
        raise InputError("The file is empty.")
    has_line_records = not lines[0].startswith("[") and any(map(_is_json_object, lines[:2]))
    if get_file_format(path) in (".jsonl", ".ndjson"):
        has_line_records = has_line_records or not (lines[0].startswith("[") or lines[0] == "{")
    elif len(lines) == 1 or lines[0].endswith(("[", "{")):
        has_line_records = False
    if has_line_records:
        return [_build_table(lambda: (_parse_line(*line) for line in _iter_lines(path, options)))]
    return _read_document(path, options)


def _iter_lines(path: Path, options: ReadOptions) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, with their line numbers."""
    with open_bytes(path) as file:
        encoding = get_declared_encoding(file.read(4), options) or "utf-8"
        file.seek(0)
        text = io.TextIOWrapper(file, encoding, "surrogateescape")
        size = 0
        for number, line in enumerate(iter(lambda: text.readline(options.byte_limit + 1), ""), 1):
            size += len(line)
            options.check_size(size if options.max_bytes else len(line))
            if (line := line.lstrip("\ufeff")).strip():
                yield number, line


def _is_json_object(line: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(line, strict=False), dict)
    return False


def _parse_line(number: int, line: str) -> Row:
    try:
        value = to_json_value(json.loads(line, strict=False))
    except (ValueError, RecursionError) as error:
        problem = f"is not valid JSON ({getattr(error, 'msg', 'nested too deeply, or a number too long')})"
    else:
        if not isinstance(value, dict):
            problem = "is not a JSON object"
        elif not line.isascii() and SURROGATE_PATTERN.search(line):
            return MalformedRow(value, f"line {number} {_INVALID_BYTES}")
        else:
            return value
    return MalformedRow({"unread line": to_json_value(line.rstrip("\n"))}, f"line {number} {problem}")


def _read_document(path: Path, options: ReadOptions) -> list[Table]:
    text, notes = read_text(path, options)
    if SURROGATE_PATTERN.search(text):
        raise create_encoding_error(f"{path.name} {_INVALID_BYTES}.")
    try:
        values = to_json_value(list(_iter_values(text)))
    except (ValueError, RecursionError) as error:
        problem = (
            error if isinstance(error, json.JSONDecodeError) else "nested too deeply, or a number too long"
        )
        raise InputError(f"{path.name} is not valid JSON: {problem}. Export it again.") from error
    arrays = {}
    if len(values) == 1 and isinstance(values[0], dict) and not _is_review(values[0], options):
        arrays = dict(_iter_arrays(values[0]))
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    tables = []
    for name, array in arrays.items() or [(None, items)]:
        rows = [_convert_item(number, item) for number, item in enumerate(array, 1)]
        tables.append(_build_table(rows.__iter__))
        tables[-1].sheet, tables[-1].notes = name, list(notes)
    return tables


def _iter_values(text: str) -> Iterator[Any]:
    """Yield the JSON values in ``text``. A scraper may have appended one array for each page."""
    decoder, offset = json.JSONDecoder(strict=False), 0
    while offset < len(text):
        if text[offset].isspace():
            offset += 1
        else:
            value, offset = decoder.raw_decode(text, offset)
            yield value


def _is_review(value: Row, options: ReadOptions) -> bool:
    """Return whether an object is a row and not a wrapper, whose "message" is an API's status."""
    return any(
        any(is_same_name(key, name) for name in options.text_columns)
        or (is_text_column_name(key) and key != "message")
        for key, item in value.items()
        if isinstance(item, str)
    )


def _iter_arrays(value: Row, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, list[Any]]]:
    """Yield the dotted path and the items of each array of objects or reviews in an object."""
    for key, item in value.items():
        if isinstance(item, dict) and len(keys) < _MAX_WRAPPER_DEPTH:
            yield from _iter_arrays(item, (*keys, key))
        elif isinstance(item, list) and item and (isinstance(item[0], dict) or is_text_column_name(key)):
            yield ".".join((*keys, key)), item


def _convert_item(number: int, item: Any) -> Row:
    if isinstance(item, dict):
        return item
    if isinstance(item, str):
        return {"text": item}
    return MalformedRow({"unread item": item}, f"item {number} is not a JSON object")


def _build_table(read: Callable[[], Iterator[Row]]) -> Table:
    """Return a table whose columns are the rows' keys. A key in another letter case is the same column."""
    sample = list(islice(read(), _KEY_SAMPLE_ROWS))
    rows = [row for row in sample if not isinstance(row, MalformedRow)]
    if not sample:
        raise InputError("The file is empty.")
    if not rows and isinstance(first := sample[0], MalformedRow):
        message = f"No row of the file can be read: {first.reason}."
        raise create_encoding_error(message) if _INVALID_BYTES in first.reason else InputError(message)
    spellings = {key.casefold(): key for row in reversed(rows) for key in reversed(row)}

    def normalize_keys(row: Row) -> Row:
        renamed = {spellings.get(key.casefold(), key): cell for key, cell in row.items()}
        if len(renamed) < len(row):  # this row has both spellings, so they are two columns
            return row
        return MalformedRow(renamed, row.reason) if isinstance(row, MalformedRow) else renamed

    columns = list({key: None for row in rows for key in normalize_keys(row)})
    return Table(columns, lambda: map(normalize_keys, read()))
