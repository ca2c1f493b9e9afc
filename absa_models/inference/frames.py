"""A pandas frame of texts to a frame of mentions."""

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING

from ..errors import AbsaError, InputError, InputTypeError
from ..results import Analysis
from .validation import check_text

if TYPE_CHECKING:
    import pandas

MENTION_DTYPES = {
    "term": "str",
    "start": "int64",
    "end": "int64",
    "polarity": "str",
    "confidence": "float64",
    "opinions": "object",
    "category": "str",
    "is_implicit": "bool",
    "is_request": "bool",
}


def build_mention_frame(
    frame: "pandas.DataFrame", text_column: Hashable, analyze: Callable[[Iterable[str]], Iterable[Analysis]]
) -> "pandas.DataFrame":
    """Return one row per mention, indexed by its text's label. See `AspectAnalyzer.analyze_frame`."""
    import pandas

    if not isinstance(frame, pandas.DataFrame):
        raise InputTypeError(
            f"frame must be a pandas DataFrame, not {type(frame).__module__}.{type(frame).__name__}. "
            "Convert it with to_frame() or to_pandas(), or pass the texts to pipe."
        )
    if (match_count := list(frame.columns).count(text_column)) != 1:
        raise InputError(
            f"text_column must name one column, but {match_count} are named {text_column!r}. "
            f"The columns are {list(frame.columns)}.",
            parameter="text_column",
            candidates=map(str, frame.columns),
        )
    texts = frame[text_column].astype(object).fillna("")
    for label, text in texts.items():  # before any work, so that an error loses none
        try:
            check_text(text)
        except AbsaError as error:
            error.args = (f"Row {label!r} of column {text_column!r}: {error}",)
            raise
    positions, rows = [], []
    for position, analysis in enumerate(analyze(texts)):
        for mention in analysis.mentions:
            positions.append(position)
            rows.append(vars(mention) | {"opinions": [opinion.term for opinion in mention.opinions]})
    mentions = pandas.DataFrame(rows, index=frame.index.take(positions), columns=list(MENTION_DTYPES))
    return mentions.astype(MENTION_DTYPES)
