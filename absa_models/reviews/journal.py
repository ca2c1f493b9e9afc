"""Work in progress, kept in the directory ``OUTPUT.partial`` until the output is complete."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from .chunks import MODEL_FAILED
from .records import ResultRecord, create_record, to_json_line


class Journal:
    """A file with a model's fingerprint on its first line, and a finished record on each later line."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def resume(
        self, pending: Iterator[ResultRecord], fingerprint: str, notify: Callable[[str], object]
    ) -> tuple[int, Iterator[ResultRecord]]:
        """Keep the saved records up to the first one that differs from the input, and delete the others.

        Returns:
            The number of records kept, and the records that are still pending.
        """
        first_line = to_json_line({"model": fingerprint, "journal_version": 2}).encode()
        kept_count = 0
        self.path.touch()
        with self.path.open("r+b") as file:
            # A caller's own analyzer may have an empty fingerprint, and could then be any model.
            if (saved_line := file.readline()) != first_line or not fingerprint:
                if saved_line.endswith(b"\n"):
                    notify(
                        "The model is not known to be that of the interrupted run, so all rows are redone."
                    )
                self.path.write_bytes(first_line)
                return 0, pending
            end = file.tell()
            while saved := _parse_line(file.readline()):
                record = next(pending, None)
                if record is None or not _is_result_of(saved, record):
                    notify(f"The input has changed since the interrupted run, from row {kept_count + 1:,}.")
                    pending = chain([record] if record else [], pending)
                    break
                kept_count, end = kept_count + 1, file.tell()
            file.truncate(end)
        if kept_count:
            notify(f"Resuming after row {kept_count:,}.")
        return kept_count, pending

    def extend(self, records: Iterable[ResultRecord]) -> None:
        """Save each record as it arrives."""
        with self.path.open("ab") as file:
            for record in records:
                file.write(to_json_line(record).encode())
                file.flush()

    def __iter__(self) -> Iterator[ResultRecord]:
        """Yield the saved records, from the first."""
        with self.path.open("rb") as file:
            file.readline()
            yield from map(json.loads, file)


@contextmanager
def open_journal(output: Path) -> Iterator[Journal]:
    """Lock and yield the journal for ``output``. It is deleted if the block ends without an exception.

    Raises:
        OSError: Another run holds the lock.
    """
    from filelock import FileLock, Timeout

    directory = output.with_name(f"{output.name}.partial")
    directory.mkdir(mode=0o700, exist_ok=True)
    journal = Journal(directory / "journal")
    lock = FileLock(directory / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise OSError(f"Another run is writing {output}. Wait for it, or choose another name.") from None
    try:
        yield journal
        journal.path.unlink()
    finally:
        lock.release()
    with suppress(OSError):  # another run may have started already
        (directory / "lock").unlink(missing_ok=True)
        directory.rmdir()


def _parse_line(line: bytes) -> ResultRecord | None:
    """Return a saved record, or None for a line that a kill or a power failure truncated."""
    try:
        return json.loads(line) if line.endswith(b"\n") else None
    except ValueError:
        return None


def _is_result_of(saved: ResultRecord, pending: ResultRecord) -> bool:
    restored = create_record(saved["row"], saved["text"], saved["columns"], saved["status"], saved["reason"])
    if saved["language"] or (saved["reason"] or "").startswith(MODEL_FAILED):  # the model set the status
        restored["status"], restored["reason"] = "analysed", None
    return to_json_line(restored) == to_json_line(pending)  # as text, in which 1, 1.0 and true differ
