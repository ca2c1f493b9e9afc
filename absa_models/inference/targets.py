"""Target matching that raises this library's exception classes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..errors import InputError, InputTypeError
from ..models.targets import Target, TargetError, TargetTypeError
from ..models.targets import find_targets as match_targets
from .validation import check_text


@contextmanager
def translate_target_errors() -> Iterator[None]:
    """Convert the errors of `absa_models.models`, which is published alone and cannot import `errors`."""
    try:
        yield
    except TargetError as error:
        raise InputError(str(error), parameter="targets") from error
    except TargetTypeError as error:
        raise InputTypeError(str(error)) from error


@translate_target_errors()
def find_targets(text: str, targets: Sequence[Target]) -> list[tuple[int, int]]:
    """Return the offsets (start, end) of each occurrence of each target.

    Raises:
        InputTypeError: An argument has the wrong type.
        InputError: A target is not in the text, or an argument exceeds its limit.
    """
    check_text(text)
    return match_targets(text, targets)
