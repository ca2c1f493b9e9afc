"""The steps that local and distributed runs share: rows to pending records, and those to results."""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Protocol, cast

from ..errors import AbsaError, InputError
from ..inference.validation import check_text
from ..results import Analysis, MentionRecord
from .readers.table import MalformedRow, Row, Table
from .records import ResultRecord, create_record

MODEL_FAILED = "the model failed on this text"
COLUMN_SEPARATOR = "\n\n"  # a blank line always ends a sentence
_EMPTY_ANSWERS = frozenset({"no negative", "no positive", "n/a"})  # Booking.com exports the first two
_PROBE_TEXT = "The food was good."


class Analyzer(Protocol):
    """The part of an `AspectAnalyzer` that file analysis uses."""

    @property
    def fingerprint(self) -> str:
        """A string that identifies the model. If it is empty, an interrupted run is never resumed."""

    def pipe(self, texts: Iterable[str], /) -> Iterable[Analysis]:
        """Return one analysis for each text, in order."""


def iter_pending_records(table: Table) -> Iterator[ResultRecord]:
    """Yield a record for each row. Those with the status ``"analysed"`` still lack their mentions."""
    for number, row in enumerate(table.rows, 1):
        yield _create_pending_record(number, row, table.text_columns)


def _create_pending_record(number: int, row: Row, text_columns: Sequence[str]) -> ResultRecord:
    columns = dict(row)
    if len(text_columns) == 1:
        cells = [columns.pop(text_columns[0], None)]
    else:  # the cells also stay in columns, since the joined text does not show where each part came from
        cells = [row.get(name) for name in text_columns]
        cells = [cell for cell in cells if str(cell).strip().casefold() not in {"", *_EMPTY_ANSWERS}]
    cells = [cell for cell in cells if cell is not None]
    text = COLUMN_SEPARATOR.join(
        cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False) for cell in cells
    )
    if isinstance(row, MalformedRow):
        return create_record(number, text, columns, "refused", row.reason)
    if not text.strip():
        return create_record(number, text, columns, "empty")
    if not any(isinstance(cell, str) for cell in cells):
        reason = f"the review is {type(cells[0]).__name__}, not text"
        return create_record(number, text, columns, "refused", reason)
    try:
        check_text(text)
    except ValueError as error:
        return create_record(number, text, columns, "refused", str(error))
    return create_record(number, text, columns, "analysed")


def iter_chunks(records: Iterable[ResultRecord], chunk_size: int) -> Iterator[list[ResultRecord]]:
    """Return lists of ``chunk_size`` records. The last one may be shorter."""
    if chunk_size < 1:
        raise InputError(f"chunk_size must be at least 1, got {chunk_size}.", parameter="chunk_size")
    return map(list, batched(records, chunk_size))


def analyze_records(records: Iterable[ResultRecord], analyzer: Analyzer) -> Iterator[ResultRecord]:
    """Fill in the mentions of pending records, and yield each record as soon as it is complete.

    All texts go through one lazy call of ``pipe``. If that call fails, the texts that it had read ahead are
    retried one at a time, so that only the text that causes the failure is refused.
    """
    remaining = iter(records)
    queue: deque[ResultRecord] = deque()
    read_errors: list[Exception] = []

    def iter_texts() -> Iterator[str]:
        try:
            for record in remaining:
                queue.append(record)
                if record["status"] == "analysed":
                    yield record["text"]
        except Exception as error:  # noqa: BLE001  raised below, where it is not taken for a model failure
            read_errors.append(error)

    is_finished = False
    while not is_finished:
        try:
            for analysis in analyzer.pipe(iter_texts()):
                while queue[0]["status"] != "analysed":
                    yield queue.popleft()
                yield _apply_analysis(queue.popleft(), analysis, analyzer)
            is_finished = True
        except Exception as error:
            if not queue or _is_fatal(error):
                raise
        while queue:
            record = queue.popleft()
            yield _analyze_record(record, analyzer) if record["status"] == "analysed" else record
        if read_errors:
            raise read_errors[0]


def _is_fatal(error: Exception) -> bool:
    """Whether an error concerns the machine or the model, such as a full GPU, and not one text."""
    return isinstance(error, AbsaError) and not isinstance(error, InputError)


def _analyze_record(record: ResultRecord, analyzer: Analyzer) -> ResultRecord:
    try:
        (analysis,) = analyzer.pipe([record["text"]])
    except Exception as error:
        if _is_fatal(error):
            raise
        list(analyzer.pipe([_PROBE_TEXT]))  # a model that fails on every text must stop the run
        record["status"] = "refused"
        record["reason"] = f"{MODEL_FAILED} ({type(error).__name__}: {error})"
        return record
    return _apply_analysis(record, analysis, analyzer)


def _apply_analysis(record: ResultRecord, analysis: Analysis, analyzer: Analyzer) -> ResultRecord:
    record["language"] = analysis.language
    record["aspects"] = [cast(MentionRecord, mention.to_dict()) for mention in analysis.aspects]
    record["implicit"] = [cast(MentionRecord, mention.to_dict()) for mention in analysis.implicit]
    if reason := describe_unsupported_language(analysis, analyzer):
        record["status"], record["reason"] = "refused", reason
    return record


def describe_unsupported_language(analysis: Analysis, analyzer: Analyzer) -> str | None:
    """Return why ``analyzer`` did not analyse a text in another language, or None if it did."""
    supports_language = getattr(analyzer, "supports_language", None)  # a caller's own analyzer may lack it
    if supports_language is None or supports_language(analysis.language):
        return None
    return f"its language is {analysis.language!r}, and the model reads only English; translate it first"
