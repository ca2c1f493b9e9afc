from absa_models.reviews.report import Theme
from absa_models.reviews.report.statistics import Proportion


def test_aggregate_reviews_counts_a_review_once_and_prefers_its_complaint(aggregate):
    (fit,) = aggregate(["[+fit] [+fits] [-fit]", "[0fit] [+fit]", "[0fit] [0fit]"]).themes
    assert {fit.get_share(polarity) for polarity in ("negative", "positive", "neutral")} == {Proportion(1, 3)}


def test_aggregate_reviews_splits_an_aspect_between_its_opinions(aggregate, record):
    review = record("[+Room:cleanliness]: {spotless} but {tiny}")
    review["aspects"][0]["opinions"][1] |= {"polarity": "negative", "category": "room"}
    themes = {each.theme.name: each for each in aggregate([review]).themes}
    assert themes["Cleanliness"].count_subthemes("positive", "phrase") == [("spotless", 1)]
    assert themes["Room"].count_subthemes("negative", "phrase") == [("tiny", 1)]


def test_count_subthemes_counts_reviews(aggregate):
    texts = ["{thin}, {so thin} [-fabric]", "{Thin} [-fabrics]", "not {soft} [-fabric]", "[-fabric]"]
    (fabric,) = aggregate(texts).themes
    assert fabric.count_subthemes("negative", "phrase") == [("thin", 2), ("not soft", 1)]
    assert fabric.count_subthemes("negative", "term") == [("fabric", 4)]


def test_aggregate_reviews_merges_and_ranks_requests(aggregate):
    texts = [
        "<?Wish it had widgets:features>",
        "{Needs} a [?dark mode:features]",
        "A [?Dark Mode:interface] {please}",
    ]
    aggregation = aggregate([*texts, "The [-dark mode:interface] is {ugly}"])
    assert [(each.theme.name, each.total) for each in aggregation.requests] == [
        ("Dark mode", 2),
        ("Widgets", 1),
    ]
    assert aggregation.all_requests.total == 3


def test_aggregate_reviews_groups_the_complaints_in_no_theme(aggregate):
    texts = ["[-lid]", "<-late:delivery>", "[-courier:delivery] [-cord]", "[+cord]"]
    aggregation = aggregate(texts, [Theme("Lid", match_meaning=False)])
    assert aggregation.unassigned.list_reviews("negative") == [1, 2]
    groups = [(each.theme.name, each.complaint_count) for each in aggregation.unassigned_groups]
    assert groups == [("Delivery", 2), ("Cord", 1)]


def test_aggregate_reviews_does_not_list_a_bare_plea_as_a_request_or_subtheme(aggregate):
    aggregation = aggregate(["<-Crashes:bugs and crashes>. <?Please fix it:bugs and crashes>"])
    assert aggregation.requests == []
    assert aggregation.themes[0].count_subthemes("negative", "phrase") == [("crashes", 1)]
