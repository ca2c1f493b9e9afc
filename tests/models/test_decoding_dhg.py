"""Decoding of DHG's outputs into aspects and implicit mentions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_models import Analysis
from absa_models.models.decoding_dhg import decode_mentions
from absa_models.models.segmentation import Word

CATEGORIES = ["room", "cleanliness", "delays"]
POSITIVE, NEGATIVE = 0, 1


def split_words(text):
    starts = np.cumsum([0, *(len(form) + 1 for form in text.split())]).tolist()
    return [Word(form, start, start + len(form)) for form, start in zip(text.split(), starts, strict=False)]


def build_potentials(tags):
    return 9 * np.eye(3)[tags][:, None].repeat(3, axis=1)


def decode(text, *, aspects, opinions, pairs=(), polarities=None, categories=None, requests=None, heads=True):
    words = split_words(text)
    zeros = [0] * len(words)
    outputs = {
        "aspect_potentials": build_potentials(aspects),
        "opinion_potentials": build_potentials(opinions),
        "polarity_logits": 5 * np.eye(3)[polarities or zeros],
        "pair_logits": -np.ones((len(words), len(words))),
    }
    for pair in pairs:
        outputs["pair_logits"][pair] = 1
    if heads:
        outputs["request_logits"] = 2.0 * np.array(requests or zeros) - 1
        outputs["category_probabilities"] = np.eye(3)[categories or zeros]
    return decode_mentions(text, words, outputs, own=range(len(words)), categories=CATEGORIES * heads)


def test_decode_mentions_makes_unpaired_opinion_implicit():
    mentions = decode(
        "nice room hours late",
        aspects=[0, 1, 0, 0],
        opinions=[1, 0, 1, 2],
        pairs=[(1, 0)],
        polarities=[POSITIVE, POSITIVE, NEGATIVE, NEGATIVE],
        categories=[0, 0, 2, 2],
    )
    assert [(each["term"], each["polarity"], each["category"], each["is_implicit"]) for each in mentions] == [
        ("room", "positive", "room", False),
        ("hours late", "negative", "delays", True),
    ]
    assert [[opinion["term"] for opinion in each["opinions"]] for each in mentions] == [["nice"], []]


def test_decode_mentions_drops_unpaired_opinion_without_mention_heads():
    (mention,) = decode("room late", aspects=[1, 0], opinions=[0, 1], heads=False)
    assert (mention["term"], mention["category"], mention["is_request"]) == ("room", None, False)


def test_decode_mentions_keeps_polarity_and_category_of_each_opinion():
    (mention,) = decode(
        "room spotless but tiny",
        aspects=[1, 0, 0, 0],
        opinions=[0, 1, 0, 1],
        pairs=[(0, 1), (0, 3)],
        polarities=[POSITIVE, POSITIVE, POSITIVE, NEGATIVE],
        categories=[0, 1, 0, 0],
    )
    assert [(each["term"], each["polarity"], each["category"]) for each in mention["opinions"]] == [
        ("spotless", "positive", "cleanliness"),
        ("tiny", "negative", "room"),
    ]


@pytest.mark.parametrize(("polarity", "expected"), [(NEGATIVE, True), (POSITIVE, False)])
def test_decode_mentions_flags_only_negative_requests(polarity, expected):
    (mention,) = decode(
        "add wifi",
        aspects=[0, 1],
        opinions=[1, 0],
        pairs=[(1, 0)],
        polarities=[polarity] * 2,
        requests=[1, 0],
    )
    assert mention["is_request"] is expected


@given(st.integers(0, 10**6), st.integers(1, 12))
def test_decode_mentions_returns_ordered_disjoint_substrings(seed, length):
    rng, text = np.random.default_rng(seed), " ".join(["word", "👍", ","][i % 3] for i in range(length))
    outputs = {
        "aspect_potentials": rng.normal(size=(length, 3, 3)),
        "opinion_potentials": rng.normal(size=(length, 3, 3)),
        "polarity_logits": rng.normal(size=(length, 3)),
        "pair_logits": rng.normal(size=(length, length)),
        "request_logits": rng.normal(size=length),
        "category_probabilities": rng.dirichlet([1, 1, 1], size=length),
    }
    for name in ("aspect_potentials", "opinion_potentials"):
        outputs[name][:, 0, 2] = -1e4  # as the CRF forbids I after O
    mentions = decode_mentions(text, split_words(text), outputs, own=range(length), categories=CATEGORIES)
    offsets = [offset for mention in mentions for offset in (mention["start"], mention["end"])]
    assert offsets == sorted(offsets)
    assert all(text[each["start"] : each["end"]] == each["term"] for each in mentions)
    record = {
        "text": text,
        "aspects": [each for each in mentions if not each["is_implicit"]],
        "implicit": [each for each in mentions if each["is_implicit"]],
    }
    analysis = Analysis.from_dict(record)
    assert [mention.term for mention in analysis.mentions] == [each["term"] for each in mentions]
    assert Analysis.from_dict(analysis.to_dict()) == analysis
