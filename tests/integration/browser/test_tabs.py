"""The demo in Chromium, at desktop and phone widths. A script error or an external request fails any test."""

import csv
import json
import re
import zipfile
from contextlib import contextmanager
from threading import Event
from time import sleep
from unittest.mock import Mock

import pytest
from playwright.sync_api import expect

from absa_app import uploads
from absa_app.examples import DEFAULT_EXAMPLE, REVIEW_EXAMPLES
from absa_app.tabs import reviews as reviews_tab
from absa_models.inference import ANALYZER_CLASSES

from ...support.canvas import assert_graph_is_readable
from ...support.demo import (
    KeywordAnalyzer,
    load_registry,
    predict_by_keywords,
    replace_bundled_models,
    run_server,
)

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("no_problems")]

VIEWPORTS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 740}}
MARKUP = '</script><img id=made src=x onerror=alert(1)> <a href="x">${1}{{2}}</a> &amp;'
REVIEW = "The battery life was great. The pool was awful. We were five hours late. Please add wifi."
MIN_TAP_TARGET_PIXELS = 44
# The lowest WCAG contrast ratio among the elements, each against its own opaque background.
GET_MIN_CONTRAST = """(elements) => Math.min(...elements.map((element) => {
    const { color, backgroundColor } = getComputedStyle(element);
    const [first, second] = [color, backgroundColor].map((rgb) => rgb.match(/\\d+/g).slice(0, 3)
        .map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((total, value, index) => total + value * [0.2126, 0.7152, 0.0722][index], 0.05));
    return Math.max(first / second, second / first);
}))"""


@pytest.fixture(scope="module")
def models(build_model, encoder_directory, dhg_directory, hig2cn_directory, tmp_path_factory):
    with (
        replace_bundled_models(build_model, encoder_directory, tmp_path_factory.mktemp("pretrained")),
        load_registry(dhg_directory, hig2cn_directory, KeywordAnalyzer) as registry,
    ):
        yield registry


@pytest.fixture(scope="module")
def server(models, tmp_path_factory):
    with run_server(models, tmp_path_factory.mktemp("uploads")) as blocks:
        yield blocks


@pytest.fixture(scope="module", params=VIEWPORTS)
def context(browser, request):
    """Pages of one context share its HTTP cache, but not their sessionStorage."""
    with browser.new_context(
        viewport=VIEWPORTS[request.param], has_touch=request.param == "phone"
    ) as context:
        yield context


@pytest.fixture
def page(server, context, new_page):
    with new_page(server.local_url, context) as page:
        expect(page.locator("#answer .review")).to_have_text(DEFAULT_EXAMPLE.text)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert page.locator(".toast-body.error").count() == 0


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def get_field(page, element_id):
    return page.locator(f"#{element_id}").locator("textarea, input").first


def submit_review(page, text, target=""):
    open_tab(page, "Analyze")
    get_field(page, "review").fill(text)
    get_field(page, "target").fill(target)
    page.click("#analyze")


def click_see_why(page, number):
    open_tab(page, "Analyze")
    page.locator(f'article[data-number="{number}"] .see-why').click()


def wait_for_graph(page, model_type, word):
    """Return the model's frame, once it has drawn a graph with ``word`` among its labels."""
    page.locator(f"#{model_type}-graph").scroll_into_view_if_needed()
    picture = page.frame_locator(f"#{model_type}-graph iframe").locator(f'#picture[aria-label*="{word}"]')
    expect(picture).to_be_visible()
    return page.query_selector(f"#{model_type}-graph iframe").content_frame()


def select_option(page, element_id, name):
    get_field(page, element_id).click()
    page.get_by_role("option", name=name).click()
    get_field(page, element_id).blur()


