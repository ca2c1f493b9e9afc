"""The built-in examples against the bundled weights."""

import pytest

from absa_app.examples import DEFAULT_EXAMPLE, REVIEW_EXAMPLES
from absa_models.visualization import get_style_name

pytestmark = pytest.mark.network

# Every mention, in text order: a word of its span, and its group on the page. "~" marks an implicit mention.
EXPECTED_MENTIONS = {
    "Flight": {"crew": "positive", "~late": "negative", "wifi": "request"},
    "Restaurant": {"pasta": "positive", "terrace": "positive", "service": "negative"},
    "App": {"design": "positive", "~crashing": "negative", "dark mode": "request"},
    "Hotel": {"staff": "positive", "bed": "positive", "wifi": "negative"},
    "Laptop": {"screen": "positive", "battery life": "negative"},
    "Clothing": {"color": "positive", "~fell apart": "negative"},
}


@pytest.mark.parametrize("name", REVIEW_EXAMPLES)
def test_example_has_expected_mentions(bundled_analyzer, name):
    mentions, expected = bundled_analyzer(REVIEW_EXAMPLES[name].text).mentions, EXPECTED_MENTIONS[name]
    assert [get_style_name(mention) for mention in mentions] == list(expected.values()), mentions
    for mention, word in zip(mentions, expected, strict=True):
        assert word.lstrip("~") in mention.term
        assert mention.is_implicit == word.startswith("~")
        assert {opinion.polarity for opinion in mention.opinions} <= {mention.polarity}


@pytest.mark.slow
@pytest.mark.parametrize("name", REVIEW_EXAMPLES)
def test_classifier_agrees_on_example(bundled_classifier, name):
    text, _, domain = REVIEW_EXAMPLES[name]
    expected = {
        term: style
        for term, style in EXPECTED_MENTIONS[name].items()
        if term[0] != "~" and style != "request"
    }
    aspects = bundled_classifier(text, list(expected), domain=domain).aspects
    assert {aspect.term: aspect.polarity for aspect in aspects} == expected


def test_default_example_shows_aspect_event_and_request(bundled_analyzer):
    mentions = bundled_analyzer(DEFAULT_EXAMPLE.text).mentions
    assert [(each.is_implicit, each.is_request) for each in mentions] == [
        (False, False),
        (True, False),
        (False, True),
    ]
    assert all(mention.category for mention in mentions)
