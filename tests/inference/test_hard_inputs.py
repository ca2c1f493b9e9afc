"""Inputs that break other aspect-sentiment tools.

The first part holds for any weights, and uses tiny models. The second tests the bundled models' predictions.
"""

import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from absa_models import Analysis
from absa_models.models.crf import BEGIN, FORBIDDEN_SCORE, INSIDE, OUTSIDE

HARD_TEXTS_PATH = Path(__file__).parents[1] / "fixtures" / "hard_texts.jsonl"  # never train on these
HARD_TEXTS = [json.loads(line) for line in HARD_TEXTS_PATH.read_bytes().splitlines()]
LONG_REVIEW = "We drove in on a Tuesday. " * 60 + "The soup was cold."
LONG_SENTENCE = "and then we walked " * 200 + "and the dessert was superb"
MANY_MENTIONS = "The fan is loud and the keys feel great. " * 150
TWO_MENUS = "The lunch menu is dull, but the dinner menu is wonderful."
ROWS = ["Nice patio.", "Hello.", "Nice patio."] * 15
EMOJI = "🔥🔥 10/10 keyboard 👩‍💻 but the 65W charger died"
SYMBOLS = "   ### NOTE ###  Lovely terrace,  chef’s curry was bland"
JOINED = "I can't fault the wi-fi/bluetooth;it's flawless."
INSIDE_A_WORD = "Decorwise it is stunning."
THREE_TARGETS = "Warm bread, rude host, fair prices."
PUNCTUATION = "Awful battery life, awful webcam."
ACCENTS = [unicodedata.normalize(form, "The café’s crème brûlée was superb") for form in ("NFC", "NFD")]
SPECIAL_TOKENS = "The [MASK] and <mask> stickers near the [SEP] key are ugly."


@pytest.fixture
def tag(analyzer, monkeypatch):
    """``tag(text, begins, insides)`` analyses a text as if the network had tagged just those words."""

    def tag(text, begins, insides=()):
        tags = dict.fromkeys(begins, BEGIN) | dict.fromkeys(insides, INSIDE)
        monkeypatch.setattr(
            type(analyzer),
            "runner",
            lambda self, features: [
                build_outputs([tags.get(word.form, OUTSIDE) for word in f["words"]]) for f in features
            ],
        )
        return analyzer(text)

    return tag


def build_outputs(tags):
    potentials = np.eye(3)[tags][:, None].repeat(3, axis=1)
    potentials[:, OUTSIDE, INSIDE] = FORBIDDEN_SCORE
    return {"aspect_potentials": potentials, "polarity_logits": np.zeros((len(tags), 3))}


def get_offsets(analysis):
    for aspect in analysis.aspects:
        assert analysis.text[aspect.start : aspect.end] == aspect.term
    return [(aspect.start, aspect.end) for aspect in analysis.aspects]


def find_offsets(text, term):
    return text.index(term), text.index(term) + len(term)


def get_predictions(analysis):
    return [(analysis.text[aspect.start : aspect.end], aspect.polarity) for aspect in analysis.aspects]


def get_polarities(analysis, term):
    """The polarity of each aspect that covers ``term``."""
    start, end = find_offsets(analysis.text, term)
    spans = zip(get_offsets(analysis), analysis.aspects, strict=True)
    return [aspect.polarity for (first, last), aspect in spans if first <= start and end <= last]


# With any weights


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        (LONG_REVIEW, ["soup"]),
        (LONG_SENTENCE, ["dessert"]),
        (EMOJI, ["keyboard", "charger"]),
        (SYMBOLS, ["terrace", "curry"]),
        (JOINED, ["bluetooth"]),
        (PUNCTUATION, ["battery life", "webcam"]),
        *((text, [text[text.index("cr") : text.index(" was")]]) for text in ACCENTS),
        (SPECIAL_TOKENS, ["stickers"]),
    ],
    ids=lambda value: ascii(value[-1] if isinstance(value, list) else len(value)),
)
def test_offsets_point_into_the_original_text(tag, classifier, text, terms):
    words = [unicodedata.normalize("NFC", term).split() for term in terms]
    tagged = tag(text, [each[0] for each in words], [word for each in words for word in each[1:]])
    classified = classifier(text, [" ".join(each) for each in words])
    assert tagged.text == classified.text == text
    assert get_offsets(tagged) == get_offsets(classified) == [find_offsets(text, term) for term in terms]


@pytest.mark.parametrize("shift", range(4))
def test_windows_return_each_aspect_once_and_complete(tag, shift):
    text = "so " * shift + "great battery life and " * 100
    assert [aspect.term for aspect in tag(text, ["battery"], ["life"]).aspects] == ["battery life"] * 100


