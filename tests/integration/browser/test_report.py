"""The page in a browser, inside a sandboxed frame as the demo shows it."""

import base64
import gzip
import html
import re

import pytest

from absa_models.reviews.report import Theme, build_report

MARKUP = "</script><img src=x id=made>'\"&amp;"
OPEN_EVERY_FIGURE = """() => [...document.querySelectorAll("button[data-quotes]")].map((button) => {
    button.click();
    const count = document.getElementById("quotes-count").textContent;
    document.getElementById("quotes-close").click();
    return [button.title || button.querySelector("small")?.textContent || button.textContent, count];
})"""


@pytest.fixture(scope="module")
def frame(new_page, problems, shop, record):
    text = f"👍👍 Hello. {MARKUP} the [-cord] is {{short}}. Bye."
    records = [*shop, record(text, 241, Product=MARKUP, Stars=2)]
    records += [
        record("Fine. {Please add} a [?timer]. <-It leaks>.", 242, Stars=4),
        record("Hm.", 243, Stars=1),
    ]
    names = {"lid": "Lid", "price": "Price", "cord": f"<b>A</b>{MARKUP}", "leaks": "Leaks"}
    themes = [Theme(name, (term,), match_meaning=False) for term, name in names.items()]
    source = html.escape(build_report(records, themes=themes, title=MARKUP).html)
    page = new_page("about:blank")
    page.on("request", lambda request: problems.append(request.url))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.set_content(f'<iframe sandbox="allow-scripts" width=380 height=680 srcdoc="{source}"></iframe>')
    page.frame_locator("iframe").locator("body[data-ready]").wait_for()
    yield page.frames[1]
    assert problems == []


def test_report_figure_opens_as_many_quotes_as_it_counts(frame):
    checked = 0
    for label, heading in frame.evaluate(OPEN_EVERY_FIGURE):
        if stated := re.search(r"(\d+) review|^(\d+)$", label):
            assert heading.split()[0] == (stated[1] or stated[2]), label
            checked += 1
    assert checked > 30


def test_report_highlights_exact_spans_and_escapes_markup(frame):
    frame.locator("#top-negative li", has_text="<b>A</b>").get_by_text("1 review").click()
    quote = frame.locator("#quotes blockquote")
    assert quote.text_content() == f"“{MARKUP} the cord is short.”"
    assert quote.locator("mark.aspect").text_content() == "cord"
    assert quote.locator("mark.opinion").text_content() == "short"
    frame.get_by_text("Whole review").click()
    assert quote.text_content().startswith("“👍👍 Hello.")
    assert frame.locator("#made").count() == 0
    assert frame.locator("h1").text_content() == MARKUP
    frame.click("#quotes-close")


def test_report_chart_point_opens_its_quotes(frame):
    frame.locator("#trend-chart").scroll_into_view_if_needed()
    point = frame.locator("#trend-chart .trace:has(.point)").first.locator(".point").nth(5)
    point.hover(force=True)
    frame.locator("#trend-chart .hovertext").wait_for()
    point.click(force=True)
    frame.locator("#quotes[open]").wait_for()
    assert frame.text_content("#quotes-count") == "15 reviews · − negative · Q2 2024"
    frame.click("#quotes-close")


def test_report_quotes_implicit_mentions_requests_and_unexplained_reviews(frame):
    assert (
        frame.locator("#top-negative li", has_text="Leaks").locator("mark.opinion").text_content()
        == "It leaks"
    )
    assert frame.text_content("#requests blockquote") == "“Please add a timer.”"
    frame.click("#unexplained [data-quotes*=without_complaint]")
    assert frame.locator("#quotes blockquote").all_text_contents() == ["“Hm.”"]
    frame.click("#quotes-close")


def test_report_fits_a_phone_and_holds_no_other_column(frame):
    assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth")
    packed = frame.text_content("#data")
    assert b"Toaster" in (data := gzip.decompress(base64.b64decode(packed)))
    assert b"private@" not in data + frame.content().encode()
