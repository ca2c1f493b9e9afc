"""Results as a flat table for spreadsheets, with one row for each mention, and the inverse."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, cast, get_args

from ...results import MentionRecord, OpinionRecord
from ..records import (
    POLARITIES,
    ResultRecord,
    Status,
    create_record,
    get_mentions,
)

FIELDS = (
    *("row", "status", "reason", "text", "term", "polarity", "confidence", "opinions"),
    *("category", "theme", "is_implicit", "is_request", "language"),
    *("start", "end", "opinion_offsets", "opinion_polarities", "opinion_categories"),
    *(f"score_{polarity}" for polarity in POLARITIES),
    "format_version",
)
_VERSION_2_FIELDS = frozenset(
    {"category", "theme", "is_implicit", "is_request", "language", "opinion_polarities", "opinion_categories"}
)
MAX_REPEATED_CHARACTERS = 2000  # a longer cell is written once, so that size stays linear in the input
CONTINUATION_PATTERN = re.compile(r"(.*) \[part (\d+)\]", re.DOTALL)  # a column for the rest of long cells
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}


def _is_reserved(name: str, fields: Iterable[str]) -> bool:
    return re.sub("^(input_)*", "", name.lower()) in fields


def _escape_name(name: str) -> str:
    name = f"input_{name}" if _is_reserved(name, FIELDS) else name
    return f"{name}_" if CONTINUATION_PATTERN.fullmatch(name.rstrip("_")) else name


def _unescape_name(name: str, fields: Iterable[str]) -> str:
    name = name.removesuffix("_") if CONTINUATION_PATTERN.fullmatch(name.rstrip("_")) else name
    return name.removeprefix("input_") if _is_reserved(name, fields) else name


def build_header(columns: Iterable[str], *, has_themes: bool) -> list[str]:
    """Return the result fields, then the input's ``columns``, with ``input_`` before a field's name."""
    return [*(name for name in FIELDS if has_themes or name != "theme"), *map(_escape_name, columns)]


def flatten_record(record: ResultRecord, columns: Sequence[str], *, has_themes: bool) -> Iterator[list[Any]]:
    """Yield a review's rows under `build_header`. A review without a mention has one row."""
    fields = build_header((), has_themes=has_themes)
    review: dict[str, Any] = dict(record)
    cells = [record["columns"].get(name) for name in columns]
    cells = [
        json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell for cell in cells
    ]
    for mention_cells in [*map(_flatten_mention, get_mentions(record))] or [{}]:
        yield [*(mention_cells.get(name, review.get(name)) for name in fields), *cells]
        review["text"], *cells = (
            None if isinstance(cell, str) and len(cell) > MAX_REPEATED_CHARACTERS else cell
            for cell in (review["text"], *cells)
        )


def _flatten_mention(mention: MentionRecord) -> dict[str, Any]:
    opinions = mention["opinions"]
    cells = {
        **mention,
        "is_implicit": int(mention["is_implicit"]),  # a spreadsheet would translate TRUE when it saves CSV
        "is_request": int(mention["is_request"]),
        "opinions": "; ".join(opinion["term"] for opinion in opinions),
        "opinion_offsets": " ".join(f"[{opinion['start']}:{opinion['end']}]" for opinion in opinions),
        **{f"score_{polarity}": score for polarity, score in mention["scores"].items()},
    }
    # These stay blank where the opinions follow their mention, so that a corrected polarity reaches them.
    polarity, category = _get_default_opinion_labels(mention["polarity"], mention["category"])
    if any(opinion["polarity"] != polarity for opinion in opinions):
        cells["opinion_polarities"] = json.dumps([opinion["polarity"] for opinion in opinions])
    if any(opinion["category"] != category for opinion in opinions):
        cells["opinion_categories"] = json.dumps([opinion["category"] for opinion in opinions])
    return cells


def _get_default_opinion_labels(polarity: str, category: str | None) -> tuple[str | None, str | None]:
    return (polarity, category) if category else (None, None)  # a model without categories labels no opinion


