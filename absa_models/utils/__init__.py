"""Helpers that depend on no other subpackage."""

from .cache import get_or_create_cached_file
from .extras import require_extra
from .files import fingerprint_files, read_json_object, write_atomically, write_json_object
from .hub import is_hub_id

__all__ = [
    "fingerprint_files",
    "get_or_create_cached_file",
    "is_hub_id",
    "read_json_object",
    "require_extra",
    "write_atomically",
    "write_json_object",
]
