"""The page's breakdowns of themes: over time, and by group."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import product
from typing import NamedTuple

from .aggregation import ThemeStatistics
from .dates import PERIODS, choose_period
from .statistics import Proportion

SIDES = ("negative", "positive")
_MAX_TESTED_THEMES = 20
_MAX_COMPARED_THEMES = 8
_MAX_COMPARED_GROUPS = 30


class SignificantChange(NamedTuple):
    """A theme whose proportion of all reviews differs significantly before and since ``cutoff``."""

    statistics: ThemeStatistics
    polarity: str
    cutoff: date
    before: Proportion
    after: Proportion


@dataclass(frozen=True)
class Trend:
    """Reviews over time.

    Attributes:
        unit: The length of a period, such as "month".
        periods: The first day and the label of each period that has reviews, in order.
        period_indices: Each review's index in ``periods``, or None.
        shares: For each theme and side, its proportion of every period's reviews.
        changes: What is different in the later half of the reviews, or in the last period; largest first.
    """

    unit: str
    periods: list[tuple[date, str]]
    period_indices: list[int | None]
    shares: dict[ThemeStatistics, dict[str, list[Proportion]]]
    changes: list[SignificantChange]


def compute_trend(themes: Sequence[ThemeStatistics], days: Sequence[date | None]) -> Trend | None:
    """Return the trend, or None if all reviews are from one day."""
    dated = sorted(day for day in days if day)
    if dated[0] == dated[-1]:
        return None
    unit = choose_period(dated)
    period_of = {day: PERIODS[unit](day) for day in set(dated)}
    periods = sorted(set(period_of.values()))
    order = {period: index for index, period in enumerate(periods)}
    indices = [order[period_of[day]] if day else None for day in days]
    totals = Counter(indices)
    sizes = {index: totals[index] for index in range(len(periods))}
    shares = {each: {side: _compute_shares(each, side, indices, sizes) for side in SIDES} for each in themes}

    middle = max(dated[len(dated) // 2], next(day for day in dated if day > dated[0]))
    cutoffs = sorted({middle, max(middle, periods[-1][0])})
    return Trend(unit, periods, indices, shares, _find_changes(themes[:_MAX_TESTED_THEMES], days, cutoffs))


def _find_changes(
    themes: Sequence[ThemeStatistics], days: Sequence[date | None], cutoffs: Sequence[date]
) -> list[SignificantChange]:
    """Return, for each theme and side, the largest significant difference across one of ``cutoffs``."""
    comparisons = len(themes) * len(SIDES) * len(cutoffs)
    changes = []
    for cutoff in cutoffs:
        is_later = [day >= cutoff if day else None for day in days]
        sizes = {value: is_later.count(value) for value in (False, True)}
        for statistics, side in product(themes, SIDES):
            before, after = _compute_shares(statistics, side, is_later, sizes)
            lower, higher = sorted((before, after), key=lambda share: share.value)
            if higher.is_significantly_greater(lower, comparisons=comparisons):
                changes.append(SignificantChange(statistics, side, cutoff, before, after))
    largest: dict[tuple[ThemeStatistics, str], SignificantChange] = {}
    for change in sorted(changes, key=lambda change: -abs(change.after.value - change.before.value)):
        largest.setdefault((change.statistics, change.polarity), change)
    return list(largest.values())


def _compute_shares[T: Hashable](
    statistics: ThemeStatistics, side: str, values: Sequence[T | None], sizes: Mapping[T, int]
) -> list[Proportion]:
    """Return, for each key of ``sizes``, the proportion of the reviews with that value that take ``side``."""
    counts = statistics.count_by(side, values)
    return [Proportion(counts[value], size) for value, size in sizes.items()]


class ComparisonCell(NamedTuple):
    """One group's proportion for one theme, and whether it is significantly above that of all others."""

    share: Proportion
    is_significant: bool


@dataclass(frozen=True)
class Comparison:
    """The largest groups with their numbers of reviews, and for each side, a column for each theme."""

    groups: list[tuple[str, int]]
    group_count: int
    columns: dict[str, list[tuple[ThemeStatistics, list[ComparisonCell]]]]


def compare_groups(
    rankings: Mapping[str, Sequence[ThemeStatistics]], groups: Sequence[str | None]
) -> Comparison | None:
    """Compare groups on the first themes of each side's ranking. Return None if there is only one group."""
    sizes = Counter(group for group in groups if group is not None)
    if len(sizes) < 2:
        return None
    largest = sizes.most_common(_MAX_COMPARED_GROUPS)
    comparisons = len(largest) * _MAX_COMPARED_THEMES

    def build_column(statistics: ThemeStatistics, side: str) -> list[ComparisonCell]:
        count = sum(groups[index] is not None for index in statistics.list_reviews(side))
        cells = []
        for share in _compute_shares(statistics, side, groups, dict(largest)):
            rest = Proportion(count - share.count, sizes.total() - share.total)
            cells.append(ComparisonCell(share, share.is_significantly_greater(rest, comparisons=comparisons)))
        return cells

    columns = {
        side: [(each, build_column(each, side)) for each in ranking[:_MAX_COMPARED_THEMES]]
        for side, ranking in rankings.items()
    }
    return Comparison(largest, len(sizes), columns)
