"""Reading themes from the forms that users give them in, and writing the editable themes file."""

import csv
import io
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import InputError, InputTypeError, OutputExistsError
from ...utils.files import write_atomically
from ..readers import MalformedRow, inspect_table
from ..result_files.escaping import escape_formula, unescape_formula
from .normalization import tokenize_term
from .themes import TermIndex, Theme

ThemesSource = str | os.PathLike[str] | Iterable[str | Theme] | Mapping[str, str | Iterable[str]]

FORMAT_VERSION = 2
_COLUMNS = ("theme", "terms", "categories", "description", "match_meaning", "headline", "source")
_BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}
_MAX_WORDS_IN_TERM = 3  # a longer string in a mapping is a description


def load_themes(themes: ThemesSource) -> list[Theme]:
    """Return validated `Theme` objects.

    Args:
        themes: Names, `Theme` objects, names mapped to terms or to a description, or a themes file's path.

    Raises:
        ValueError: A name is empty, a name, term or category is in two themes, or the file is invalid.
        TypeError: ``themes`` has none of these forms.
    """
    if isinstance(themes, str | os.PathLike):
        loaded = read_themes(themes)
    elif isinstance(themes, Mapping):
        loaded = [_build_theme(name, value) for name, value in themes.items()]
    else:
        items = themes if isinstance(themes, Iterable) else [themes]
        loaded = [item if isinstance(item, Theme) else _build_theme(item, ()) for item in items]
    if not all(theme.name.strip() for theme in loaded):
        raise InputError("A theme's name is empty.", parameter="themes")
    for kind, values in {
        "name": [theme.name.casefold() for theme in loaded],
        "category": [name for theme in loaded for name in set(theme.categories)],
    }.items():
        if repeated := [value for value, count in Counter(values).items() if count > 1]:
            raise InputError(f"Two themes have the {kind} {repeated[0]!r}. Keep it in one theme.")
    TermIndex(loaded)
    return loaded


def _build_theme(name: object, value: object) -> Theme:
    terms = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not isinstance(name, str) or not all(isinstance(term, str) for term in terms):
        raise InputTypeError(
            "themes must be a path, a list of names or Theme objects, or a dict such as "
            f"{{'Power': ['battery']}}, but it holds {name!r} with {value!r}."
        )
    if isinstance(value, str) and (len(value.split()) > _MAX_WORDS_IN_TERM or "," in value):
        theme = Theme(name.strip(), description=value)
    else:
        theme = Theme(name.strip(), terms)
    return replace(theme, headline=not theme.is_overall)


def read_themes(path: str | os.PathLike[str]) -> list[Theme]:
    """Read a table that has a ``theme`` column. Rows with the same name are merged.

    Rows of format version 1 match by their terms alone, as they always did.

    Raises:
        ValueError: The table is no themes file, comes from a newer version, or has an invalid row.
    """
    themes: dict[str, Theme] = {}
    for cells in _read_rows(path):
        name = cells["theme"]
        match_meaning = _BOOLEANS.get(
            cells["match_meaning"].casefold(), not cells["format_version"].startswith("1")
        )
        row = Theme(
            name,
            _split_cell(cells["terms"]),
            categories=_split_cell(cells["categories"]),
            match_meaning=match_meaning,
        )
        if name:
            earlier = themes.get(name.casefold(), Theme(name, match_meaning=False))
            themes[name.casefold()] = Theme(
                earlier.name,
                earlier.terms + row.list_terms(),
                earlier.headline
                and _BOOLEANS.get(cells["headline"].casefold(), not (match_meaning and row.is_overall)),
                description="; ".join(filter(None, (earlier.description, cells["description"]))),
                categories=earlier.categories + row.categories,
                match_meaning=earlier.match_meaning or match_meaning,
            )
    return list(themes.values())


