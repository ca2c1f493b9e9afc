"""Analysis of a whole table, for the command line, Python and the demo."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from threading import Event
from time import monotonic
from typing import Any, cast

from ..errors import AbsaError
from .chunks import Analyzer, analyze_records, iter_chunks, iter_pending_records
from .distributed import RayAnalyzer
from .journal import open_journal
from .readers import Table, TextColumns, read_table
from .records import ResultRecord
from .result_files.manifest import check_output_path, write_manifest
from .result_files.writing import write_results
from .summary import Summary

PROGRESS_INTERVAL_SECONDS = 0.5
TIMED_CHUNK_SECONDS = 1.0
_FIRST_CHUNK_CHARACTERS = 500
_RAY_CHUNK_SIZE = 256

ProgressCallback = Callable[[int, int], object]
ThemesSource = str | os.PathLike[str] | Sequence[Any] | Mapping[str, Any]


class AnalysisStoppedError(AbsaError):
    """The caller's ``stop`` event was set before the last row."""


def load_analyzer(name: str | None = None, **options: Any) -> Analyzer:
    """Load an `AspectAnalyzer`, by default the bundled one. Only this step imports torch."""
    from ..inference.analyzers import AspectAnalyzer

    return AspectAnalyzer.from_pretrained(name, **options)


def read_texts(source: Any, *, text_column: TextColumns = None) -> Iterator[str]:
    """Return the texts that `analyze_reviews` would analyse, without the empty and the refused rows."""
    records = iter_pending_records(read_table(source, text_column=text_column))
    return (record["text"] for record in records if record["status"] == "analysed")


def analyze_reviews(
    source: Any,
    analyzer: Analyzer | RayAnalyzer | None = None,
    *,
    text_column: TextColumns = None,
    themes: ThemesSource | None = None,
    chunk_size: int | None = None,
    progress: ProgressCallback | None = None,
    stop: Event | None = None,
) -> Iterator[ResultRecord]:
    """Analyse a table lazily.

    Args:
        source: A path, a pandas frame, a `datasets.Dataset`, or a `Table` from `read_table`, which has
            options for sheets, encodings, headers and limits.
        analyzer: An `AspectAnalyzer` or a `RayAnalyzer`. By default, the bundled model.
        text_column: The column of reviews, or several columns to join. By default, the one obvious column.
        themes: Theme names, a mapping or a themes file. Each mention then gains ``"theme"``.
        chunk_size: The maximum number of rows in one call of the analyzer's ``pipe``. By default there is
            one call, which is fastest.
        progress: Called with the number of rows done and the total: at the start, at the end, and in
            between at most twice a second.
        stop: An event that another thread may set to end the run. Unless ``chunk_size`` is given, each call
            of ``pipe`` is then sized to take about a second, so that stopping and progress are prompt.

    Returns:
        One record for each row, in order.

    Raises:
        InputError: The table or the themes are invalid.
        AnalysisStoppedError: ``stop`` was set.
    """
    table = read_table(source, text_column=text_column)
    add_themes = load_theme_assigner(themes)
    records = _analyze(iter_pending_records(table), analyzer or load_analyzer(), chunk_size, stop)
    return iter(add_themes(_track_progress(records, table, progress, stop)))


