"""How long `absa-train finetune` takes on 200 sentences of a new domain, and what it gains.

The sentences are those of random reviews in a corpus's train split, as a CSV without opinion words. No
bundled model was trained on either corpus.

Usage: python benchmarks/fine_tuning.py [--model dhg-small] [--corpus dmaste/beauty] [--seed 0]
"""

import csv
import random
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Annotated, Literal

from typer import Option

from absa_models.checkpoints import BUNDLED_PARSER_PATH
from absa_models.cli import run_program
from absa_models.models import Parser, find_sentences
from absa_train import corpora
from absa_train.cli import main as run_absa_train

SENTENCE_COUNT = 200


def iter_labelled_sentences(corpus: str, seed: int) -> Iterator[list[list[str | int]]]:
    """Yield the CSV rows of each sentence, review by review."""
    parser, reviews = Parser.load(BUNDLED_PARSER_PATH), corpora.training_pool([corpus])
    for review in random.Random(seed).sample(reviews, len(reviews)):
        words = parser.split_words(review["text"])
        for sentence in find_sentences(review["text"], words):
            start, end = words[sentence[0]].start, words[sentence[-1]].end
            text = review["text"][start:end]
            yield [
                [text, aspect["term"], aspect["polarity"], aspect["start"] - start, aspect["end"] - start]
                for aspect in review["aspects"]
                if start <= aspect["start"] and aspect["end"] <= end
            ] or [[text, "", "", "", ""]]


def write_labels(path: Path, corpus: str, seed: int) -> None:
    """Write the file that a user would have labelled."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "aspect", "polarity", "start", "end"])
        for rows in islice(iter_labelled_sentences(corpus, seed), SENTENCE_COUNT):
            writer.writerows(rows)


def run_benchmark(
    model: str = "dhg-small",
    corpus: Literal["dmaste/beauty", "oats/hotels"] = "dmaste/beauty",
    seed: Annotated[int, Option(help="The seed that selects the reviews.")] = 0,
) -> None:
    """Time the whole command, then compare both models on the corpus's test split."""
    with TemporaryDirectory() as directory:
        labels_path, tuned = Path(directory, "labels.csv"), str(Path(directory, "tuned"))
        write_labels(labels_path, corpus, seed)
        start = perf_counter()
        subprocess.run(
            [sys.executable, "-m", "absa_train", "finetune", model, labels_path, tuned], check=True
        )
        print(f"\nFine-tuning {model} on {SENTENCE_COUNT} sentences took {perf_counter() - start:.0f} s.\n")
        run_absa_train(["compare", model, tuned, corpus, "--examples", "0"])


if __name__ == "__main__":
    run_program("fine_tuning.py", run_benchmark)
