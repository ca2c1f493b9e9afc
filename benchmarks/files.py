"""Reading and writing tables: speed of each format, memory as the input grows, and the command's overhead.

    python benchmarks/files.py [--rows 5000] [--model dhg-small] [--only formats memory overhead]

The first two parts use an analyzer without a model, so that only the file handling is measured.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from absa_models.results import Analysis, Aspect, Opinion
from absa_models.reviews import OUTPUT_FORMATS, analyze_file, analyze_reviews, read_table, write_results

SAMPLE = Path(__file__).parents[1] / "assets" / "sample_reviews.csv"
INPUTS = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet", ".txt")


class ConstantAnalyzer:
    """Returns two mentions for every text, without a model."""

    fingerprint = "constant"

    def pipe(self, texts: Iterable[str]) -> Iterator[Analysis]:
        """Yield an analysis for each text."""
        scores = {"positive": 0.8, "neutral": 0.1, "negative": 0.1}
        for text in texts:
            opinions = [Opinion(text[20:25], 20, 25)]
            aspects = [
                Aspect(text[start : start + 5], start, start + 5, "positive", 0.8, scores, opinions)
                for start in (0, 9)
            ]
            yield Analysis(text, aspects)


def create_input(directory: Path, suffix: str, count: int) -> Path:
    """Write a file of distinct reviews, each of three sample reviews and a number."""
    import pyarrow
    from pyarrow import parquet
    from xlsxwriter import Workbook

    table, rng = read_table(SAMPLE), random.Random(0)
    texts = [" ".join(row[table.text_column].split()) for row in table.rows]
    rows = [(index, f"{' '.join(rng.sample(texts, 3))} Order {index}.", index % 5) for index in range(count)]
    header, path = ("id", "review", "stars"), directory / f"{count}{suffix}"
    records = [dict(zip(header, row, strict=True)) for row in rows]
    if suffix == ".parquet":
        parquet.write_table(pyarrow.Table.from_pylist(records), path)  # one row group, the hard case
    elif suffix == ".xlsx":
        with Workbook(path) as book:
            sheet = book.add_worksheet()
            for index, row in enumerate([header, *rows]):
                sheet.write_row(index, 0, row)
    elif suffix in (".csv", ".tsv"):
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="," if suffix == ".csv" else "\t").writerows([header, *rows])
    else:
        lines = map(json.dumps, records) if suffix == ".jsonl" else (row[1] for row in rows)
        path.write_text("\n".join(lines), encoding="utf-8")
    return path


def measure_seconds(work: Callable[[], Any]) -> float:
    """Return the shortest time of three runs."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def benchmark_formats(directory: Path, arguments: argparse.Namespace) -> None:
    """Print the speed of each reader and writer at two sizes."""
    small, large = arguments.rows, arguments.rows * 10

    def read(suffix: str, count: int) -> float:
        path = create_input(directory, suffix, count)
        return measure_seconds(lambda: read_table(path).count())

    def write(suffix: str, count: int) -> float:
        records = list(analyze_reviews(create_input(directory, ".jsonl", count), ConstantAnalyzer()))
        return measure_seconds(partial(write_results, records, directory / f"written{suffix}"))

    print(f"| Step | Rows a second, {small:,} rows | {large:,} rows | Time for ten times the rows |")
    print("|---|---|---|---|")
    for step, suffix in [
        *((read, suffix) for suffix in INPUTS),
        *((write, suffix) for suffix in OUTPUT_FORMATS),
    ]:
        first, second = step(suffix, small), step(suffix, large)
        speeds = f"{small / first:,.0f} | {large / second:,.0f}"
        print(f"| {step.__name__} {suffix} | {speeds} | {second / first:.1f}x |")


def measure_peak_megabytes(source: Path, output: Path) -> float:
    """Run in a fresh process (Linux). Unlike `ru_maxrss`, this peak is not inherited from the parent."""
    analyze_file(source, output, ConstantAnalyzer())
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def benchmark_memory(directory: Path, arguments: argparse.Namespace) -> None:
    """Print the peak memory at two sizes."""
    small, large = arguments.rows * 4, arguments.rows * 40
    print(f"| Input | Output | Peak MB, {small:,} rows | {large:,} rows | Ratio |\n|---|---|---|---|---|")
    for source, outputs in {
        ".jsonl": list(OUTPUT_FORMATS),
        ".parquet": [".parquet"],
        ".csv": [".jsonl"],
    }.items():
        paths = [create_input(directory, source, count) for count in (small, large)]
        for output in outputs:
            jobs = [(path, directory / f"{path.name}-out{output}") for path in paths]
            with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                first, second = pool.starmap(measure_peak_megabytes, jobs, chunksize=1)
            print(f"| {source} | {output} | {first:.0f} | {second:.0f} | {second / first:.2f}x |")


def benchmark_overhead(directory: Path, arguments: argparse.Namespace) -> None:
    """Print the times of `pipe` and of the command. Both include starting Python and loading the model."""
    count = max(arguments.rows // 5, 1)
    table, lines = create_input(directory, ".csv", count), create_input(directory, ".txt", count)
    script = (
        "import sys; from absa_models import AspectAnalyzer\n"
        "texts = open(sys.argv[2], encoding='utf-8').read().splitlines()\n"
        "for _ in AspectAnalyzer.from_pretrained(sys.argv[1]).pipe(texts): pass"
    )
    command = [Path(sys.executable).with_name("absa"), "analyze", table, "--model", arguments.model]
    run = partial(subprocess.run, check=True, capture_output=True)
    pipe_seconds = measure_seconds(partial(run, [sys.executable, "-c", script, arguments.model, lines]))
    command_seconds = measure_seconds(partial(run, [*command, "-o", directory / "out.jsonl"]))
    times = f"`pipe` {pipe_seconds:.1f} s, `absa analyze` {command_seconds:.1f} s"
    print(f"{count:,} reviews: {times}, ratio {command_seconds / pipe_seconds:.2f}")


def main() -> None:
    """Run the parts that the arguments select."""
    parts = {"formats": benchmark_formats, "memory": benchmark_memory, "overhead": benchmark_overhead}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=5000, help="scales every part")
    parser.add_argument("--model", default="dhg-small")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.only:
        with TemporaryDirectory() as directory:
            parts[name](Path(directory), arguments)
        print()


if __name__ == "__main__":
    main()