def analyze_file(
    source: Any,
    output: str | os.PathLike[str],
    analyzer: Analyzer | RayAnalyzer | None = None,
    *,
    text_column: TextColumns = None,
    themes: ThemesSource | None = None,
    overwrite: bool = False,
    chunk_size: int | None = None,
    progress: ProgressCallback | None = None,
    stop: Event | None = None,
    notify: Callable[[str], object] = lambda note: None,
    model_name: str | None = None,
) -> Summary:
    """Analyse a table into a file. After an interruption, the same call resumes at the first unsaved row.

    Args:
        source: As for `analyze_reviews`.
        output: A path that ends in .jsonl, .parquet, .csv or .xlsx. The file appears only when complete.
        analyzer: As for `analyze_reviews`.
        text_column: As for `analyze_reviews`.
        themes: As for `analyze_reviews`.
        overwrite: Replace ``output`` even if it is not an unedited earlier output. Never the input.
        chunk_size: As for `analyze_reviews`.
        progress: As for `analyze_reviews`.
        stop: As for `analyze_reviews`. The finished rows stay saved.
        notify: Called with a sentence for the user when earlier work is resumed or discarded.
        model_name: The name that `read_origin` returns for the model.

    Returns:
        The counts of rows, mentions and languages.

    Raises:
        InputError: The table, the themes or the name of ``output`` are invalid.
        OSError: ``output`` must not be replaced, or cannot be written.
        AnalysisStoppedError: ``stop`` was set.
    """
    table = read_table(source, text_column=text_column)
    path = check_output_path(output, table.path, overwrite=overwrite).resolve()
    add_themes = load_theme_assigner(themes)
    analyzer = analyzer or load_analyzer()
    try:
        with open_journal(path) as journal:
            resumed, pending = journal.resume(iter_pending_records(table), analyzer.fingerprint, notify)
            records = _analyze(pending, analyzer, chunk_size, stop)
            journal.extend(_track_progress(records, table, progress, stop, done=resumed))
            summary = Summary.from_records(journal, resumed=resumed)
            check_output_path(path, table.path, overwrite=overwrite)  # it may have been edited meanwhile
            write_results(add_themes(journal), path)
            write_manifest(path, table, model_name)
    except OSError as error:
        if error.errno is None or error.filename is not None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error  # a failed write() names no file
    return summary


def load_theme_assigner(
    themes: ThemesSource | None,
) -> Callable[[Iterable[ResultRecord]], Iterable[ResultRecord]]:
    """Validate ``themes``, and return a function that lazily adds them to records."""
    if themes is None:
        return lambda records: records
    from .report import iter_records_with_themes, load_themes

    return partial(cast(Any, iter_records_with_themes), themes=load_themes(themes))


def _analyze(
    pending: Iterator[ResultRecord],
    analyzer: Analyzer | RayAnalyzer,
    chunk_size: int | None,
    stop: Event | None,
) -> Iterator[ResultRecord]:
    if isinstance(analyzer, RayAnalyzer):
        chunks = iter_chunks(pending, _RAY_CHUNK_SIZE if chunk_size is None else chunk_size)
        return chain.from_iterable(analyzer.analyze_chunks(chunks))
    if chunk_size is None and stop is None:
        return analyze_records(pending, analyzer)
    chunks = _iter_timed_chunks(pending) if chunk_size is None else iter_chunks(pending, chunk_size)
    return (record for chunk in chunks for record in analyze_records(chunk, analyzer))


def _iter_timed_chunks(records: Iterator[ResultRecord]) -> Iterator[list[ResultRecord]]:
    """Yield chunks that the consumer processes in about `TIMED_CHUNK_SECONDS`, going by the previous one."""
    chunk, size, limit = [], 0, float(_FIRST_CHUNK_CHARACTERS)
    for record in records:
        chunk.append(record)
        size += len(record["text"])
        if size >= limit:
            start = monotonic()
            yield chunk
            growth = TIMED_CHUNK_SECONDS / max(monotonic() - start, TIMED_CHUNK_SECONDS / 4)
            chunk, size, limit = [], 0, max(size * growth, _FIRST_CHUNK_CHARACTERS)
    if chunk:
        yield chunk


def _track_progress(
    records: Iterator[ResultRecord],
    table: Table,
    progress: ProgressCallback | None,
    stop: Event | None,
    done: int = 0,
) -> Iterator[ResultRecord]:
    total = table.count() if progress else 0
    if progress:
        progress(done, total)
    reported_at = monotonic()
    while not (stop and stop.is_set()):
        if (record := next(records, None)) is None:
            return
        yield record
        done += 1
        if progress and (done == total or monotonic() - reported_at >= PROGRESS_INTERVAL_SECONDS):
            progress(done, total)
            reported_at = monotonic()
    raise AnalysisStoppedError(f"The analysis was stopped after {done:,} rows.")
