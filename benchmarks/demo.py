"""Measure the demo: one warm sentence, 16 concurrent clients, and a large file on the Reviews tab.

    python benchmarks/demo.py [--only sentence clients file] [--requests 30] [--rows 5000]
    python benchmarks/demo.py --screenshot assets/demo.png

It starts its own server on loopback, with the default models, and uses Chromium from the PATH.
"""

import argparse
import csv
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import psutil
from gradio_client import Client
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from absa_app.examples import REVIEW_EXAMPLES
from absa_app.tabs.reviews import SAMPLE_PATH
from absa_models import AspectAnalyzer
from absa_models.reviews import read_texts

CLIENT_COUNT = 16
ROUND_COUNT = 5
WARMUP_COUNT = 3
# The seconds from the click until the page shows the new review, by the browser's clock.
TIME_CLICK = """(text) => new Promise((resolve) => {
    const [answer, start] = [document.querySelector("#answer"), performance.now()];
    const check = () => answer.textContent.includes(text) && resolve((performance.now() - start) / 1000);
    new MutationObserver(check).observe(answer, { subtree: true, childList: true, characterData: true });
    document.querySelector("#analyze").click();
})"""


@contextmanager
def run_server() -> Iterator[tuple[str, psutil.Process]]:
    """Yield the URL and the process of a new server."""
    command = [sys.executable, "-u", "-c", "from absa_app.launch import main; main()", "--host=127.0.0.1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            if not (url := re.search(r"http://\S+", process.stdout.readline())):
                sys.exit("The demo did not start.")
            yield url[0], psutil.Process(process.pid)
        finally:
            process.terminate()


@contextmanager
def open_page(url: str, **options: Any) -> Iterator[Page]:
    """Yield the page, once it shows the result for its default example."""
    with sync_playwright() as driver:
        # A sandboxed frame ignores the emulated scale factor, and would be blurred in a screenshot.
        flags = [f"--force-device-scale-factor={options.get('device_scale_factor', 1)}"]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(**options)
        page.set_default_timeout(600_000)
        page.goto(url)
        page.wait_for_selector("#answer .review")
        yield page


def create_client(url: str) -> closing[Client]:
    """Return an API client that closes at the end of a ``with`` block."""
    return closing(Client(url, verbose=False, analytics_enabled=False))


def measure_seconds(function: Callable[[], object]) -> float:
    """Return the wall-clock time of one call."""
    start = perf_counter()
    function()
    return perf_counter() - start


def format_latencies(latencies: list[float]) -> str:
    """Return the median and the 95th percentile."""
    percentile = quantiles(latencies, n=20, method="inclusive")[-1]
    return f"median {median(latencies):.3f} s, 95th percentile {percentile:.3f} s"


def build_sentences(count: int) -> list[str]:
    """Return one sentence with three aspects, numbered because the server caches its examples."""
    return [f"On visit {number}, {REVIEW_EXAMPLES['Restaurant'].text.lower()}" for number in range(count)]


def benchmark_sentence(url: str, request_count: int) -> None:
    """Print the latency of two endpoints and of the page."""
    texts = build_sentences(request_count + WARMUP_COUNT)
    with create_client(url) as client:
        for name, description in {"/analyze": "DHG", "/explain": "both models and their graphs"}.items():
            latencies = [measure_seconds(partial(client.predict, text, api_name=name)) for text in texts]
            print(f"One sentence, {name} ({description}): {format_latencies(latencies[WARMUP_COUNT:])}")
    with open_page(url) as page:
        latencies = []
        for text in texts:
            page.fill("#review textarea", text)
            latencies.append(page.evaluate(TIME_CLICK, text))
        print(f"One sentence, from the click to the result: {format_latencies(latencies[WARMUP_COUNT:])}")


def benchmark_clients(url: str, server: psutil.Process, request_count: int) -> None:
    """Print a row for each round of new clients with new texts. A correct result equals the library's."""
    analyzer, reviews, rng = AspectAnalyzer.from_pretrained(), list(read_texts(SAMPLE_PATH)), random.Random(0)

    def request_explanations(texts: list[str]) -> dict[str, Any]:
        with create_client(url) as client:
            return {text: client.predict(text, api_name="/explain")["dhg"] for text in texts}

    print(f"\n| Round of {CLIENT_COUNT} clients | Correct results | Results a second | Server memory, MB |")
    print("|---|---|---|---|")
    for number in range(1, ROUND_COUNT + 1):
        texts = [f"{text} Order {rng.getrandbits(40)}." for text in rng.choices(reviews, k=request_count * 5)]
        start = perf_counter()
        with ThreadPoolExecutor(CLIENT_COUNT) as executor:
            shards = list(
                executor.map(request_explanations, [texts[i::CLIENT_COUNT] for i in range(CLIENT_COUNT)])
            )
        rate = len(texts) / (perf_counter() - start)
        correct = sum(actual == analyzer.explain(text) for shard in shards for text, actual in shard.items())
        print(f"| {number} | {correct} of {len(texts)} | {rate:.1f} | {server.memory_info().rss / 1e6:.0f} |")


def benchmark_file(url: str, row_count: int) -> None:
    """Print the Reviews tab's times beside that of `pipe`, and a sentence's latency during a second run."""
    analyzer, reviews, rng = AspectAnalyzer.from_pretrained(), list(read_texts(SAMPLE_PATH)), random.Random(0)
    texts = [f"{' '.join(rng.sample(reviews, 3))} Order {index}." for index in range(row_count)]
    baseline = measure_seconds(lambda: list(analyzer.pipe(texts)))
    print(f"\n{row_count:,} reviews: pipe {baseline:.1f} s")
    with TemporaryDirectory() as directory, open_page(url) as page, create_client(url) as client:
        with (path := Path(directory, "large.csv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["review"], *([text] for text in texts)])
        page.get_by_role("tab", name="Reviews").click()
        page.get_by_role("button", name="Try the sample").click()  # loads the model's copy for files
        page.wait_for_selector("#report iframe")
        page.locator("#file").get_by_label("Clear").click()
        page.set_input_files("#file input[type=file]", path)
        page.get_by_text(f"has {row_count:,} rows").wait_for()
        start_button, start = page.get_by_role("button", name="Analyze the reviews"), perf_counter()
        start_button.click()
        for step, selector in {
            "report": "#report iframe",
            "downloads": ".download:has-text('Excel')",
        }.items():
            page.wait_for_selector(selector)
            seconds = perf_counter() - start
            print(f"The Reviews tab, to its {step}: {seconds:.1f} s ({seconds / baseline:.2f} times)")
        page.fill("#categories textarea", "Battery\nDelivery\nMissing features")
        seconds = measure_seconds(page.locator("#report iframe[srcdoc*='Missing features']").wait_for)
        print(f"From typing categories to the new report: {seconds:.1f} s")

        start_button.click()
        page.get_by_role("progressbar").wait_for()
        latencies = [
            measure_seconds(partial(client.predict, text, api_name="/explain"))
            for text in build_sentences(10)
        ]
        note = "" if page.get_by_role("progressbar").count() else " (it ended early: raise --rows)"
        print(f"One sentence, /explain, while that file runs{note}: {format_latencies(latencies)}")


def save_screenshot(url: str, path: Path) -> None:
    """Write the README's picture: the Analyze tab, above DHG's graph of the same review."""
    with open_page(url, viewport={"width": 1200, "height": 1400}, device_scale_factor=2) as page:

        def capture_rows(selector: str, *, from_top: bool) -> Image.Image:
            page.mouse.move(0, 0)
            page.wait_for_timeout(1000)  # CSS transitions
            box = page.locator(selector).bounding_box()
            assert box
            top, bottom = 0 if from_top else box["y"], box["y"] + box["height"] + 12
            return Image.open(
                BytesIO(page.screenshot(clip={"x": 0, "y": top, "width": 1200, "height": bottom - top}))
            )

        upper = capture_rows("#answer .groups", from_top=True)
        page.get_by_role("tab", name="Graphs").click()
        page.frame_locator("#dhg-graph iframe").locator("#picture[aria-label]").wait_for()
        lower = capture_rows("#dhg-graph iframe", from_top=False)
    picture = Image.new("RGB", (upper.width, upper.height + lower.height))
    picture.paste(upper)
    picture.paste(lower, (0, upper.height))
    picture.save(path, optimize=True)


def main() -> None:
    """Run the selected parts against one server."""
    parts = ("sentence", "clients", "file")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--requests", type=int, default=30, help="of each type; a round has five times as many"
    )
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--screenshot", type=Path, metavar="PATH", help="write the README's picture instead")
    arguments = parser.parse_args()
    with run_server() as (url, server):
        if arguments.screenshot:
            return save_screenshot(url, arguments.screenshot)
        if "sentence" in arguments.only:
            benchmark_sentence(url, arguments.requests)
        if "clients" in arguments.only:
            benchmark_clients(url, server, arguments.requests)
        if "file" in arguments.only:
            benchmark_file(url, arguments.rows)


if __name__ == "__main__":
    main()
