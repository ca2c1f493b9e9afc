"""The columns that a report is broken down by: date, group and rating."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ...errors import InputError
from ..readers.columns import is_same_name, quote_names
from .dates import DATE_ORDERS, parse_dates

Role = Literal["date", "group", "rating"]
ROLES: tuple[Role, ...] = ("date", "group", "rating")

# Column names for each role in order of precedence, without case, spaces or punctuation. A chosen column is
# written into the page, so these are allowlists: any other date may be personal, such as a date of birth.
_COLUMN_PATTERNS = {
    "date": (
        r"(reviews?|comment|feedback|response)?(date|datetime)|dateofreview|unixreviewtime",
        r"(review)?(date)?(created|posted|published|submit|submitted|submission|reviewed|recorded)"
        r"(at|on)?(date)?(and)?(time)?(utc)?|at",
        r"(reviews?)?(time|timestamp)",
        r"(order|purchase|delivery|transaction|visit|stay|travel|flight|experience)date"
        r"|date(of)?(order|purchase|visit|stay|travel|flown|experience)",
    ),
    "group": (
        r"(product|item)(name|title)?|group",
        r"(model|restaurant|hotel|business|app|store|shop|branch|airline)(name)?|place(info)?name",
        r"(product)?(class|category|type)(name)?",
        r"(brand|department|location)(name)?",
        r"(product|item|business)id|sku|asin",
    ),
    "rating": (
        r"(reviews?|reviewer|stars?|overall|customer|user)?(ratings?|stars?)",
        r"(review|reviewer|overall|user)?score|overall",
    ),
}
_RATING = re.compile(
    r"(?:rated )?(\d{1,3}(?:[.,]\d\d?)?)(?: ?(?:/|out of|of) ?(\d{1,3})(?:[.,]0)?)?"
    r"[ -]?(?:stars?|★)?(?: rating)?",
    re.IGNORECASE,
)
_MIN_SHARE_ABOVE_FIVE = 0.05  # with fewer ratings above 5, those are outliers on a scale of 5


@dataclass(frozen=True)
class Facet:
    """A column in use: its name, each review's value or None, and a note for the page."""

    column: str
    values: list[Any]
    note: str


def find_candidate_columns(role: Role, columns: Iterable[str], requested: str | None = None) -> list[str]:
    """Return the columns that may have a role. A report uses a candidate only if it is the only one.

    Args:
        role: ``"date"``, ``"group"`` or ``"rating"``.
        columns: The table's column names.
        requested: A column's name in any letter case, ``""`` for no column, or None to go by usual names.

    Raises:
        InputError: There is no column named ``requested``.
    """
    columns = list(columns)
    if requested == "":
        return []
    if requested is not None:
        matches = [name for name in columns if is_same_name(name, requested)]
        if not matches:
            message = f"There is no {role} column {requested!r}."
            raise InputError(message, parameter=f"{role}_column", candidates=columns)
        return [requested] if requested in matches else matches[:1]
    keys = {name: re.sub(r"[\W_]", "", name.lower()) for name in columns}
    patterns = list(_COLUMN_PATTERNS[role])
    if role == "date" and {"respondentid", "responseid"} & set(keys.values()):
        patterns.append("startdate")  # outside a survey export, it may be the start of an employment
    for pattern in patterns:
        if matches := [name for name, key in keys.items() if re.fullmatch(pattern, key)]:
            return matches
    return []


def read_facet(
    role: Role, requested: str | None, rows: Sequence[Mapping[str, Any]], *, date_order: str | None = None
) -> Facet | None:
    """Read the column that has a role, or return None if there is none.

    Raises:
        InputError: The column is missing, ambiguous or unreadable.
    """
    parameter = f"{role}_column"
    names = find_candidate_columns(role, dict.fromkeys(name for row in rows for name in row), requested)
    if not names:
        return None
    if len(names) > 1:
        message = f"The {role} could be in any of the columns {quote_names(names)}."
        raise InputError(message, parameter=parameter, candidates=names)
    column, order = names[0], None
    cells = [_format_cell(row.get(column)) for row in rows]
    values: list[Any]
    try:
        if role == "date":
            values, order = parse_dates(cells, date_order)
        else:
            values = _parse_groups(cells) if role == "group" else _parse_ratings(cells)
        unreadable = [cell for cell, value in zip(cells, values, strict=True) if cell and value is None]
        if 2 * len(unreadable) >= sum(map(bool, cells)):
            # Cells are not quoted here: the message may reach the page, and they may hold anything.
            raise InputError(f"Most of its values are not {role}s." if unreadable else "It is empty.")
    except InputError as error:
        raise InputError(
            f"The column {column!r} cannot be used as the {role}. {error}",
            parameter=error.parameter or parameter,
            candidates=error.candidates,
        ) from error
    note = f"The {role} comes from the column {column!r}{f', read {DATE_ORDERS[order]}' if order else ''}."
    if missing_count := values.count(None):
        detail = f" ({len(unreadable):,} unreadable)" if unreadable else ""
        note += f" It is missing for {missing_count:,} of the reviews{detail}."
    return Facet(column, values, note)


def infer_rating_scale(ratings: Iterable[float]) -> int:
    """Return the top of the smallest usual scale that holds the ratings: 5, 10 or 100."""
    highest = max(ratings)
    return next((scale for scale in (5, 10) if highest <= scale), 100)


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):  # pandas converts integers to floats in a column with missing values
        return "" if cell != cell else str(int(cell) if cell.is_integer() else round(cell, 2))
    return "" if cell is None else " ".join(str(cell).split())


def _parse_groups(cells: list[str]) -> list[str | None]:
    """Merge names that differ only in letter case, under the most frequent spelling."""
    spellings: dict[str, str] = {}
    for cell, _ in Counter(cells).most_common():
        spellings.setdefault(cell.casefold(), cell)
    return [spellings[cell.casefold()] or None for cell in cells]


def _parse_ratings(cells: list[str]) -> list[float | None]:
    ratings: dict[str, float] = {}
    stated_scales: dict[str, int] = {}
    for cell in dict.fromkeys(cells):
        if match := _RATING.fullmatch(cell):
            ratings[cell] = float(match[1].replace(",", "."))
            if match[2]:
                stated_scales[cell] = int(match[2])
        elif re.fullmatch("[★⭐\ufe0f]+☆*", cell):
            ratings[cell] = float(cell.count("★") + cell.count("⭐"))
    examples = {scale: cell for cell, scale in stated_scales.items()}
    if bare := [cell for cell in cells if cell in ratings and cell not in stated_scales]:
        examples.setdefault(
            infer_rating_scale(ratings[cell] for cell in bare), max(bare, key=ratings.__getitem__)
        )
        if 0 < sum(ratings[cell] > 5 for cell in bare) < _MIN_SHARE_ABOVE_FIVE * len(bare):
            examples[5] = min(bare, key=ratings.__getitem__)
    if len(examples) > 1:
        raise InputError(f"It mixes scales, as in {' and '.join(map(repr, examples.values()))}.")
    return [ratings.get(cell) for cell in cells]
