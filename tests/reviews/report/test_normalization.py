import pytest

from absa_models.reviews.report.normalization import normalize_opinion, normalize_term, tokenize_term


@pytest.mark.parametrize(
    "pair",
    [
        "battery/Batteries", "dress/this dress", "blouse/blouses", "hoodie/hoodies", "scarf/scarves",
        "sleeve/sleeves", "colour/colors", "arm holes/armhole", "wi-fi/WiFi", "lens/lenses", "box/boxes",
        "shoe/shoes", "tie/ties", "chef’s menu/chef menu",
        "battery&nbsp;life/battery life",
    ],
)  # fmt: skip
def test_normalize_term_merges_spellings(pair):
    one, other = pair.split("/")
    assert normalize_term(tokenize_term(one)) == normalize_term(tokenize_term(other))


@pytest.mark.parametrize("pair", ["legs/leggings", "dress/dressing", "bass/base", "line/lining", "cap/cape"])
def test_normalize_term_separates_different_words(pair):
    one, other = pair.split("/")
    assert normalize_term(tokenize_term(one)) != normalize_term(tokenize_term(other))


@pytest.mark.parametrize(
    ("before", "opinion", "expected"),
    [
        ("It is ", "SO very soft", "soft"),
        ("It isn’t very ", "soft", "not soft"),
        ("It is ", "not at all soft", "not soft"),
        ("I ", "didn't like", "not like"),
        ("It couldn't be more ", "perfect", "perfect"),
        ("Why not? ", "Great", "great"),
        ("It is ", "pretty", "pretty"),
        ("It is ", "so pretty", "pretty"),
        ("There is ", "way too much", "too much"),
    ],
)
def test_normalize_opinion_drops_degree_and_keeps_negation(before, opinion, expected):
    assert normalize_opinion(before + opinion, len(before), len(before + opinion)) == expected
