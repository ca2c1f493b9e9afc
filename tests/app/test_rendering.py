"""The page's HTML and messages, without a server."""

from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from absa_app.errors import UNEXPECTED_ERROR_MESSAGE, describe_error
from absa_app.inference import Inference
from absa_app.limits import MAX_TARGETS
from absa_app.mentions import build_cards, group_cards, split_segments
from absa_app.tabs.analyze import Request, render_answer
from absa_app.tabs.models import render_card
from absa_app.tabs.reviews import SAMPLE_PATH
from absa_models import Analysis
from absa_models.errors import InputError

from ..support.demo import build_mention

TEMPLATE_TAGS = {
    "article",
    "b",
    "button",
    "data",
    "div",
    "h2",
    "h3",
    "language-name",
    "mark",
    "p",
    "section",
    "span",
}
FRAGMENTS = st.sampled_from(["food ", "<script>", '"><i x="', "&lt;", "\ud83d", "👍", "\n", ". "]) | st.text()


class ParsedHtml(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] = dict(attributes)

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def inference(models):
    return Inference(models)


@settings(max_examples=25)
@given(text=st.lists(FRAGMENTS, max_size=8).map("".join), target=FRAGMENTS)
@example(text="\u200b", target="\u200b")
def test_render_answer_shows_any_text_whole_and_escaped(inference, text, target):
    answer = render_answer(inference, Request(text, target, target[:20], "", ""))
    page = ParsedHtml(answer.html)
    assert page.tags.keys() <= TEMPLATE_TAGS
    assert UNEXPECTED_ERROR_MESSAGE not in page.text
    assert text.replace("\ud83d", "\ufffd") in page.text or answer.html == answer.graphs_notice
    assert "\ud83d" not in "".join([answer.html, *answer.dhg_graph.values(), *answer.hig2cn_graph.values()])


def test_split_segments_prefers_mentions_and_marks_target():
    text = "👍 Great fast food, soup"
    food = build_mention(text, "fast food", "positive", opinions={"Great fast": "positive"})
    targets = [build_mention(text, "food", "neutral"), build_mention(text, "soup", "neutral")]
    named = [(target.start, target.end) for target in targets]
    segments = split_segments(text, build_cards(Analysis(text, [food]), targets, named), named)
    assert [(segment.role, segment.parts) for segment in segments] == [
        ("text", [("👍 ", False)]),
        ("opinion", [("Great ", False)]),
        ("mention", [("fast ", False), ("food", True)]),
        ("text", [(", ", False)]),
        ("mention", [("soup", True)]),
    ]


def test_group_cards_sorts_mentions_and_splits_mixed_opinions():
    text = "soup, staff, room spotless but tiny, late, wifi, menu"
    aspects = [
        build_mention(text, "soup", "positive"),
        build_mention(text, "staff", "positive"),
        build_mention(text, "room", "positive", opinions={"spotless": "positive", "tiny": "negative"}),
        build_mention(text, "wifi", "negative", is_request=True),
    ]
    implicit = [build_mention(text, "late", "negative", is_implicit=True)]
    polarities = {"menu": "positive", "soup": "positive", "staff": "negative", "wifi": "neutral"}
    targets = [build_mention(text, *item) for item in polarities.items()]
    cards = build_cards(Analysis(text, aspects, implicit), targets, [(targets[0].start, targets[0].end)])
    assert {
        style: [(card.number, card.mention.term, *(each.term for each in card.opinions)) for card in group]
        for style, group in group_cards(cards).items()
    } == {
        "positive": [(6, "menu"), (1, "soup"), (2, "staff"), (3, "room", "spotless")],
        "negative": [(3, "room", "tiny"), (4, "late")],
        "request": [(5, "wifi")],
    }
    assert [card.mention.term for card in cards if card.models_differ] == ["staff"]


def test_explain_text_limits_number_of_targets(inference):
    explanations = inference.explain_text("The food was great. " * 30, "food")
    hig2cn = explanations["hig2cn"]
    assert len(explanations["dhg"]["graphs"]) == 30
    assert MAX_TARGETS <= len(hig2cn["aspects"]) == len(hig2cn["graphs"]) <= 2 * MAX_TARGETS


def test_render_card_omits_markup_images_and_paths_and_opens_links_in_new_tab():
    body = "<script>1</script> ![a](x.png) [paper](paper.html)\n\n| a |\n|---|\n| 1 |\n"
    page = ParsedHtml(render_card(f"---\na: b\n---\n## Use\n/home/me\n## Scores\n{body}"))
    assert page.tags.keys() & {"table", "script", "img"} == {"table"}
    assert page.tags["a"] == {"href": "paper.html", "target": "_blank", "rel": "noopener"}
    assert "/home/me" not in page.text
    assert "a: b" not in page.text


def test_describe_error_adds_remedy_and_hides_unexpected_error(caplog):
    error = InputError("Two sheets hold reviews.", parameter="sheet", candidates=["May", "June"])
    assert (
        describe_error(error)
        == "Two sheets hold reviews. Choose a sheet under “File options”. Choices: May, June."
    )
    assert describe_error(ValueError("/srv/private")) == UNEXPECTED_ERROR_MESSAGE
    assert "/srv/private" in caplog.text


def test_packaged_sample_equals_documented_sample():
    assert SAMPLE_PATH.read_bytes() == (Path(__file__).parents[2] / "assets" / SAMPLE_PATH.name).read_bytes()
