"""Labelled tables: one row per mention, or one row per text with a list of its mentions."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from absa_models.errors import InputError
from absa_models.reviews import MalformedRow, Table, quote_names

from . import validation
from .records import Label, Offsets, Record, make_record
from .validation import ValidationReport, format_cell

type Row = Mapping[str, Any]

# Each field's column names, without case or punctuation. The first takes precedence over the others.
_TEXT_FIELDS = {
    "text": ("text", "sentence", "review", "reviewtext"),
    "domain": ("domain",),
    "opinions": ("opinions",),
    "marks_aspects": ("marksaspects",),
    "marks_opinions": ("marksopinions",),
}
_MENTION_FIELDS = {
    "term": ("aspect", "aspects", "term", "aspectterm", "span", "target"),
    "polarity": ("polarity", "sentiment", "label"),
    "start": ("start", "from", "begin"),
    "end": ("end", "to"),
    "ordinal": ("ordinal",),
    "opinion": ("opinion", "opinionterm"),
    "opinion_start": ("opinionstart",),
    "opinion_end": ("opinionend",),
    "category": ("category", "aspectcategory"),
    "is_request": ("request", "isrequest"),
}
_FLAG_VALUES = (
    {"": None} | dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)
)


def _map_columns(table: Table) -> dict[str, str]:
    """Return the table's column name for each field that it has."""
    is_nested = "aspects" in table.columns and any(isinstance(row.get("aspects"), list) for row in table.rows)
    keys = {column: re.sub(r"[\W_]", "", column.lower()) for column in table.columns}
    columns = {"aspects": "aspects", "implicit": "implicit"} if is_nested else {}
    for field, names in (_TEXT_FIELDS if is_nested else _TEXT_FIELDS | _MENTION_FIELDS).items():
        found = [column for column, key in keys.items() if key == names[0]]
        found = found or [column for column, key in keys.items() if key in names]
        if len(found) > 1:
            raise InputError(f"Which of {quote_names(found)} is the {names[0]}? Name that one {names[0]!r}.")
        if found:
            columns[field] = found[0]
    if "text" not in columns or not (is_nested or {"term", "polarity"} <= columns.keys()):
        raise InputError(
            "Labelled data needs the columns text, aspect and polarity. "
            f"Rename them: they are {quote_names(table.columns)}."
        )
    return columns


def is_unlabelled(table: Table) -> bool:
    """Return whether the polarity column is blank in every row, as in some published test splits."""
    column = _map_columns(table).get("polarity")
    return column is not None and not any(format_cell(row.get(column)) for row in table.rows)


def iter_table_records(table: Table, report: ValidationReport) -> Iterator[Record]:
    """Yield one record per row of a labelled table.

    Raises:
        InputError: A required column is missing or ambiguous. Errors in rows go to ``report``.
    """
    columns = _map_columns(table)
    rows = [
        row
        if isinstance(row, MalformedRow)
        else {field: row.get(name) for field, name in columns.items()} | _get_status(row)
        for row in table.rows
    ]
    return iter_row_records(rows, report)


def _get_status(row: Row) -> dict[str, Any]:
    return {"status": row.get("status")} if "format_version" in row else {}


def iter_row_records(rows: Iterable[Row], report: ValidationReport) -> Iterator[Record]:
    """Yield one record per row whose keys are field names, as those of results are. Rows count from 1."""
    rows = list(rows)
    aliases = validation.get_polarity_aliases(row.get("polarity") for row in rows)
    parsed: list[tuple[Record, list[Label], bool | None]] = []
    for number, row in enumerate(rows, 1):
        location = f"row {number}"
        with report.check(location):
            if isinstance(row, MalformedRow):
                raise InputError(f"{row.reason}.")
            if row.get("status") in ("empty", "refused"):
                report.add_warning(location, "rows that were not analysed are left out")
                continue
            text = validation.validate_text(row["text"])
            labels = [_parse_opinion(text, item, aliases) for item in _get_objects(row, "opinions")]
            for item in _get_mentions(row, location, report):
                if own_labels := _parse_mention(text, item, aliases):
                    labels += own_labels
                else:
                    report.add_warning(location, "implicit aspects (NULL) without an opinion are left out")
            if any(label.is_request and not label.opinions for label in labels):
                report.add_warning(
                    location, "requests without an opinion are learned only as negative aspects"
                )
            marks_aspects = _parse_flag(row, "marks_aspects") is not False
            record = make_record(text, domain=format_cell(row.get("domain")), marks_aspects=marks_aspects)
            parsed.append((record, labels, _parse_flag(row, "marks_opinions")))

    # Data without any implicit mention or request, such as an older model's results, does not label them.
    marks_mentions = any(label.is_request is not None for _, labels, _ in parsed for label in labels)
    has_opinions = marks_mentions or any("opinion" in row for row in rows)
    for record, labels, marks_opinions in parsed:
        if marks_opinions is None:
            marks_opinions = has_opinions and all(label.opinions for label in labels)
        labelled = make_record(
            record["text"],
            labels,
            domain=record["domain"],
            marks_aspects=record["marks_aspects"],
            marks_opinions=marks_opinions,
        )
        for opinion in labelled["opinions"] if marks_mentions else ():
            opinion.setdefault("is_request", False)
        yield labelled


