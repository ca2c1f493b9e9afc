"""Parsing a column of dates without guessing, and dividing it into periods."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import cache
from itertools import product

from babel import Locale
from dateutil import parser

from ...errors import InputError

DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_NUMERIC = re.compile(r"(\d{4}|\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?(?:,?[T ].*)?")
_LETTERS = re.compile(r"[^\W\d_]+")
_LOCALES = ("en", "en_GB", "da", "de", "es", "fr", "it", "nl", "pl", "pt", "ru", "sv", "tr")
_MAX_PERIODS = 26
_REVIEWS_PER_PERIOD = 12


def parse_dates(cells: Sequence[str], order: str | None = None) -> tuple[list[date | None], str | None]:
    """Return each cell's date or None, and the order in which dates like 01/02/2024 were read.

    Raises:
        InputError: ``order`` is None and the column does not determine it, or a date contradicts it.
    """
    readings = {cell: _list_readings(cell, order) for cell in dict.fromkeys(cells)}
    ordered = {cell: options for cell, options in readings.items() if options and "" not in options}
    order = (order or _infer_order(ordered)) if ordered else None
    if invalid := next((cell for cell, options in ordered.items() if order not in options), None):
        message = f"The date {invalid!r} cannot be read as {order}."
        raise InputError(message, parameter="date_order", candidates=ordered[invalid])
    return [readings[cell].get("") or readings[cell].get(order or "") for cell in cells], order


def _infer_order(ordered: dict[str, dict[str, date]]) -> str:
    possible, constraining_cell = list(DATE_ORDERS), ""
    for cell, options in ordered.items():
        remaining = [order for order in possible if order in options]
        if not remaining:
            raise InputError(
                f"The dates {constraining_cell!r} and {cell!r} put day and month in different orders. "
                "Write them all in one format, such as 2024-01-31."
            )
        if remaining != possible:
            possible, constraining_cell = remaining, cell
    for cell, options in ordered.items():
        if len(days := sorted({options[order] for order in possible})) > 1:
            message = f"The date {cell!r} could be {' or '.join(map(format_day, days))}."
            raise InputError(message, parameter="date_order", candidates=possible)
    return possible[0]


def _list_readings(cell: str, given_order: str | None) -> dict[str, date]:
    """Return the dates that a cell may mean, by order. The key is empty if the order is irrelevant."""
    if not (match := _NUMERIC.fullmatch(cell)):
        day = _parse_unambiguous_date(cell)
        return {"": day} if day else {}
    first, separator, second, third = match.groups()
    options = {"dmy": (third, second, first), "mdy": (third, first, second)}
    if len(first) == 4:
        options = {"": (first, second, third)}
    elif len(third) == 2 and (separator == "-" or given_order == "ymd"):
        options["ymd"] = (first, second, third)
    return {order: day for order, parts in options.items() if (day := _build_date(*parts))}


def _build_date(year: str, month: str, day: str) -> date | None:
    try:
        return datetime.strptime(f"{year} {month} {day}", "%Y %m %d" if len(year) > 2 else "%y %m %d").date()
    except ValueError:
        return None


def _parse_unambiguous_date(cell: str) -> date | None:
    """Parse a date with a month's name, 2024-01, 20240131, Unix time or a spreadsheet's day number."""
    if match := re.fullmatch(r"((?:19|20)\d\d)(?:[-/](\d\d?)|(\d\d)(\d\d))", cell):
        return _build_date(match[1], match[2] or match[3], match[4] or "1")
    if match := re.fullmatch(r"(1\d{9}|9\d{8})(\d{3})?(\.\d+)?", cell):
        return datetime.fromtimestamp(int(match[1]), UTC).date()
    if match := re.fullmatch(r"([345]\d{4})([.,]\d+)?", cell):
        return date(1899, 12, 30) + timedelta(int(match[1]))
    if match := re.match(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", cell):
        return _build_date(*match.groups())
    return _parse_date_with_month_name(cell) if len(cell) <= 100 else None


def _parse_date_with_month_name(cell: str) -> date | None:
    names = _load_month_names()
    months = {names[word] for word in _LETTERS.findall(cell.lower()) if word in names}
    if len(months) != 1:
        return None
    english = Locale("en").months["format"]["wide"][months.pop()]
    # dateutil knows only English, and would take the day for the month if it skipped an unknown name.
    text = _LETTERS.sub(lambda word: f" {english} " if word[0] in names else " ", cell.lower())
    text = re.sub(r"[-.](?!\d)|(?<!\d)[-.]", " ", text)
    try:  # dateutil fills gaps from its default, so a date that changes with the default is incomplete
        days = {
            parser.parse(text, default=datetime(year, month, 1), fuzzy=True, ignoretz=True).date()
            for year, month in ((2000, 1), (2004, 3))
        }
    except (ValueError, OverflowError):
        return None
    return days.pop() if len(days) == 1 else None


@cache
def _load_month_names() -> dict[str, int]:
    """Map month names to month numbers, without the names that mean different months in two locales."""
    numbers = defaultdict(set)
    for locale, context, width in product(_LOCALES, ("format", "stand-alone"), ("wide", "abbreviated")):
        for number, name in Locale.parse(locale).months[context][width].items():
            numbers[name.lower().rstrip(".")].add(number)
    return {name: months.pop() for name, months in numbers.items() if len(months) == 1}


def format_day(day: date) -> str:
    """Format a date so that it reads the same in every country."""
    return f"{day.day} {day:%b %Y}"


Period = Callable[[date], tuple[date, str]]
PERIODS: dict[str, Period] = {
    "day": lambda day: (day, format_day(day)),
    "week": lambda day: (monday := day - timedelta(day.weekday()), f"Week of {format_day(monday)}"),
    "month": lambda day: (day.replace(day=1), f"{day:%b %Y}"),
    "quarter": lambda day: (
        date(day.year, (day.month - 1) // 3 * 3 + 1, 1),
        f"Q{(day.month + 2) // 3} {day.year}",
    ),
    "year": lambda day: (date(day.year, 1, 1), str(day.year)),
}


def choose_period(days: Collection[date]) -> str:
    """Return the shortest period that gives a readable chart, with enough reviews in each point."""
    limit = min(_MAX_PERIODS, max(len(days) // _REVIEWS_PER_PERIOD, 4))
    distinct = set(days)
    counts = {unit: len(set(map(period, distinct))) for unit, period in PERIODS.items()}
    count = max((count for count in counts.values() if count <= limit), default=counts["year"])
    return [unit for unit in counts if counts[unit] == count][-1]  # one date a month is monthly data
