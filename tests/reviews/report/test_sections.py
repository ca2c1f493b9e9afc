import random
from datetime import date

from absa_models.reviews.report.sections import compare_groups, compute_trend
from absa_models.reviews.report.statistics import Proportion


def test_compute_trend_finds_a_real_change(aggregate, shop):
    days = [date.fromisoformat(record["columns"]["Date"]) for record in shop]
    trend = compute_trend(aggregate(shop).themes, days)
    statistics, *change = trend.changes[0]
    assert statistics.theme.name == "Lid"
    assert change == ["negative", date(2024, 1, 15), Proportion(0, 120), Proportion(60, 120)]
    assert trend.periods[-1] == (date(2024, 10, 1), "Q4 2024")
    assert trend.shares[statistics]["negative"] == [Proportion(0, 30)] * 4 + [Proportion(15, 30)] * 4


def test_compute_trend_ignores_noise_and_finds_a_spike_in_the_last_period(aggregate):
    rng = random.Random(0)
    days = [date(2024, index // 100 + 1, 9) for index in range(1200)]
    texts = [f"[{rng.choice('+-0')}{rng.choice(['lid', 'cord', 'price'])}]" for _ in days]
    assert compute_trend(aggregate(texts).themes, days).changes == []
    texts[-8:] = ["[-handle]"] * 8
    (change,) = compute_trend(aggregate(texts).themes, days).changes
    assert change.statistics.theme.name == "Handle"
    assert (change.cutoff, change.after) == (date(2024, 12, 1), Proportion(8, 100))


def test_compare_groups_marks_the_group_with_more_complaints(aggregate, shop):
    groups = [record["columns"]["Product"] for record in shop]
    comparison = compare_groups({"negative": aggregate(shop).themes}, groups)
    assert comparison.groups == [("Kettle", 120), ("Toaster", 120)]
    cells = {statistics.theme.name: column for statistics, column in comparison.columns["negative"]}
    assert cells["Lid"] == [(Proportion(60, 120), True), (Proportion(0, 120), False)]
