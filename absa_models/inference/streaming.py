"""The three stages of inference (prepare, forward, decode), for one batch or overlapped on a stream."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..errors import InputError
from ..models.batching import Arrays, Feature
from ..models.language import identify_language
from ..models.processing_base import GraphProcessor
from ..results import Analysis
from .devices import translate_memory_errors
from .parallel import map_in_order, map_in_processes
from .targets import translate_target_errors

type InputRecord = Mapping[str, Any]
"""A processor's input: ``text``, and for HIG2CN also ``aspects`` and ``domain``."""

# A chunk ends at either limit. Together with the bounded read-ahead, this bounds a stream's memory.
CHUNK_TEXTS = 256
CHUNK_CHARACTERS = 50_000


@dataclass(frozen=True)
class Batch:
    """Records on their way through the stages.

    Attributes:
        records: The inputs.
        languages: The language of each record's text.
        features: The network's inputs. Each has the index of its ``record``.
        rows: The network's outputs for each feature, after the forward pass.
        error: Why the record after the last of ``records`` was rejected.
    """

    records: Sequence[InputRecord]
    languages: Sequence[str | None]
    features: Sequence[Feature]
    rows: Sequence[Arrays] = field(default_factory=list)
    error: InputError | None = None


@translate_target_errors()
@translate_memory_errors()  # HIG2CN's processor runs the cloze model
def prepare_batch(processor: GraphProcessor, records: Sequence[InputRecord]) -> Batch:
    """Build the features of the records whose text may be in the processor's language."""
    languages = [identify_language(record["text"]) for record in records]
    supported = [
        record
        if processor.language is None or detected in (None, processor.language)
        else {"text": "", "aspects": []}
        for record, detected in zip(records, languages, strict=True)
    ]
    return Batch(records, languages, processor.build_features(supported))


def decode_batch(processor: GraphProcessor, batch: Batch) -> list[Analysis]:
    """Return one `Analysis` per record of a batch that has been through the forward pass."""
    results = processor.decode_outputs(batch.records, batch.features, batch.rows)
    return [
        Analysis.from_dict({**result, "language": language})
        for result, language in zip(results, batch.languages, strict=True)
    ]


def stream_batches(
    records: Iterable[InputRecord],
    prepare: Callable[[Sequence[InputRecord]], Batch],
    forward: Callable[[Batch], Batch],
    *,
    workers: int,
) -> Iterator[Batch]:
    """Yield finished batches in order. The forward pass runs in a thread while the next batch is prepared.

    An invalid record raises its error after every earlier record has been yielded.
    """
    prepared: Any = map_in_processes(
        partial(_prepare_until_error, prepare), _iter_chunks(records), workers=workers
    )
    with closing(prepared), ThreadPoolExecutor(1) as executor:
        for batch in map_in_order(lambda each: executor.submit(forward, each), prepared, read_ahead=1):
            yield batch
            if batch.error:
                raise batch.error


def _prepare_until_error(
    prepare: Callable[[Sequence[InputRecord]], Batch], records: Sequence[InputRecord]
) -> Batch:
    try:
        return prepare(records)
    except InputError:
        for index, record in enumerate(records):
            try:
                prepare([record])
            except InputError as error:
                return replace(prepare(records[:index]), error=error)
        raise


def _iter_chunks(records: Iterable[InputRecord]) -> Iterator[list[InputRecord]]:
    """Group records. If ``records`` raises, the incomplete chunk is yielded first."""
    chunk: list[InputRecord] = []
    character_count = 0
    try:
        for record in records:
            chunk.append(record)
            character_count += len(record["text"])
            if len(chunk) == CHUNK_TEXTS or character_count >= CHUNK_CHARACTERS:
                yield chunk
                chunk, character_count = [], 0
    except Exception:
        yield chunk
        raise
    if chunk:
        yield chunk
