"""The demo's limits, which are lower than the library's because visitors share one server."""

from absa_models.errors import InputError
from absa_models.inference import check_text
from absa_models.reviews import SURROGATE_PATTERN

MAX_CHARACTERS = 5_000
MAX_TARGETS = 8  # HIG2CN classifies this many of DHG's aspects, and this many mentions of a named target
MAX_K = 20
MAX_UPLOAD_BYTES = 10_000_000
MAX_UNPACKED_BYTES = 20_000_000
MAX_BODY_BYTES = 1_000_000  # any request but an upload; this includes pasted reviews
MAX_ROWS = 25_000
MAX_CATEGORIES = 50
MAX_QUEUE_SIZE = 64
MAX_SESSIONS = 32  # Gradio keeps each session's last outputs; the page does not depend on them
FILE_LIFETIME_MINUTES = 30


def validate_review(text: str) -> str:
    """Return ``text`` with U+FFFD for each lone surrogate, which a JSON response cannot encode.

    Raises:
        InputError: ``text`` is blank or longer than `MAX_CHARACTERS`.
        InputTypeError: ``text`` is not a string.
    """
    if isinstance(text, str) and len(text) > MAX_CHARACTERS:
        raise InputError(f"The text has {len(text):,} characters, and the demo takes {MAX_CHARACTERS:,}.")
    check_text(text)
    if not text.strip():
        raise InputError("There is no review yet.", parameter="review")
    return SURROGATE_PATTERN.sub("\ufffd", text)