def _read_rows(path: str | os.PathLike[str]) -> list[dict[str, str]]:
    """Return each row's cells by lower-case column name, with ``""`` for the columns that the file lacks."""
    file_name = Path(path).name
    try:
        table = inspect_table(path, text_column="theme")
    except ValueError as error:
        raise InputError(f"Cannot read the themes in {file_name}. {error}") from error
    if "theme" not in map(str.casefold, table.columns):
        raise InputError(f"{file_name} is not a themes file, which has a column 'theme'.")
    rows = []
    for row in table.rows:
        cells = dict.fromkeys((*_COLUMNS, "format_version"), "")
        cells |= {
            name.casefold(): unescape_formula(str("" if cell is None else cell).strip())
            for name, cell in row.items()
        }
        if problem := (row.reason if isinstance(row, MalformedRow) else _find_problem(cells)):
            label = cells["theme"] or cells["terms"]
            raise InputError(
                f"In {file_name}, the row {label!r} cannot be read: {problem}. Put | between terms."
            )
        rows.append(cells)
    return rows


def _find_problem(cells: dict[str, str]) -> str | None:
    for column in ("headline", "match_meaning"):
        if cells[column] and cells[column].casefold() not in _BOOLEANS:
            return f"{column!r} is {cells[column]!r}, not yes or no"
    if not re.fullmatch(rf"([1-{FORMAT_VERSION}]([.,]0+)?)?", version := cells["format_version"]):
        return (
            f"it has format {version!r}, and this version of absa-models reads formats 1 to {FORMAT_VERSION}"
        )
    if (cells["terms"] or cells["categories"] or cells["description"]) and not cells["theme"]:
        return "it has no theme name"
    return None


def _split_cell(cell: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in re.split(r"[|,;\n]", cell) if item.strip())


def write_themes(
    themes: Sequence[Theme], path: str | os.PathLike[str], *, draft: bool = False, fingerprint: str = ""
) -> None:
    """Write themes as CSV. If writing fails, ``path`` is unchanged.

    Args:
        themes: What to write.
        path: A new file, or an unedited draft.
        draft: Add a checksum, so that a later run may replace the file as long as it is unedited.
        fingerprint: `Report.fingerprint` of the report that found the themes.

    Raises:
        FileExistsError: An edited file is at ``path``.
    """
    path = Path(path).expanduser()
    if is_themes_file_edited(path):
        raise OutputExistsError(
            f"{path} was edited, so it is not replaced. Choose another name, or delete it."
        )
    rows = [
        [
            *map(
                escape_formula,
                (theme.name, " | ".join(theme.terms), " | ".join(theme.categories), theme.description),
            ),
            *("yes" if flag else "no" for flag in (theme.match_meaning, theme.headline)),
            fingerprint,
        ]
        for theme in themes
    ]
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(_serialize_rows(_COLUMNS, rows, FORMAT_VERSION, draft=draft))


def is_themes_file_edited(path: Path) -> bool:
    """Return whether ``path`` holds anything but an unchanged draft of any format version."""
    if not path.exists() or not (content := path.read_bytes()):
        return False
    try:
        rows = [row[:-2] for row in csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))]
    except (UnicodeDecodeError, csv.Error):
        return True
    formats = {1: ("theme", "terms", "headline"), FORMAT_VERSION: _COLUMNS}
    return all(
        content != _serialize_rows(columns, rows[1:], version, draft=True)
        for version, columns in formats.items()
    )


def fingerprint_text(text: str) -> str:
    """Return a short hash. Its letters stop a spreadsheet from reading it as a number."""
    return f"crc{zlib.crc32(text.encode(errors='replace')):08x}"


def is_themes_file_related(path: Path, records: Iterable[Mapping[str, Any]]) -> bool:
    """Return whether a themes file was made for ``records``, or for a file that they extend.

    Its ``source`` is the hash of one review. Without one, most of its themes must list a term in use.
    """
    if fingerprints := {cells["source"] for cells in _read_rows(path)} - {""}:
        return any(fingerprint_text(record["text"]) in fingerprints for record in records)
    themes = read_themes(path)
    index = TermIndex(themes)
    terms = {tokenize_term(aspect["term"]) for record in records for aspect in record["aspects"]}
    return 2 * len(set(map(index.find_theme, terms)) - {None}) > len(themes)


def _serialize_rows(columns: Sequence[str], rows: list[list[str]], version: int, *, draft: bool) -> bytes:
    checksum = fingerprint_text(ascii(rows)) if draft else ""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*columns, "format_version", "checksum"])
    writer.writerows([*row, version, "" if index else checksum] for index, row in enumerate(rows))
    return text.getvalue().encode("utf-8-sig", errors="replace")  # Excel needs the BOM to detect UTF-8
