"""Input limits, and the checks that enforce them."""

from collections.abc import Iterable, Mapping

from ..errors import InputError, InputTypeError

MAX_CHARACTERS = 100_000
MAX_DOMAIN_CHARACTERS = 50
MAX_ATTRIBUTES = 50


def check_text(text: object) -> None:
    """Raise `InputTypeError` unless ``text`` is a string, and `InputError` if it exceeds `MAX_CHARACTERS`."""
    if not isinstance(text, str):
        remedy = "For many texts, call pipe(texts)." if isinstance(text, list | tuple) else "Pass a str."
        raise InputTypeError(f"The text must be a string, not {type(text).__name__}. {remedy}")
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"The text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Split it into reviews or paragraphs.",
            parameter="text",
        )


def check_domain(domain: object) -> None:
    """Raise unless ``domain`` is ``None`` or a string of at most `MAX_DOMAIN_CHARACTERS`."""
    if not isinstance(domain, str | None):
        raise InputTypeError(f"The domain must be a string such as 'laptop', not {type(domain).__name__}.")
    if domain and len(domain) > MAX_DOMAIN_CHARACTERS:
        raise InputError(
            f"The domain has {len(domain):,} characters, and the limit is {MAX_DOMAIN_CHARACTERS}. "
            "Give a word or two, such as 'laptop'.",
            parameter="domain",
        )


def check_count(value: object, *, parameter: str, minimum: int) -> None:
    """Raise `InputError` unless ``value`` is ``None`` or an integer of at least ``minimum``."""
    if value is not None and (not isinstance(value, int) or value < minimum):
        raise InputError(
            f"{parameter} must be an integer of at least {minimum}, got {value!r}.", parameter=parameter
        )


def is_data_frame(value: object) -> bool:
    """Whether ``value`` is a pandas, Polars or Arrow table, whose iteration yields columns and not rows."""
    return hasattr(type(value), "columns")


def check_iterable(items: object, *, remedy: str) -> None:
    """Raise `InputTypeError` unless iterating over ``items`` yields the caller's inputs.

    Args:
        items: The argument of ``pipe``.
        remedy: What to do with a data frame or a mapping, whose iteration yields column names or keys.
    """
    if isinstance(items, str | bytes):
        raise InputTypeError("pipe takes many texts. For one, call the analyzer itself.")
    if isinstance(items, Mapping) or is_data_frame(items):
        raise InputTypeError(
            f"pipe would read the column names or keys of a {type(items).__name__}. {remedy}"
        )
    if not isinstance(items, Iterable) and not hasattr(items, "__getitem__"):
        raise InputTypeError(f"pipe takes an iterable such as a list, not {type(items).__name__}.")
