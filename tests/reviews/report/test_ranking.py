from absa_models.reviews.report.mentions import parse_review
from absa_models.reviews.report.ranking import ExampleSelector, rank_complaints, rank_strengths
from absa_models.reviews.report.ratings import estimate_costs


def list_names(ranking):
    return [each.theme.name for each in ranking]


def test_rank_complaints_counts_reviews_without_ratings(aggregate):
    themes = aggregate(["[-zip] " * 50] * 3 + ["[-fit]"] * 15 + ["[+fit]"] * 285).themes
    assert list_names(rank_complaints(themes, {})) == ["Fit", "Zip"]


def test_rank_complaints_prefers_cost_to_frequency(aggregate):
    themes = aggregate(["[-zip]"] * 10 + ["[-color]"] * 30 + ["[-tag]"] + ["Fine."] * 30).themes
    costs = estimate_costs(themes, [1] * 10 + [4.5] * 30 + [5] * 31)
    assert list_names(rank_complaints(themes, costs)) == ["Zip", "Color", "Tag"]


def test_rank_strengths_excludes_a_mostly_criticised_theme(aggregate):
    themes = aggregate(["[+fit]"] * 20 + ["[-fit]"] * 21 + ["[+color]"] * 2).themes
    assert list_names(rank_strengths(themes)) == ["Color"]


def test_select_example_prefers_a_quote_that_agrees_with_the_heading(aggregate, record):
    records = [record(text) for text in ("[-fit]", "[-fit] but [+color]", "[?fit]", "[-fit]", "[+color]")]
    fit = aggregate(records).themes[0]
    selector = ExampleSelector(list(map(parse_review, records)), [5, 1, 1, 1, 5])
    assert selector.select_example(fit, "negative").review == 3