def upload_file(page, path):
    open_tab(page, "Reviews")
    if page.locator("#file .file-preview").count():
        page.locator("#file").get_by_label("Clear").click()
    page.set_input_files("#file input[type=file]", path)
    expect(page.locator("#file .file-preview")).to_contain_text(path.stem)


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def download_file(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value


@contextmanager
def block_function(monkeypatch, owner, name):
    """Make a function wait for the end of the block. Yields an event that is set once it has been called."""
    function, called, released = getattr(owner, name), Event(), Event()

    def wait_and_call(*arguments, **options):
        called.set()
        released.wait(300)
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, wait_and_call)
    try:
        yield called
    finally:
        released.set()


def test_analyze_groups_mentions_and_tells_repeated_terms_apart(page, models):
    submit_review(page, f"{REVIEW} The other pool was great.", "BATTERY")
    expect(page.locator(".review mark")).to_have_text("battery")
    expect(page.locator(".review")).to_be_in_viewport()
    groups = {
        style: page.locator(f".group.{style} article:not(.named)")
        for style in ("positive", "negative", "request")
    }
    expect(groups["positive"].locator("h3")).to_have_text(["battery life", "pool"])
    expect(groups["negative"].locator("h3")).to_have_text(["pool", "five hours late"])
    expect(groups["negative"].locator(".category")).to_have_text(["room", "delays and cancellations"])
    expect(groups["request"].locator("h3")).to_have_text(["wifi"])
    expect(page.locator(".key .source")).to_contain_text(models.list_names("dhg")[0])
    expect(page.locator(".key language-name")).to_have_text("English")
    for index, context in enumerate(["pool was awful", "pool was great"]):
        page.locator(".review .mention", has_text="pool").nth(index).click()
        expect(page.locator("article:focus .context")).to_contain_text(context)
        expect(page.locator("article:focus")).to_be_in_viewport()

    text, card = get_field(page, "review").input_value(), page.locator("article.named")
    (expected,) = models.load_analyzer("hig2cn")(text, ["battery"], domain=DEFAULT_EXAMPLE.domain).aspects
    expect(card.locator(".hig2cn .prediction")).to_contain_text(
        f"{expected.polarity} {expected.confidence:.0%}"
    )
    expect(card.locator(".attribute")).to_have_text(expected.attributes)
    assert page.locator(".mention:not(.implicit), .sign, .review mark").evaluate_all(GET_MIN_CONTRAST) >= 4.5
    if page.viewport_size == VIEWPORTS["phone"]:
        controls = page.locator(".see-why, .examples button, [role=tab]").filter(visible=True)
        assert min(each.bounding_box()["height"] for each in controls.all()) >= MIN_TAP_TARGET_PIXELS

    for name in ("Hotel", "App"):
        click_button(page, name)
        expect(page.locator(".review")).to_have_text(REVIEW_EXAMPLES[name].text)


def test_see_why_opens_graph_of_each_card_in_turn(page, new_page, tmp_path):
    submit_review(page, REVIEW + " The soup was fine." * 5 + " The room was great.", "battery")
    expect(page.locator("article")).to_have_count(11)
    # Card 1 is the named target, which starts where card 2 does. Card 11 is DHG's ninth aspect.
    for number, term, sentence_index in [
        (3, "pool", 1),
        (2, "battery life", 0),
        (1, "battery", 0),
        (11, "room", 9),
    ]:
        click_see_why(page, number)
        expect(page.locator("#dhg-graph iframe")).to_be_in_viewport()
        expect(page.frame_locator("#hig2cn-graph iframe").locator("#mentions b")).to_contain_text(f" {term}:")
        dhg = wait_for_graph(page, "dhg", term.split()[0])
        expect(dhg.locator("#graph-index")).to_have_value(str(sentence_index))
        assert_graph_is_readable(dhg)
        assert_graph_is_readable(wait_for_graph(page, "hig2cn", term.split()[0]))

    click_see_why(page, 4)
    dhg, hig2cn = wait_for_graph(page, "dhg", "late"), page.frame_locator("#hig2cn-graph iframe")
    expect(dhg.locator("#mentions [aria-current]")).to_contain_text("five hours late")
    expect(hig2cn.locator("#mentions")).to_contain_text("only named aspects")
    expect(hig2cn.locator("canvas")).to_be_hidden()
    assert dhg.locator("footer .box:not(.opinion, .implicit)").evaluate_all(GET_MIN_CONTRAST) >= 4.5

    for index, step in [(3, "1"), (1, "Start")]:
        dhg.select_option("#graph-index", str(index))
        dhg.locator("#steps button", has_text=step).click()
        dhg.locator("input[name=position]").click()
        download = download_file(page, dhg.locator("#download"))
        assert download.suggested_filename.endswith(f"-sentence-{index + 1}.html")
        download.save_as(path := tmp_path / "graph.html")
        state = "[$('#graph-index').value, $('#status').textContent, edges.length, $('#picture').ariaLabel]"
        with new_page(path.as_uri(), offline=True) as offline:
            assert offline.evaluate(state) == dhg.evaluate(state)


