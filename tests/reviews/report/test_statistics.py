from math import comb

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_models.reviews.report.statistics import Proportion, estimate_mean


@pytest.mark.parametrize(
    ("share", "interval"), [(Proportion(5, 10), (0.2366, 0.7634)), (Proportion(0, 20), (0, 0.1611))]
)
def test_proportion_has_wilson_interval(share, interval):
    assert share.interval == pytest.approx(interval, abs=1e-4)


@settings(derandomize=True, deadline=None)
@given(*[st.integers(0, 40)] * 4)
def test_is_significantly_greater_matches_enumeration(yes, no, other_yes, other_no):
    one, other = Proportion(yes, yes + no), Proportion(other_yes, other_yes + other_no)
    both = yes + other_yes
    ways = sum(comb(one.total, count) * comb(other.total, both - count) for count in range(yes, both + 1))
    assert one.is_significantly_greater(other, comparisons=3) == (
        ways / comb(one.total + other.total, both) < 0.025 / 3
    )
    assert 0 <= one.interval[0] <= one.value <= one.interval[1] <= 1


def test_estimate_mean_has_interval_only_with_enough_ratings():
    assert estimate_mean([1, 5]).margin is None
    assert estimate_mean([1, 5] * 50).margin == pytest.approx(0.394, abs=1e-3)
