"""Inference speed relative to a baseline, measured in one run. Use an idle machine.

The baseline is a randomly initialized DeBERTa-v3-base token classifier. The texts are test splits (see
docs/data.md). Every time covers raw text to finished results. `--only gpu` also compares CUDA's results with
the CPU's.
"""

import argparse
import http.client
import json
import logging
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import batched, cycle, islice, product
from logging.handlers import BufferingHandler
from multiprocessing import get_context
from pathlib import Path

import loky
import psutil
import torch
from transformers import AutoTokenizer, DebertaV2Config, DebertaV2ForTokenClassification, pipeline

from absa_models import Analysis, AspectAnalyzer, TargetClassifier, draw
from absa_models.checkpoints import Checkpoint
from absa_models.cli import exit_on_user_error
from absa_models.exporting import export
from absa_models.inference import resolve_device
from absa_models.inference.parallel import count_spare_cores
from absa_models.inference.streaming import CHUNK_TEXTS
from absa_models.models import IGNORE_INDEX, Arrays, Feature, collate_features
from absa_train import corpora
from absa_train.training.trainer import choose_precision

ANALYZERS = ("dhg-small", "dhg-base")
CLIENT_COUNT = 16
MIN_GPU_AGREEMENT = 0.98
WORKER_TIMEOUT_SECONDS = 300


