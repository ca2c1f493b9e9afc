"""Chromium. It lasts for one module, because Playwright's event loop would block other tests' loops."""

import os
import shutil
from urllib.parse import urlsplit

import pytest

from ...reviews.report.conftest import record, shop  # noqa: F401

TIMEOUT_MS = 90_000


@pytest.fixture(scope="module")
def browser():
    if not (executable := shutil.which("chromium")):
        stop = pytest.fail if os.getenv("CI") == "true" else pytest.skip
        stop("The browser tests need Chromium on the PATH: apt-get install chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as driver:
        # No host name resolves, so a request to another host is recorded but never sent.
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield driver.chromium.launch(executable_path=executable, args=arguments)


@pytest.fixture(scope="module")
def problems():
    """Script errors, dialogs, and requests to another host."""
    return []


@pytest.fixture(scope="module")
def new_page(browser, problems):
    """``new_page(url, context=None, **context_options)`` opens a page that records its `problems`."""

    def record_external_request(request):
        url = urlsplit(request.url)
        if url.scheme in ("http", "https") and url.hostname != "127.0.0.1":
            problems.append(request.url)

    def open_page(url, context=None, **options):
        options = {"viewport": {"width": 1280, "height": 900}} | options
        page = context.new_page() if context else browser.new_page(**options)
        page.set_default_timeout(TIMEOUT_MS)
        page.on("request", record_external_request)
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.goto(url)
        return page

    return open_page


@pytest.fixture
def no_problems(problems):
    problems.clear()
    yield
    assert problems == []