def test_problems_and_stale_results_show_on_tab_where_they_occur(page):
    submit_review(page, f"The food was fine {MARKUP}", "<b id=made>absent</b>")
    alert = page.locator("#answer [role=alert]")
    expect(alert).to_contain_text("“<b id=made>absent</b>” is not in the text")
    expect(alert).to_be_in_viewport()
    expect(page.locator(".review")).to_have_text(f"The food was fine {MARKUP}")
    expect(page.locator("#dhg-graph iframe")).to_have_count(0)  # a frame loads only once its tab is open
    get_field(page, "target").fill("")
    expect(page.locator("#answer-stale")).to_be_visible()
    open_tab(page, "Graphs")
    expect(page.locator("#graphs-stale")).to_be_visible()
    assert wait_for_graph(page, "dhg", "food").locator("#made").count() == page.locator("#made").count() == 0

    messages = {
        "a" * 5200: "5,200 characters",
        "Die App stürzt ständig ab, und der Kundendienst antwortet nie auf meine Fragen.": "is in German",
        " ": "Type one, or pick an example",
    }
    for text, message in messages.items():
        get_field(page, "graph-review").fill(text)
        expect(page.locator("#graphs-stale")).to_be_visible()
        click_button(page, "Draw")
        expect(page.locator("#graphs-notice [role=alert]")).to_contain_text(message)
        expect(page.locator("#graphs-notice")).to_be_in_viewport()
        expect(page.locator("#graphs-stale")).to_be_hidden()
        expect(page.locator("#dhg-graph iframe")).to_have_count(0)
    get_field(page, "graph-review").fill("The soup was great.")
    click_button(page, "Draw")
    wait_for_graph(page, "dhg", "soup")
    open_tab(page, "Analyze")
    expect(page.locator(".review")).to_have_text("The soup was great.")
    expect(page.locator("#answer-stale")).to_be_hidden()


def test_cloze_lab_follows_keyboard_and_explains_missing_target(page, models):
    open_tab(page, "Cloze lab")
    words = page.locator("#cloze .constrained .words > span")
    expect(words).to_have_count(8)
    for count in (7, 6):
        page.locator("#cloze-k input[type=range]").press("ArrowLeft")
        expect(words).to_have_count(count)
    for value, count in [("0", 1), ("3", 3)]:
        page.locator("#cloze-k input[type=number]").fill(value)
        expect(words).to_have_count(count)

    get_field(page, "cloze-text").fill(text := f"The soup is {MARKUP}")
    expect(page.locator("#cloze-stale")).to_be_visible()
    click_button(page, "Fill the blank")
    alert = page.locator("#cloze [role=alert]")
    expect(alert).to_have_text(
        "“browser” is not in the text as whole words. Check its spelling under “Target”."
    )
    expect(alert).to_be_in_viewport()
    get_field(page, "cloze-target").fill("soup")
    get_field(page, "cloze-domain").fill("<i>cafe")
    click_button(page, "Fill the blank")
    expect(page.locator("#cloze .constrained .prompt")).to_contain_text(
        "<i>cafe . soup . The mask is </script>"
    )
    expected = models.load_analyzer("hig2cn").cloze(text, "soup", domain="<i>cafe", k=3)
    expect(words).to_have_text([word for word, _ in expected])