def unflatten_records(rows: Iterable[Mapping[str, str]]) -> list[ResultRecord]:
    """Return the records that flat ``rows`` hold, in any order and of any supported version.

    Raises:
        KeyError: A field is missing.
        ValueError: A cell is invalid, or two reviews have the same row number.
    """
    groups: dict[int, list[Mapping[str, str]]] = {}
    for row in rows:
        if not row["row"].strip().isdecimal():
            raise ValueError(f"the column 'row' holds {row['row'][:40]!r}, expected a row number")
        groups.setdefault(int(row["row"]), []).append(row)
    records = []
    for number in sorted(groups):
        try:
            records.append(_unflatten_record(number, groups[number]))
        except ValueError as error:
            raise ValueError(f"row {number}: {error}") from error
    return records


def _unflatten_record(number: int, rows: Sequence[Mapping[str, str]]) -> ResultRecord:
    spans = [(row["start"], row["end"]) for row in rows]
    if len({row["text"] for row in rows} - {""}) > 1 or len(set(spans)) < len(spans):
        raise ValueError(
            "two reviews have this row number, as when the results of two runs are pasted together. "
            "Give each review its own number in the column 'row'"
        )
    cells = {name: next((row[name] for row in rows if row.get(name)), "") for name in rows[0]}
    if cells["status"] not in get_args(Status):
        raise ValueError(f"'status' is {cells['status'][:40]!r}, expected one of {get_args(Status)}")
    if cells["status"] == "analysed" and not cells["text"]:
        raise ValueError("the text is missing. A long review's text is only in the row of its first mention")
    fields = set(FIELDS) - _VERSION_2_FIELDS if cells["format_version"] == "1" else set(FIELDS)
    columns = {_unescape_name(name, fields): cell for name, cell in cells.items() if name not in fields}
    record = create_record(
        number, cells["text"], columns, cast(Status, cells["status"]), cells["reason"] or None
    )
    record["language"] = (cells.get("language") or None) if "language" in fields else None
    mentions = [
        _unflatten_mention({name: row[name] for name in row if name in fields}, record["text"])
        for row in rows
        if row["polarity"]
    ]
    for mention in sorted(mentions, key=lambda mention: mention["start"]):
        (record["implicit"] if mention["is_implicit"] else record["aspects"]).append(mention)
    return record


def _unflatten_mention(row: Mapping[str, str], text: str) -> MentionRecord:
    polarity, category = row["polarity"].strip().lower(), row.get("category") or None
    if polarity not in POLARITIES:
        raise ValueError(f"'polarity' is {row['polarity'][:40]!r}, expected one of {POLARITIES}")
    offsets = [
        (int(start), int(end)) for start, end in re.findall(r"\[(\d+):(\d+)\]", row["opinion_offsets"])
    ]
    polarities, categories = (
        json.loads(row[name]) if row.get(name) else [default] * len(offsets)
        for name, default in zip(
            ("opinion_polarities", "opinion_categories"),
            _get_default_opinion_labels(polarity, category),
            strict=True,
        )
    )
    mention = MentionRecord(
        term=row["term"],
        start=int(_parse_number(row, "start")),
        end=int(_parse_number(row, "end")),
        polarity=polarity,
        confidence=_parse_number(row, "confidence"),
        scores={name: _parse_number(row, f"score_{name}") for name in POLARITIES},
        opinions=[
            OpinionRecord(term=text[start:end], start=start, end=end, polarity=labels[0], category=labels[1])
            for (start, end), *labels in zip(offsets, polarities, categories, strict=True)
        ],
        attributes=[],
        category=category,
        is_implicit=_parse_boolean(row, "is_implicit"),
        is_request=_parse_boolean(row, "is_request"),
    )
    if "theme" in row:
        mention["theme"] = row["theme"] or None
    return mention


def _parse_number(row: Mapping[str, str], name: str) -> float:
    cell = row[name].strip().replace(",", ".")  # a spreadsheet may have saved a decimal comma
    if not re.fullmatch(r"\d{1,9}(\.\d*)?([eE]-\d+)?", cell):
        raise ValueError(f"{name!r} is {row[name][:40]!r}, expected a number")
    return float(cell)


def _parse_boolean(row: Mapping[str, str], name: str) -> bool:
    if (value := _BOOLEANS.get(row.get(name, "").strip().lower())) is None:
        raise ValueError(f"{name!r} is {row[name][:40]!r}, expected 0 or 1")
    return value
