"""Error messages for visitors: the library states the problem, and the demo adds its own remedy."""

import logging
from collections.abc import Mapping

from absa_models.errors import InputError, InputTypeError

logger = logging.getLogger(__name__)

# By `InputError.parameter`.
PAGE_REMEDIES = {
    "review": "Type one, or pick an example.",
    "target": "Check its spelling under “Target”.",
    "text_column": "Choose the column of reviews under “Text columns”.",
    "sheet": "Choose a sheet under “File options”.",
    "encoding": "Name the encoding under “File options”, or save the file as UTF-8.",
    "header": "Under “File options”, say whether the first row names the columns.",
    "date_order": "Choose the “Date order”.",
    "date_column": "Choose the “Date column”.",
    "group_column": "Choose the “Group column”.",
    "rating_column": "Choose the “Rating column”.",
    "themes": "Edit “Your categories”.",
}
API_REMEDIES = {"text_column": "Set text_column."}
UNEXPECTED_ERROR_MESSAGE = "The demo could not process this input. Try again, or try other input."
MAX_LISTED_CANDIDATES = 10


def describe_error(error: Exception, remedies: Mapping[str, str] = PAGE_REMEDIES) -> str:
    """Return the message for a visitor. An unexpected error is logged instead: it may name server paths."""
    if not isinstance(error, InputError | InputTypeError):
        logger.error("A request failed.", exc_info=error)
        return UNEXPECTED_ERROR_MESSAGE
    parts = [str(error)]
    if isinstance(error, InputError):
        parts.append(remedies.get(error.parameter or "", ""))
        if candidates := error.candidates[:MAX_LISTED_CANDIDATES]:
            parts.append(f"Choices: {', '.join(candidates)}.")
    return " ".join(filter(None, parts))