@pytest.mark.network  # categories are matched by a downloaded encoder
def test_reviews_uses_selected_columns_and_rebuilds_report_without_analysis(
    page, models, tmp_path, monkeypatch
):
    header = ["review", "<b>reply</b>", "order_date", "delivery_date"]
    rows = [
        ["The food was great.", f"=The soup was awful {MARKUP}", f"3/{day}/2025", "2025-04-01"]
        for day in range(1, 5)
    ]
    upload_file(page, write_csv(tmp_path / "mine.csv", [header, *rows]))
    expect(page.locator("#preview th")).to_have_text(header)
    expect(page.locator("#preview table")).to_be_visible()
    expect(page.locator("#preview td").nth(1)).to_have_text(rows[0][1])
    expect(page.locator("#text-columns .token")).to_have_text(["review"])
    click_button(page, "Analyze the reviews")
    summary, model = page.locator("#summary"), models.list_names("dhg")[0]
    expect(summary.locator("h2")).to_have_text(f"mine.csv · review · {model}")
    expect(summary.locator("h2")).to_be_in_viewport()
    expect(page.locator("#report-stale")).to_be_hidden()

    select_option(page, "text-columns", "<b>reply</b>")
    expect(page.locator("#report-stale")).to_be_visible()
    click_button(page, "Analyze the reviews")
    expect(summary).to_contain_text("8 mentions")
    expect(page.locator("#report-stale")).to_be_hidden()
    download = download_file(page, page.locator(".download", has_text="JSON Lines"))
    assert download.suggested_filename == f"mine-csv_review-b-reply-b_{model}.jsonl"
    assert json.loads(download.path().read_text().splitlines()[0])["text"].endswith(MARKUP)

    monkeypatch.setattr(reviews_tab, "analyze_reviews", Mock(side_effect=AssertionError("analyzed again")))
    select_option(page, "date-column", "order_date")
    expect(summary.get_by_role("alert")).to_contain_text("Choose the “Date order”.")
    for order in ("month first", "day first"):
        select_option(page, "date-order", order)
        expect(summary).to_contain_text(order)
    report = page.frame_locator("#report iframe")
    for name in ("Tasty food", "Cooking"):
        get_field(page, "categories").fill(f"{name}\n\nParking\n")
        expect(report.locator("body")).to_contain_text(name)
    assert page.get_attribute("#report iframe", "sandbox") == "allow-scripts"
    assert "Cooking" in download_file(page, page.locator(".download", has_text="Report")).path().read_text()
    assert page.locator("#made").count() == 0


def test_reviews_shows_progress_and_stops_analysis(page, monkeypatch):
    analyzed = []

    def pipe_slowly(self, texts, **options):
        for text in texts:
            sleep(0.2 if "soup" in text else 0)
            analyzed.append(text)
            yield predict_by_keywords(text)

    monkeypatch.setattr(ANALYZER_CLASSES["dhg"], "pipe", pipe_slowly)
    open_tab(page, "Reviews")
    page.get_by_label("Paste").check()
    get_field(page, "pasted").fill("".join(f"The soup was fine on day {day}.\n" for day in range(300)))
    expect(page.locator("#preview")).to_contain_text("has 300 rows")
    status, meter = page.locator("#file-status"), page.get_by_role("progressbar")
    for _ in range(2):
        click_button(page, "Analyze the reviews")
        expect(status).to_contain_text(re.compile(r"[1-9]\d* of 300 rows, about\s+\d+ \w+ left"))
        expect(meter).to_be_in_viewport()
        expect(meter).not_to_have_attribute("aria-valuenow", meter.get_attribute("aria-valuenow"))
        click_button(page, "Stop")
        expect(status).to_have_text("Stopped.")

    get_field(page, "pasted").fill("The food was great.\nThe room was awful.")
    click_button(page, "Analyze the reviews")
    expect(page.locator("#summary")).to_contain_text("2 analysed")
    assert len(analyzed) < 300  # neither stopped run reached its end
    assert analyzed[-2:] == ["The food was great.", "The room was awful."]
    click_button(page, "Try the sample")
    expect(page.locator("#summary h2")).to_contain_text("sample_reviews.csv")
    page.frame_locator("#report iframe").locator("body[data-ready]").wait_for()


