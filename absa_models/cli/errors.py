"""Error reporting shared by the command-line programs."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..errors import AbsaError, InputError

# Control characters, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_unprintable(text: str) -> str:
    """Replace the characters that a terminal would interpret, including newlines, with escape sequences."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def print_status(message: str) -> None:
    """Print one line to standard error."""
    print(escape_unprintable(message), file=sys.stderr)


def format_error(error: Exception, flags: Mapping[str, str]) -> str:
    """Return the error's message, followed by the remedy for an `InputError`.

    Args:
        error: The error to describe.
        flags: The command-line flag for each Python parameter, such as ``{"sheet": "--sheet"}``.
    """
    message = str(error)
    if isinstance(error, InputError):
        flag, candidates = flags.get(error.parameter or ""), ", ".join(map(repr, error.candidates))
        if flag:
            message += f" Use {flag} with one of: {candidates}." if candidates else f" Use {flag}."
        elif candidates:
            message += f" Expected one of: {candidates}."
    return "\n".join(map(escape_unprintable, message.split("\n")))


@contextmanager
def exit_on_user_error(program: str, flags: Mapping[str, str] | None = None) -> Iterator[None]:
    """Exit with a message for an `AbsaError` or an `OSError`. Any other exception is a bug and propagates.

    The environment variable ``ABSA_DEBUG=1`` shows the traceback of every error.

    Args:
        program: The name that prefixes the message.
        flags: As for `format_error`.
    """
    try:
        yield
    except BrokenPipeError:  # as after `| head`; Python would flush again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except (AbsaError, OSError) as error:
        if os.getenv("ABSA_DEBUG") == "1":
            raise
        sys.exit(f"{program}: {format_error(error, flags or {})}")