class Baseline:
    """RoBERTa's tokenizer and batches sorted by length: 32 in float32 on a CPU, 256 in float16 on a GPU."""

    def __init__(self, device: str) -> None:
        config = DebertaV2Config(
            vocab_size=128_100,
            hidden_size=768,
            num_hidden_layers=12,
            num_attention_heads=12,
            intermediate_size=3072,
            relative_attention=True,
            position_buckets=256,
            pos_att_type=["p2c", "c2p"],
            share_att_key=True,
            norm_rel_ebd="layer_norm",
            position_biased_input=False,
            num_labels=7,
        )
        dtype, self.batch_size = (torch.float32, 32) if device == "cpu" else (torch.float16, 256)
        self.model = DebertaV2ForTokenClassification(config).eval().to(device, dtype)
        self.tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
        self.measure_seconds(["The soup was cold."])

    @torch.inference_mode()
    def measure_seconds(self, texts: Sequence[str], *, stride: int = 1) -> float:
        """Time the texts. With a ``stride``, run every n-th batch and scale the time by the token count."""
        start = time.perf_counter()
        batches = list(batched(sorted(self.tokenizer(list(texts))["input_ids"], key=len), self.batch_size))
        sample = batches[stride // 2 :: stride] or batches
        for batch in sample:
            inputs = self.tokenizer.pad({"input_ids": list(batch)}, return_tensors="pt")
            self.model(**inputs.to(self.model.device)).logits.argmax(-1).tolist()
        total, measured = (sum(len(batch) * len(batch[-1]) for batch in each) for each in (batches, sample))
        return (time.perf_counter() - start) * total / measured


class ReplayAnalyzer(AspectAnalyzer):
    """Replaces the forward pass with a lookup of its earlier outputs, like an infinitely fast device."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.outputs: dict[tuple, Arrays] = {}

    def runner(self, features: Sequence[Feature]) -> list[Arrays]:
        """Return the outputs, running the model only on features that are new."""
        keys = [(len(feature["heads"]), *feature["input_ids"]) for feature in features]
        if new := {key: each for key, each in zip(keys, features, strict=True) if key not in self.outputs}:
            self.outputs.update(zip(new, super().runner(list(new.values())), strict=True))
        return [self.outputs[key] for key in keys]


load_baseline = cache(Baseline)


@cache
def load_analyzer(name: str, device: str = "cpu") -> AspectAnalyzer:
    """Load a model, and warm it up on other texts than those that are timed."""
    analyzer = AspectAnalyzer.from_pretrained(name, device=device)
    list(analyzer.pipe(load_texts("rest14", split="dev")[:16]))
    return analyzer


@cache
def load_texts(*names: str, split: str = "test") -> list[str]:
    """Return the distinct texts of corpora."""
    return list(dict.fromkeys(record["text"] for name in names for record in corpora.load(name, split)))


def measure_seconds(function: Callable[..., object], *args: object) -> float:
    """Return the elapsed time of a call."""
    start = time.perf_counter()
    function(*args)
    return time.perf_counter() - start


def measure_steady_rate(analyzer: AspectAnalyzer, texts: list[str], *, workers: int, count: int) -> float:
    """Return the texts per second of a stream that repeats ``texts``, once its workers have started."""
    logger, handler = logging.getLogger("absa_models.inference.parallel"), BufferingHandler(10)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    results, deadline = (
        analyzer.pipe(cycle(texts), workers=workers),
        time.monotonic() + WORKER_TIMEOUT_SECONDS,
    )
    while workers and not handler.buffer and time.monotonic() < deadline:
        next(results)
    logger.removeHandler(handler)
    if workers and not any(record.levelno == logging.INFO for record in handler.buffer):
        sys.exit("The worker processes did not start.")
    consume_results(results, (2 + 3 * workers) * CHUNK_TEXTS)  # what was read ahead, and the workers' warm-up
    return count / measure_seconds(consume_results, results, count)


def consume_results(results: Iterator[Analysis], count: int) -> None:
    """Discard the next ``count`` results."""
    for _ in islice(results, count):
        pass


def print_rates(unit: str, count: int, baseline_seconds: float, **model_seconds: float) -> None:
    """Print each rate, and its ratio to the baseline's."""
    for name, seconds in ({"baseline": baseline_seconds} | model_seconds).items():
        print(f"{name}: {count / seconds:.1f} {unit} a second, {baseline_seconds / seconds:.1f}x", flush=True)


def benchmark_throughput(*, quick: bool) -> None:
    """Time `pipe` on sentences and on whole reviews."""
    for unit, texts in (
        ("sentences", load_texts("laptop14", "rest14")[:: 2 if quick else 1]),
        ("reviews", load_texts("clothing")[: 160 if quick else 800]),
    ):
        seconds = {name: measure_seconds(list, load_analyzer(name).pipe(texts)) for name in ANALYZERS}
        baseline_seconds = load_baseline("cpu").measure_seconds(texts, stride=5 if quick else 1)
        print_rates(unit, len(texts), baseline_seconds, **seconds)


def benchmark_latency(*, quick: bool) -> None:
    """Time single sentences."""
    texts = load_texts("hotels15")[: 15 if quick else 60]
    baseline_seconds = statistics.median(load_baseline("cpu").measure_seconds([text]) for text in texts)
    print(f"baseline: {baseline_seconds * 1000:.1f} ms")
    for name in ANALYZERS:
        seconds = statistics.median(measure_seconds(load_analyzer(name), text) for text in texts)
        print(f"{name}: {seconds * 1000:.1f} ms, {baseline_seconds / seconds:.1f}x")


def benchmark_targets(*, quick: bool) -> None:
    """Time HIG2CN, including its cloze test, against the baseline run once per target."""
    count = 100 if quick else 300
    records = [record for name in ("laptop14", "rest14") for record in corpora.load(name, "test")[:count]]
    pairs = [(each["text"], [(span["start"], span["end"]) for span in each["aspects"]]) for each in records]
    texts = [f"{each['text']} {aspect['term']}" for each in records for aspect in each["aspects"]]
    classifier = TargetClassifier.from_pretrained(device="cpu")
    classifier("The soup was cold.", ["soup"])
    seconds = {classifier.default_model: measure_seconds(list, classifier.pipe(pairs))}
    baseline_seconds = load_baseline("cpu").measure_seconds(texts, stride=3 if quick else 1)
    print_rates("targets", len(texts), baseline_seconds, **seconds)


def benchmark_scaling(*, quick: bool) -> None:
    """Time preparing and decoding without the forward pass, by the number of worker processes."""
    texts = load_texts("laptop14", "rest14")[: 512 if quick else None]
    analyzer = ReplayAnalyzer.from_pretrained(device="cpu")
    list(analyzer.pipe(texts, workers=0))
    rates = {}
    for workers in (count for count in (0, 2, 4, 8) if count <= loky.cpu_count()):
        rates[workers] = rate = measure_steady_rate(
            analyzer, texts, workers=workers, count=4096 if quick else 16_384
        )
        print(f"{workers} workers: {rate:.0f} sentences a second, {rate / rates[0]:.2f}x")


def benchmark_serving(*, quick: bool) -> None:
    """Time `absa serve`, with clients that send one review per request, against `pipe`."""
    texts = load_texts("clothing")[800 : 1100 if quick else 2000]
    command = [sys.executable, "-m", "absa_models", "serve", "--port", "0", "--device", "cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline().rpartition(":")[2])
            post_texts(port, load_texts("rest14", split="dev")[:16])
            start = time.perf_counter()
            with ThreadPoolExecutor(CLIENT_COUNT) as clients:
                actual = list(clients.map(lambda text: post_texts(port, [text])[0], texts))
            server_seconds = time.perf_counter() - start
        finally:
            server.terminate()
    expected: list[Analysis] = []
    pipe_seconds = measure_seconds(expected.extend, load_analyzer("dhg-small").pipe(texts))
    print(f"pipe: {len(texts) / pipe_seconds:.1f} reviews a second")
    print(f"server: {len(texts) / server_seconds:.1f} a second, {pipe_seconds / server_seconds:.0%} of pipe")
    if actual != [analysis.to_dict() for analysis in expected]:
        sys.exit("The server's results differ from those of pipe.")
    print("The results are identical.")


def post_texts(port: int, texts: list[str]) -> list[dict]:
    """Send one request with a light client, since it shares the cores with the server."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request("POST", "/analyze", json.dumps({"texts": texts}), {"Content-Type": "application/json"})
    with connection.getresponse() as response:
        results = json.load(response)
    connection.close()
    return results


def benchmark_gpu(*, quick: bool, device: str = "cuda") -> None:
    """Compare CUDA's results in half precision with the CPU's in float32, and time long streams."""
    resolve_device(device)
    texts, count = load_texts("laptop14", "rest14")[: 256 if quick else None], 8192 if quick else 65_536
    for name in ANALYZERS:
        reference = AspectAnalyzer.from_pretrained(name, device="cpu", fast=False)
        check_agreement(name, load_analyzer(name, device).pipe(texts), reference.pipe(texts))
    pairs = [
        (each["text"], [(a["start"], a["end"]) for a in each["aspects"]])
        for each in corpora.load("rest14", "test")[: len(texts) // 2]
    ]
    classifier = TargetClassifier.from_pretrained(device=device, fast=False)
    check_agreement(classifier.default_model, list(classifier.pipe(pairs)), classifier.to("cpu").pipe(pairs))
    workers = count_spare_cores()
    seconds = {
        name: count / measure_steady_rate(load_analyzer(name, device), texts, workers=workers, count=count)
        for name in ANALYZERS
    }
    print_rates(
        "sentences", count, load_baseline(device).measure_seconds([*islice(cycle(texts), count)]), **seconds
    )
    print(f"{workers} workers prepared the texts. Their start-up is excluded.")


def check_agreement(name: str, actual: Iterable[Analysis], expected: Iterable[Analysis]) -> None:
    """Print the F1 between two runs' spans with polarities, and exit if it is below `MIN_GPU_AGREEMENT`."""
    first, second = (
        {
            (index, each.start, each.end, each.polarity)
            for index, analysis in enumerate(run)
            for each in analysis.mentions
        }
        for run in (actual, expected)
    )
    agreement = 2 * len(first & second) / (len(first) + len(second))
    print(f"{name}: {agreement:.2%} of {len(second)} mentions agree with the CPU's")
    if agreement < MIN_GPU_AGREEMENT:
        sys.exit(f"The agreement is below {MIN_GPU_AGREEMENT:.0%}.")


def benchmark_startup(*, quick: bool) -> None:
    """Time a new process until its first result."""

    def measure_process(code: str) -> float:
        command = [sys.executable, "-c", code]
        return min(measure_seconds(subprocess.check_call, command) for _ in range(1 if quick else 3))

    imports = measure_process("import torch, spacy; from transformers import BertModel")
    total = measure_process(
        "from absa_models import AspectAnalyzer; AspectAnalyzer.from_pretrained()('Cold soup.')"
    )
    print(f"imports: {imports:.2f} s; first result: {total:.2f} s, {total / imports:.2f} times as long")


def benchmark_memory(*, quick: bool) -> None:
    """Measure speed and memory along a stream of distinct rows, in a new process."""
    process = get_context("spawn").Process(target=run_long_stream, args=(500 if quick else 5000,))
    process.start()
    process.join()


def run_long_stream(segment_size: int) -> None:
    """Analyze ten segments of the same sentences, each with an order number that is a new word."""
    names = ("laptop14", "rest14", "oats/food", "oats/coursera", "oats/hotels", "acos", "mams")
    texts = load_texts(*names)[:segment_size]
    rows = (
        f"{text} Order {segment}x{index}" for segment, (index, text) in product(range(10), enumerate(texts))
    )
    results = AspectAnalyzer.from_pretrained().pipe(rows)
    for segment in range(1, 11):
        seconds = measure_seconds(consume_results, results, len(texts))
        megabytes = psutil.Process().memory_info().rss / 1e6
        print(f"rows to {segment * len(texts):,}: {len(texts) / seconds:.0f} a second, {megabytes:.0f} MB")
    print("peak:", Path("/proc/self/status").read_text().split("VmHWM:")[1].split("\n")[0].strip())


def benchmark_growth(*, quick: bool) -> None:
    """Time each interface on one review, and on another that is ten times as long."""
    analyzer, classifier = load_analyzer("dhg-small"), TargetClassifier.from_pretrained()
    text, size = " ".join(load_texts("clothing")[400:]), 2000 if quick else 10_000
    functions = {
        "analyzer": analyzer,
        "analyzer, without full stops": lambda text: analyzer(text.replace(".", " ").replace("!", " ")),
        "explain": analyzer.explain,
        "explain and draw": lambda text: draw(analyzer.explain(text))._repr_html_(),
        "pipeline": pipeline("aspect-sentiment", model="dhg-small"),
        "classifier, each 'dress'": lambda text: classifier(text, ["dress"]),
        "cloze test": lambda text: classifier.cloze(text, "dress"),
    }
    for name, function in functions.items():
        function("The dress fits.")
        small, large = (measure_seconds(function, text[: size * factor]) for factor in (1, 10))
        print(f"{name}: {small:.2f} s, then {large:.2f} s, {large / small:.1f} times as long")
    with tempfile.TemporaryDirectory() as directory:
        print(f"export of dhg-small: {measure_seconds(export, 'dhg-small', Path(directory, 'model')):.1f} s")


def benchmark_training(*, quick: bool) -> None:
    """Time each model's forward and backward pass, with every layer trained, on 16 and on 64 examples."""
    records = corpora.load("rest14", "dev")
    for name in (*ANALYZERS, "hig2cn-base"):
        checkpoint = Checkpoint(name)
        model, processor = checkpoint.load_model().train(), checkpoint.load_processor()
        features = processor.build_features(records[:100], labels=True)
        padding = processor.padding | dict.fromkeys(processor.labels, IGNORE_INDEX)
        small, large = (
            min(measure_seconds(run_training_step, model, batch) for _ in range(1 if quick else 3))
            for batch in (collate_features(features[:16] * factor, padding) for factor in (1, 4))
        )
        print(f"{name}: {small:.2f} s, then {large:.2f} s, {large / small:.1f} times as long")


def run_training_step(model: torch.nn.Module, batch: dict[str, torch.Tensor]) -> None:
    """Compute the loss and its gradients."""
    with torch.autocast("cpu", enabled=choose_precision("auto") == "bf16"):
        loss = model(**batch).loss
    loss.backward()


QUICK_BENCHMARKS = [
    benchmark_throughput,
    benchmark_latency,
    benchmark_targets,
    benchmark_scaling,
    benchmark_serving,
]
CPU_BENCHMARKS = [
    *QUICK_BENCHMARKS,
    benchmark_startup,
    benchmark_memory,
    benchmark_growth,
    benchmark_training,
]


def main() -> None:
    """Run the selected benchmarks."""
    by_name = {each.__name__.removeprefix("benchmark_"): each for each in (*CPU_BENCHMARKS, benchmark_gpu)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=by_name, help="by default, all except gpu")
    parser.add_argument(
        "--quick", action="store_true", help="use small samples, and by default the first five"
    )
    arguments = parser.parse_args()
    defaults = QUICK_BENCHMARKS if arguments.quick else CPU_BENCHMARKS
    for benchmark in map(by_name.get, arguments.only) if arguments.only else defaults:
        print(
            f"\n## {benchmark.__name__.removeprefix('benchmark_')}, {torch.get_num_threads()} threads",
            flush=True,
        )
        with exit_on_user_error("speed.py"):
            benchmark(quick=arguments.quick)


if __name__ == "__main__":
    main()