def test_reviews_reports_any_failure_and_recovers(page, tmp_path, monkeypatch):
    with zipfile.ZipFile(document := tmp_path / "word-document.xlsx", "w") as archive:
        archive.writestr("word/document.xml", "<document/>")
    upload_file(page, document)
    expect(page.locator("#preview [role=alert]")).to_contain_text("word-document.xlsx")
    click_button(page, "Analyze the reviews")
    expect(alert := page.locator("#file-status [role=alert]")).to_contain_text("word-document.xlsx")

    with block_function(monkeypatch, uploads, "open_upload") as is_reading:
        upload_file(page, write_csv(tmp_path / "first.csv", [["review"], ["The food was fine."]]))
        assert is_reading.wait(60)
        upload_file(page, write_csv(tmp_path / "second.csv", [["review"], *[["The food was fine."]] * 2]))
    expect(page.locator("#preview")).to_contain_text("second.csv has 2 rows")
    with monkeypatch.context() as patch:
        patch.setattr(reviews_tab, "analyze_reviews", Mock(side_effect=RuntimeError("/srv/private")))
        click_button(page, "Analyze the reviews")
        expect(alert).to_contain_text("could not process this input")
    click_button(page, "Analyze the reviews")
    expect(page.locator("#summary")).to_contain_text("2 analysed")


def test_fields_survive_lost_connection(page, models, tmp_path, monkeypatch):
    open_tab(page, "Models")
    card = page.locator("#dhg-model")
    with monkeypatch.context() as patch:
        patch.setattr(models, "load_analyzer", Mock(side_effect=OSError("Could not read /srv/private")))
        card.get_by_label("dhg-other").check()
        expect(card.get_by_role("alert")).to_have_text(re.compile("^dhg-other could not be loaded[^/]*$"))
    card.get_by_label(models.list_names("dhg")[0]).check()
    expect(card).to_contain_text("width 16")
    with block_function(monkeypatch, models, "load_analyzer"):
        card.get_by_label("dhg-other").check()
        expect(card).to_contain_text("Loading dhg-other")
    expect(card).to_contain_text("width 12")
    upload_file(page, write_csv(tmp_path / "mine.csv", [["review"], ["The food was fine."]]))
    expect(page.locator("#preview")).to_contain_text("has 1 row")
    click_button(page, "Analyze the reviews")
    expect(page.locator("#summary h2")).to_have_text("mine.csv · review · dhg-other")

    for text in ("The soup was great.", "The pool was awful."):
        open_tab(page, "Analyze")
        page.route(lambda url: "/assets/" not in url, lambda route: route.abort())  # assets load lazily
        page.click("#analyze")
        expect(page.get_by_text("Connection to the server was lost")).to_be_visible()
        get_field(page, "review").fill(text)
        with page.expect_event("load"):  # Gradio reloads the page once it can reconnect
            page.unroute_all()
        expect(page.locator(".review")).to_have_text(text)
        expect(page.locator(".key .source")).to_contain_text("dhg-other")
    open_tab(page, "Graphs")
    expect(get_field(page, "graph-review")).to_have_value(text)
    expect(page.frame_locator("#dhg-graph iframe").locator("#steps button")).to_have_text(["Start", *"123"])
    open_tab(page, "Reviews")
    expect(page.locator("#preview")).to_contain_text("mine.csv has 1 row")
    expect(page.locator("#summary h2")).to_have_text("mine.csv · review · dhg-other")
    expect(page.locator("#report-stale")).to_be_hidden()
    open_tab(page, "Models")
    expect(card).to_contain_text("width 12")
