from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_models.models.pros_cons import apply_heading_polarity

SIGNS = {"positive": "+", "negative": "-", "neutral": "="}


def build_mention(text, term, polarity, *, opinion=None, is_implicit=False):
    def locate(term):
        return {"term": term, "start": text.index(term), "end": text.index(term) + len(term)}

    opinions = [locate(opinion)] if opinion else []
    return locate(term) | {
        "polarity": polarity,
        "category": "design",
        "opinions": opinions,
        "is_implicit": is_implicit,
    }


def apply_headings(parser, text, mentions=()):
    return apply_heading_polarity(text, parser.split_words(text, lowercase=True), mentions)


def format_mentions(mentions):
    return ", ".join(SIGNS[mention["polarity"]] + mention["term"] for mention in mentions)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pros:\n- Design\n- Price\n\nCons:\n- Battery life", "+Design, +Price, -Battery life"),
        ("PROS\ndesign\nprice\nCONS\nthe wi-fi", "+design, +price, -wi-fi"),
        ("Pros: size, keyboard and pen Cons: weight. Screen", "+size, +keyboard, +pen, -weight"),
        ("Nice. Cons - weight; price", "-weight, -price"),
        ("Cons:\n1. Weight\n2) Price\n-Fan\n• Hinge", "-Weight, -Price, -Fan, -Hinge"),
        ("<h3>Cons</h3><ul><li>Weight</li><li>Price</li></ul><p>Sam</p>", "-Weight, -Price"),
        ("<p>Cons:</p><p>Weight</p><p>Price</p>", "-Weight, -Price"),
        # The list ends
        ("Cons:\n- Weight\nGreat laptop", "-Weight"),
        ("Cons:\nWeight\n\nGreat laptop", "-Weight"),
        ("Cons: weight\nGreat laptop", "-weight"),
        ("Cons:\n- Weight\nAlso included:\n- Charger", "-Weight"),
        # No bare item
        ("Cons: none\nPros: N/A", ""),
        ("Cons:\n- Nothing so far\n- Can't think of any", ""),
        ("Cons: Sadly, the fan is loud", ""),
        # No heading
        ("Pros and cons: size, weight", ""),
        ("Pros/Cons: size", ""),
        ("MacBook Pro: screen", ""),
        ("Pro-grade tools", ""),
    ],
)
def test_bare_items_take_the_polarity_of_their_heading(parser, text, expected):
    assert format_mentions(apply_headings(parser, text)) == expected


@pytest.mark.parametrize("is_implicit", [False, True])
@pytest.mark.parametrize("polarity", ["positive", "neutral"])
def test_heading_overrides_the_model_and_keeps_the_category(parser, polarity, is_implicit):
    text = "Cons:\n- Battery life"
    (actual,) = apply_headings(
        parser, text, [build_mention(text, "Battery life", polarity, is_implicit=is_implicit)]
    )
    assert (format_mentions([actual]), actual["category"], actual["is_implicit"]) == (
        "-Battery life",
        "design",
        False,
    )
    assert actual["scores"]["negative"] == actual["confidence"] == 1


def test_stated_opinions_are_unchanged(parser):
    text = "Cons:\ntoo heavy\ngreat screen\nHighly recommended"
    mentions = [
        build_mention(text, "too heavy", "negative", is_implicit=True),
        build_mention(text, "screen", "positive", opinion="great"),
        build_mention(text, "Highly recommended", "positive", is_implicit=True),
    ]
    assert apply_headings(parser, text, mentions) == mentions


@given(
    st.lists(st.sampled_from(["Pros:", "cons", "\n", "\n- ", " fan", " the", ",", ".", " 1", "<li>"])),
    st.data(),
)
def test_mentions_stay_ordered_and_disjoint(parser, fragments, data):
    text = "".join(fragments)
    mentions = [
        build_mention(text, "", "neutral") | {"term": text[start:end], "start": start, "end": end}
        for _, start, end, _ in parser.split_words(text)
        if data.draw(st.booleans())
    ]
    actual = apply_headings(parser, text, mentions)
    assert all(text[mention["start"] : mention["end"]] == mention["term"] for mention in actual)
    assert all(first["end"] <= second["start"] for first, second in pairwise(actual))