def _get_mentions(row: Row, location: str, report: ValidationReport) -> Sequence[Row]:
    """Return a row's mentions, each with its opinions as a list. An implicit one has the term ``NULL``."""
    if "aspects" in row:
        implicit = [{**item, "term": "NULL", "opinions": [item]} for item in _get_objects(row, "implicit")]
        return [*_get_objects(row, "aspects", is_required=True), *implicit]
    if opinion := _get_term(row, "opinion"):
        span = {"term": opinion, "start": row.get("opinion_start"), "end": row.get("opinion_end")}
        return [{**row, "term": _get_term(row) or "NULL", "opinions": [] if opinion == "NULL" else [span]}]
    if _get_term(row) or format_cell(row["polarity"]):
        return [{**row, "opinions": None}]
    report.add_warning(location, "rows without a label are learned as texts that have no aspect")
    return []


def _parse_mention(text: str, item: Row, aliases: dict[str, str]) -> list[Label]:
    """Return one label per opinion of a mention, or one for an aspect without opinions."""
    polarity = validation.validate_polarity(item.get("polarity"), aliases)
    is_implicit = _get_term(item) == "NULL" and ("NULL" not in text or bool(item.get("opinions")))
    is_request = _parse_flag(item, "is_request") or (False if is_implicit else None)
    aspect = None if is_implicit else _locate_span(text, item)
    label = Label(aspect, polarity, [], format_cell(item.get("category")) or None, is_request)
    opinions = [_parse_opinion(text, each, aliases) for each in _get_objects(item, "opinions")]
    # Opinions keep their own values only where they differ. Otherwise a corrected mention overrides them.
    own_fields = [
        field
        for field in ("polarity", "category")
        if len({getattr(each, field) for each in opinions} - {None}) > 1
    ]
    labels = [
        label._replace(
            opinions=each.opinions,
            **{field: getattr(each, field) or getattr(label, field) for field in own_fields},
        )
        for each in opinions
    ]
    return labels or ([] if is_implicit else [label])


def _parse_opinion(text: str, item: Row, aliases: dict[str, str]) -> Label:
    polarity = validation.validate_polarity(item["polarity"], aliases) if item.get("polarity") else None
    category = format_cell(item.get("category")) or None
    return Label(None, polarity, [_locate_span(text, item)], category, _parse_flag(item, "is_request"))


def _locate_span(text: str, item: Row) -> Offsets:
    if not (term := _get_term(item)):
        raise InputError("the term is missing. Give the words of the text that the label is about.")
    if format_cell(item.get("start")) or format_cell(item.get("end")):
        return validation.validate_offsets(text, term, item.get("start"), item.get("end"))
    if format_cell(item.get("ordinal")):
        return validation.locate_by_ordinal(text, term, item["ordinal"])
    return validation.locate_by_search(text, term)


def _get_term(item: Row, key: str = "term") -> str:
    return "" if item.get(key) is None else str(item[key]).strip()


def _get_objects(item: Row, key: str, *, is_required: bool = False) -> Sequence[Row]:
    value = item[key] if is_required else item.get(key) or []
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise InputError(
            f'{key} must be a list of objects, such as [{{"term": "zip", "start": 4, "end": 7}}].'
        )
    return value


def _parse_flag(item: Row, key: str) -> bool | None:
    value = format_cell(item.get(key)).lower()
    if value not in _FLAG_VALUES:
        raise InputError(f"{key} is {value[:40]!r}. Write true or false.")
    return _FLAG_VALUES[value]