def test_windows_that_disagree_at_their_boundary_return_the_aspect(analyzer, monkeypatch):
    def run(features):
        """Each window takes the aspect to start on the other's side."""
        opinions = [{"life": BEGIN}, {"battery": BEGIN, "life": INSIDE}]
        pairs = zip(features, opinions, strict=True)
        return [build_outputs([tags.get(word.form, OUTSIDE) for word in f["words"]]) for f, tags in pairs]

    monkeypatch.setattr(type(analyzer), "runner", staticmethod(run))
    assert [a.term for a in analyzer("so " * 49 + "battery life" + " so" * 49).aspects] == ["battery life"]


def test_long_review_returns_every_mention(tag, classifier):
    tagged = tag(MANY_MENTIONS, ["fan", "keys"])
    assert len(tagged.aspects) == 300
    assert sorted(get_offsets(classifier(MANY_MENTIONS, ["fan", "keys"]))) == get_offsets(tagged)


@pytest.mark.parametrize("text", [MANY_MENTIONS, "\ufffd " * 3000], ids=["words", "words without subwords"])
def test_long_review_has_bounded_batches(analyzer, text):
    sizes = []

    def record_size(module, args, inputs):
        sizes.append((inputs["input_ids"].numel(), inputs["heads"].numel()))

    with analyzer.model.register_forward_pre_hook(record_size, with_kwargs=True):
        analyzer(text)
    assert len(sizes) > 1
    assert all(subwords <= 1024 and words <= 2048 for subwords, words in sizes)


def test_repeated_target_is_classified_at_each_offset(classifier):
    analysis = classifier(TWO_MENUS, ["menu"])
    assert get_offsets(analysis) == [(10, 14), (39, 43)]
    assert analysis.aspects[0].scores != analysis.aspects[1].scores


def test_pipe_keeps_every_row_in_order(analyzer, classifier):
    alone = {text: get_offsets(analyzer(text)) for text in set(ROWS)}
    assert [(each.text, get_offsets(each)) for each in analyzer.pipe(ROWS)] == [(t, alone[t]) for t in ROWS]
    pairs = [(text, ["patio"] * ("patio" in text)) for text in ROWS]
    assert [(each.text, [a.term for a in each.aspects]) for each in classifier.pipe(pairs)] == pairs


def test_graph_has_one_node_per_token(analyzer, classifier):
    tokens = "I ca n't fault the wi - fi / bluetooth ; it 's flawless .".split()  # noqa: SIM905
    for explanation in (analyzer.explain(JOINED), classifier.explain(JOINED, "wi-fi")):
        (graph,) = explanation["graphs"]
        assert [word["term"] for word in graph["words"]] == tokens
        assert {word for edge in graph["syntax"] for word in edge} == set(range(len(tokens)))


def test_adjacent_aspects_stay_separate(tag):
    assert get_offsets(tag("soup salad bread", ["soup", "salad", "bread"])) == [(0, 4), (5, 10), (11, 16)]


def test_punctuation_tagged_with_an_aspect_is_trimmed(tag):
    analysis = tag(
        "Awful: battery life, awful webcam. !", [":", "webcam", "!"], ["battery", "life", ",", "."]
    )
    assert [aspect.term for aspect in analysis.aspects] == ["battery life", "webcam"]


def test_target_inside_a_token_is_its_own_node(classifier):
    assert get_offsets(classifier(INSIDE_A_WORD, [(0, 5)])) == [(0, 5)]
    (graph,) = classifier.explain(INSIDE_A_WORD, (0, 5))["graphs"]
    assert [graph["words"][index]["term"] for index in graph["target"]] == ["Decor"]


def test_targets_are_returned_in_the_order_requested(classifier):
    analysis = classifier(THREE_TARGETS, ["prices", (5, 10), "host", "prices"])
    assert [aspect.term for aspect in analysis.aspects] == ["prices", "bread", "host", "prices"]


def test_composed_and_decomposed_accents_score_the_same(classifier):
    composed, decomposed = (classifier(text, ["crème brûlée"]).aspects[0] for text in ACCENTS)
    assert composed.scores == decomposed.scores


def test_special_tokens_are_plain_text(classifier):
    spaced = SPECIAL_TOKENS.replace("[", "[ ").replace("]", " ]")
    typed, plain = (classifier(text, ["stickers"]).aspects[0] for text in (SPECIAL_TOKENS, spaced))
    assert len(typed.attributes) == 3
    assert (typed.attributes, typed.scores) == (plain.attributes, plain.scores)


@pytest.mark.parametrize("text", ["", "   ", "\u200b"], ids=ascii)
def test_empty_text_returns_an_empty_analysis(analyzer, classifier, text):
    assert analyzer(text) == classifier(text, []) == Analysis(text, [])
    assert list(analyzer.pipe([text, text])) == [Analysis(text, [])] * 2
    assert analyzer.explain(text)["graphs"] == []


