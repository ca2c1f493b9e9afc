"""Exceptions for errors that the user can correct. Each also derives from the documented built-in type."""

from collections.abc import Iterable


class AbsaError(Exception):
    """Base class that marks a user's mistake, as opposed to a bug. Front ends show it without a traceback."""


class InputError(AbsaError, ValueError):
    """An argument or an input file has an invalid value.

    The message states the problem. Each front end words its own remedy from the attributes, such as a
    command-line flag or a control in the demo.

    Args:
        message: What is invalid.
        parameter: The Python parameter that corrects the error, such as ``"text_column"``.
        candidates: Valid or likely values of ``parameter``.
    """

    def __init__(self, message: str, *, parameter: str | None = None, candidates: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.parameter = parameter
        self.candidates = tuple(candidates)
        if self.candidates:  # the remedy for Python callers, which a traceback shows
            self.add_note(
                f"Candidates for {parameter or 'the value'}: {', '.join(map(repr, self.candidates))}"
            )
        elif parameter:
            self.add_note(f"See the parameter {parameter!r}.")


class OutputExistsError(InputError, FileExistsError):
    """Writing the output would destroy a file that this program did not write, or that was edited since."""


class InputTypeError(AbsaError, TypeError):
    """An argument has the wrong type."""


class ModelLoadError(AbsaError, OSError):
    """A model's files could not be found or downloaded."""


class MissingExtraError(AbsaError, ImportError):
    """An optional dependency is not installed."""
