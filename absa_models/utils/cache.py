"""Files that are slow to create, stored in the Hugging Face assets cache. Deleting them loses only time."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from huggingface_hub import cached_assets_path

from .files import write_atomically

MAX_IDLE_SECONDS = 30 * 24 * 60 * 60
MAX_TOTAL_BYTES = 2 * 2**30
_CHECKSUM_SIZE = 4

logger = logging.getLogger(__name__)


def get_or_create_cached_file(name: str, create: Callable[[], bytes]) -> bytes:
    """Return the cached entry ``name``, or call ``create`` and cache its result.

    An entry is a checksum followed by the content, so an empty, truncated or corrupt one is created again.
    Writing an entry evicts stale ones. If the cache is not writable, a warning is logged.
    """
    # cached_assets_path raises ValueError if a file is in the way of its directory.
    with suppress(OSError, ValueError), (path := cached_assets_path("absa-models") / name).open("rb") as file:
        checksum, content = file.read(_CHECKSUM_SIZE), file.read()
        if content and checksum == _compute_checksum(content):
            with suppress(OSError):  # a read-only cache still serves its entries
                path.touch()
            return content
    content = create()
    try:
        path = cached_assets_path("absa-models") / name
        _evict_entries(path.parent, MAX_TOTAL_BYTES - len(content))
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as output:
            output.writelines([_compute_checksum(content), content])
    except (OSError, ValueError) as error:
        logger.warning("Could not cache %s, so the next run will create it again: %s", name, error)
    return content


def _compute_checksum(content: bytes) -> bytes:
    return crc32(content).to_bytes(_CHECKSUM_SIZE)


def _evict_entries(directory: Path, max_bytes: int) -> None:
    """Delete entries that have been idle too long, and the least recently used ones beyond ``max_bytes``."""
    entries = []
    for path in filter(Path.is_file, directory.iterdir()):
        with suppress(OSError):  # another process may delete it first
            status = path.stat()
            entries.append((status.st_mtime, status.st_size, path))
    total_bytes = 0
    for last_used, size, path in sorted(entries, reverse=True):
        total_bytes += size
        if total_bytes > max_bytes or time.time() - last_used > MAX_IDLE_SECONDS:
            with suppress(OSError):
                path.unlink()