def test_analyzer_rejects_none(analyzer):
    with pytest.raises(TypeError, match="NoneType"):
        analyzer(None)


def test_markup_scores_like_plain_text(classifier):
    texts = [
        "<p>Fine <b>soup</b>, awful&nbsp;menu.</p><p>Great pool</p>",
        "Fine soup, awful menu.\n\nGreat pool",
    ]
    actual, expected = (classifier(text, ["soup", "menu", "pool"]).aspects for text in texts)
    assert [(each.term, each.scores) for each in actual] == [(each.term, each.scores) for each in expected]


def test_list_items_take_their_heading_polarity_where_the_model_finds_nothing(tag):
    analysis = tag("Pros:\n- Design\n\nCons:\n- Battery life", [])
    assert get_predictions(analysis) == [("Design", "positive"), ("Battery life", "negative")]


# With the bundled models


@pytest.mark.parametrize("case", HARD_TEXTS, ids=lambda case: case["kind"])
def test_bundled_analyzer_reads_hard_text(bundled_analyzer, case):
    aspects = bundled_analyzer(case["text"]).to_dict()["aspects"]
    assert [{key: aspect[key] for key in ("term", "start", "end", "polarity")} for aspect in aspects] == case[
        "expected"
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LONG_REVIEW, [("soup", "negative")]),
        (LONG_SENTENCE, [("dessert", "positive")]),
        pytest.param(
            MANY_MENTIONS,
            [("fan", "negative"), ("keys", "positive")] * 150,
            marks=pytest.mark.xfail(
                reason="dhg-small takes a loud fan for praise before praise", raises=AssertionError
            ),
        ),
        ("We went on Sunday.", []),
        (PUNCTUATION, [("battery life", "negative"), ("webcam", "negative")]),
    ],
    ids=["long review", "long sentence", "many mentions", "no aspect", "punctuation"],
)
def test_bundled_analyzer_finds_exactly(bundled_analyzer, text, expected):
    assert get_predictions(bundled_analyzer(text)) == expected


@pytest.mark.parametrize(
    ("text", "bare", "covered"),
    [
        (EMOJI, "keyboard", "charger"),
        (SYMBOLS, "terrace", "curry"),
    ],
    ids=["emoji", "symbols"],
)
def test_bundled_analyzer_ignores_symbols(bundled_analyzer, text, bare, covered):
    analysis = bundled_analyzer(text)
    assert (bare, "positive") in get_predictions(analysis)
    assert get_polarities(analysis, covered) == ["negative"]


@pytest.mark.parametrize("text", ACCENTS, ids=["composed", "decomposed"])
def test_bundled_analyzer_keeps_accented_words_whole(bundled_analyzer, text):
    assert get_polarities(bundled_analyzer(text), text[text.index("cr") : text.index(" was")]) == ["positive"]


def test_bundled_analyzer_analyzes_each_row(bundled_analyzer):
    expected = [[("patio", "positive")], [], [("patio", "positive")]] * 15
    assert [get_predictions(analysis) for analysis in bundled_analyzer.pipe(ROWS)] == expected


SWAPS = [
    ("The trackpad is superb but the hinge is flimsy.", [("trackpad", "positive"), ("hinge", "negative")]),
    ("The trackpad is flimsy but the hinge is superb.", [("trackpad", "negative"), ("hinge", "positive")]),
]


@pytest.mark.parametrize(("text", "expected"), SWAPS, ids=["as written", "swapped"])
def test_bundled_analyzer_gives_each_aspect_its_own_polarity(bundled_analyzer, text, expected):
    assert get_predictions(bundled_analyzer(text)) == expected


@pytest.mark.parametrize(
    ("text", "targets", "expected"),
    [
        (LONG_REVIEW, ["soup"], [("soup", "negative")]),
        (LONG_SENTENCE, ["dessert"], [("dessert", "positive")]),
        (TWO_MENUS, ["menu"], [("menu", "negative"), ("menu", "positive")]),
        (INSIDE_A_WORD, [(0, 5)], [("Decor", "positive")]),
        *((text, ["trackpad", "hinge"], expected) for text, expected in SWAPS),
        (
            THREE_TARGETS,
            ["host", "prices", "bread"],
            [("host", "negative"), ("prices", "positive"), ("bread", "positive")],
        ),
        (SPECIAL_TOKENS, ["stickers"], [("stickers", "negative")]),
    ],
    ids=["long review", "long sentence", "repeat", "in a token", "as written", "swapped", "three", "special"],
)
def test_bundled_classifier_predicts_each_target(bundled_classifier, text, targets, expected):
    analysis = bundled_classifier(text, targets)
    assert get_predictions(analysis) == expected
    assert all(len(aspect.attributes) == 5 for aspect in analysis.aspects)
