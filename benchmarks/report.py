"""How long a report takes to build from saved results, how large it is, and how both grow.

Usage: python benchmarks/report.py RESULTS [--rows N ...] [--themes NAME ...]

RESULTS is repeated up to each number of rows. In each copy, a tenth of the opinions and a hundredth of the
aspect terms get a new word, so that the vocabulary grows and caches do not hide the work. Each size is built
in a new process, so its time includes the imports, loading the encoder and reading the file.
"""

import argparse
import json
import random
import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from absa_models.reviews import read_results


def generate_lines(path: str, row_count: int) -> Iterator[str]:
    """Yield ``row_count`` JSON lines, of which those past the end of the file are perturbed copies."""
    lines, rng = [json.dumps(record) for record in read_results(path)], random.Random(0)
    for index, line in enumerate(islice(cycle(lines), row_count)):
        record = json.loads(line) | {"row": index + 1}
        if index >= len(lines):
            opinions = [
                *record["implicit"],
                *(each for aspect in record["aspects"] for each in aspect["opinions"]),
            ]
            for span in [each for each in opinions if rng.random() < 0.1] + [
                each for each in record["aspects"] if rng.random() < 0.01
            ]:
                word = "".join(rng.choices(ascii_lowercase, k=min(len(span["term"]), 6)))
                record["text"] = (
                    record["text"][: span["start"]] + word + record["text"][span["start"] + len(word) :]
                )
                span["term"] = word + span["term"][len(word) :]
        yield json.dumps(record) + "\n"


def measure_report(path: Path, themes: list[str] | None) -> str:
    """Build a report, and return its cells of the table."""
    start = perf_counter()
    from absa_models.reviews.report import build_report

    size = len(build_report(path, themes=themes).html.encode())
    peak_kibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # on Linux
    seconds = perf_counter() - start
    return f"{seconds:.1f} | {process_time():.1f} | {size / 1e6:.1f} | {peak_kibibytes / 1024:,.0f}"


def main() -> None:
    """Print a row for each size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", help="a file that `absa analyze` wrote")
    parser.add_argument("--rows", type=int, nargs="+", default=[22_000, 220_000])
    parser.add_argument("--themes", nargs="+", help="names of themes (default: automatic themes)")
    arguments = parser.parse_args()

    print("| Rows | Seconds | CPU seconds | Page, MB | Peak memory, MiB |\n|---:|---:|---:|---:|---:|")
    for row_count in arguments.rows:
        with TemporaryDirectory() as directory, ProcessPoolExecutor(1) as executor:
            path = Path(directory, "results.jsonl")
            with path.open("w") as file:
                file.writelines(generate_lines(arguments.results, row_count))
            print(
                f"| {row_count:,} | {executor.submit(measure_report, path, arguments.themes).result()} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
