"""The result record: one for each input row, in every results format."""

import json
from collections.abc import Mapping
from typing import Any, Literal, TypedDict, cast

from ..results import MentionRecord

FORMAT_VERSION = 2
POLARITIES = ("positive", "neutral", "negative")

Status = Literal["analysed", "empty", "refused"]


class ResultRecord(TypedDict):
    """The result for one input row.

    Attributes:
        format_version: `FORMAT_VERSION`.
        row: The row number, from 1.
        status: Whether the model analysed the text.
        reason: Why the row was refused, or None.
        text: The review. All offsets refer to it.
        language: An ISO 639-1 code, or None if it is unknown.
        aspects: The mentions that name their aspect.
        implicit: The mentions that name none.
        columns: The row's other cells.
    """

    format_version: int
    row: int
    status: Status
    reason: str | None
    text: str
    language: str | None
    aspects: list[MentionRecord]
    implicit: list[MentionRecord]
    columns: dict[str, Any]


def create_record(
    row: int, text: str, columns: dict[str, Any], status: Status, reason: str | None = None
) -> ResultRecord:
    """Return a record without mentions."""
    return ResultRecord(
        format_version=FORMAT_VERSION,
        row=row,
        status=status,
        reason=reason,
        text=text,
        language=None,
        aspects=[],
        implicit=[],
        columns=columns,
    )


def get_mentions(record: ResultRecord) -> list[MentionRecord]:
    """Return a record's aspects and implicit mentions together, in text order."""
    return sorted([*record["aspects"], *record["implicit"]], key=lambda mention: mention["start"])


def upgrade_record(stored: Mapping[str, Any]) -> ResultRecord:
    """Return a record of any supported version as a copy in the current version.

    Raises:
        KeyError: ``stored`` lacks a key that version 1 has.
    """
    columns = stored.get("columns") or {}  # Parquet cannot store a struct without fields
    record = create_record(stored["row"], stored["text"], columns, stored["status"], stored.get("reason"))
    record["language"] = stored.get("language")
    record["aspects"] = [_upgrade_mention(mention) for mention in stored["aspects"]]
    record["implicit"] = [_upgrade_mention(mention) for mention in stored.get("implicit") or ()]
    return record


def _upgrade_mention(stored: Mapping[str, Any]) -> MentionRecord:
    mention = _add_defaults(stored, category=None, is_implicit=False, is_request=False)
    mention["opinions"] = [_add_defaults(span, polarity=None, category=None) for span in stored["opinions"]]
    return cast(MentionRecord, mention)


def _add_defaults(stored: Mapping[str, Any], **defaults: object) -> dict[str, Any]:
    return {**stored, **defaults, **stored}  # the stored keys keep their order and their values


def to_json_line(record: Mapping[str, Any]) -> str:
    """Return a record as one line of JSON, in ASCII so that it is safe in any terminal or line splitter."""
    return json.dumps(record) + "\n"
