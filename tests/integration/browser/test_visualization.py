"""A saved drawing in Chromium: its controls, and the legibility of its labels."""

import pytest
from playwright.sync_api import expect

from absa_models import AspectAnalyzer, TargetClassifier, draw

from ...support.canvas import assert_graph_is_readable

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("no_problems")]

SHORT = "The food was great, but the service was awful."
TEXTS = {
    "short": SHORT,
    "long": "The food " + "and the extraordinarily well-known staff of the pool " * 4 + "was great.",
    "full-width": "The food was ＥＸＴＲＡＯＲＤＩＮＡＲＩＬＹＧＯＯＤ and WWWWWWWWWWWWWWWWWWWW.",
}
COUNT_EDGES = "(type) => edges.get().filter((edge) => edge.type === type).length"


@pytest.fixture(scope="module")
def explain(build_model):
    analyzer, classifier = (
        AspectAnalyzer(*build_model("dhg", link_threshold=0.2)),
        TargetClassifier(*build_model("hig2cn")),
    )
    return {"dhg": analyzer.explain, "hig2cn": lambda text: classifier.explain(text, "food")}


@pytest.fixture(scope="module")
def page(new_page):
    return new_page("about:blank", offline=True, has_touch=True)


@pytest.fixture
def open_drawing(page, tmp_path):
    def open_drawing(explanation, width=1280):
        draw(explanation).save(path := tmp_path / "graph.html")
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        return explanation["graphs"][0]

    return open_drawing


@pytest.mark.parametrize("width", [340, 1280])
@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("model_type", ["dhg", "hig2cn"])
def test_drawing_is_readable(page, open_drawing, explain, model_type, text, width):
    graph = open_drawing(explain[model_type](TEXTS[text]), width)
    assert len(assert_graph_is_readable(page)) == len(graph["words"]) + 3


def test_truncated_label_has_tooltip_by_touch_and_keyboard(page, open_drawing, explain):
    words = [word["term"] for word in open_drawing(explain["dhg"](TEXTS["full-width"]), 340)["words"]]
    assert page.evaluate("layout.boxes[3].label").endswith("…")
    page.locator("#node-buttons button").nth(3).tap()
    expect(page.locator("#tooltip")).to_contain_text(words[3])
    expect(page.locator("#tooltip")).to_be_in_viewport(ratio=1)
    for word in words[4:6]:
        page.keyboard.press("ArrowDown")
        expect(page.locator("#tooltip")).to_contain_text(word)


def test_dhg_controls_select_edges(page, open_drawing, explain):
    graph = open_drawing(explain["dhg"](f"{SHORT} The pool was fine."))
    assert any(graph["iterations"])
    for step, links in enumerate([[], *graph["iterations"]]):
        page.locator("#steps button").nth(step).click()
        assert page.evaluate(COUNT_EDGES, "sentiment") == len(links)
    counts = {"sentiment": len(links), "position": len(graph["position"])}
    for edge_type, count in (counts | dict.fromkeys(["to", "from"], len(graph["syntax"]))).items():
        for is_enabled in (True, False):
            page.set_checked(f"input[name={edge_type}]", is_enabled)
            assert page.evaluate(COUNT_EDGES, edge_type) == count * is_enabled
    page.select_option("#graph-index", "1")
    assert "pool" in page.get_attribute("#picture", "aria-label")
    page.click("#play")
    page.get_by_text("after iteration 1").wait_for()


def test_hig2cn_controls_select_attention_and_layer(page, open_drawing, explain):
    graph = open_drawing(explain["hig2cn"](SHORT))
    weights = [w for i, row in enumerate(graph["attention"]) for j, w in enumerate(row) if i != j]
    counts = []
    for value in ("0", "30", page.get_attribute("#threshold", "max")):
        page.fill("#threshold", value)
        counts.append(page.evaluate(COUNT_EDGES, "attention"))
        assert counts[-1] == sum(round(weight, 4) >= page.evaluate("getThreshold()") for weight in weights)
    assert counts[0] > counts[1] > counts[2] >= 1
    page.evaluate("window.gauges = [], void (drawGauge = (context, x, y, value) => gauges.push(value))")
    for layer, gates in enumerate(graph["word_gates"]):
        page.locator("#steps button").nth(layer).click()
        drawn = page.evaluate("window.gauges = [], network.redraw(), gauges")
        assert drawn[::2] == pytest.approx(gates + graph["attribute_gates"][layer], abs=6e-4)
        assert drawn[1 : 2 * len(gates) : 2] == pytest.approx(graph["position_weights"], abs=6e-4)


def test_markup_stays_text_in_labels_and_tooltips(page, open_drawing, explain):
    markup = '</script><a href=x id=made><img src=x onerror="alert(1)">'
    explanation = explain["hig2cn"](SHORT)
    explanation["graphs"][0]["words"][0]["term"] = explanation["aspects"][0]["term"] = markup
    open_drawing(explanation)
    page.locator("#node-buttons button").first.hover()
    expect(page.locator("#tooltip")).to_have_text(markup)
    expect(page.locator("#mentions")).to_contain_text(markup)
    assert page.locator("#made").count() == 0


def test_notebook_frame_is_readable(page, explain):
    page.goto("about:blank")
    page.set_content(draw(explain["dhg"](SHORT))._repr_html_())
    page.frame_locator("iframe").locator("canvas").wait_for()
    assert assert_graph_is_readable(page.frames[1])
