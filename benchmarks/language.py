"""Measure language identification: false positives on English reviews, recall, and CPU time.

Usage: python benchmarks/language.py ENGLISH_DIRECTORY MABSA_DIRECTORY SEMEVAL_DIRECTORY

The directories hold English reviews (``*.jsonl.gz``, with the key ``text``), M-ABSA
(``DOMAIN/LANGUAGE/test.txt.gz``) and SemEval-16 (``restaurants_test_LANGUAGE.xml``). The thresholds were
chosen on M-ABSA's dev split and on the reviews with an even CRC-32, so neither is measured here.
"""

import argparse
import gzip
import json
import random
import string
import time
import zlib
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from absa_models.models.language import ENGLISH, identify_language

SAMPLE_SIZE = 20_000
TYPO_PROBABILITY = 0.12
LANGUAGE_CODES = {"dutch": "nl", "french": "fr", "russian": "ru", "spanish": "es", "turkish": "tr"}


def read_lines(path: Path) -> list[str]:
    """Return the lines of a gzip-compressed text file."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return list(file)


def add_typos(text: str, rng: random.Random) -> str:
    """Delete, double or replace each letter with probability `TYPO_PROBABILITY`."""
    return "".join(
        rng.choice(["", character * 2, rng.choice(string.ascii_lowercase)])
        if character.isalpha() and rng.random() < TYPO_PROBABILITY
        else character
        for character in text
    )


def build_english_samples(directory: Path) -> dict[str, list[str]]:
    """Return random reviews, and harder samples derived from them."""
    rng = random.Random(0)
    lines = (line for path in sorted(directory.glob("*.jsonl.gz")) for line in read_lines(path))
    texts = [text for line in lines if zlib.crc32((text := json.loads(line)["text"]).encode()) % 2]
    sample, short = (
        rng.sample(texts, min(SAMPLE_SIZE, len(texts))),
        [text for text in texts if len(text) < 80],
    )
    return {
        "reviews": sample,
        "under 80 characters": short,
        "the same, misspelt": [add_typos(text, rng) for text in short],
        "first word": [" ".join(text.split()[:1]) for text in sample],
        "first 2 to 4 words": [" ".join(text.split()[: rng.randint(2, 4)]) for text in sample],
    }


def read_foreign_samples(mabsa: Path, semeval: Path) -> dict[tuple[str, str], list[str]]:
    """Return the test sentences by corpus and language code."""
    samples = defaultdict(list)
    for path in sorted(mabsa.glob("*/*/test.txt.gz")):
        samples["M-ABSA", path.parent.name] += [line.partition("####")[0] for line in read_lines(path)]
    for name, code in LANGUAGE_CODES.items():
        tree = ElementTree.parse(semeval / f"restaurants_test_{name}.xml")
        samples["SemEval-16", code] = [element.text for element in tree.iter("text") if element.text]
    return samples


def main() -> None:
    """Print one line for each sample."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("english", "mabsa", "semeval"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    identify_language("Das lädt den Klassifikator")
    samples = {(name, ENGLISH): texts for name, texts in build_english_samples(arguments.english).items()}
    for (name, code), texts in (samples | read_foreign_samples(arguments.mabsa, arguments.semeval)).items():
        start = time.process_time()
        languages = [identify_language(text) for text in texts]
        microseconds = 1e6 * (time.process_time() - start) / len(texts)
        foreign_rate = sum(language not in (ENGLISH, None) for language in languages) / len(texts)
        print(
            f"{name:20} {code} {len(texts):6} texts  not English {foreign_rate:7.2%}  "
            f"exact code {languages.count(code) / len(texts):6.1%}  {microseconds:4.0f} µs a text"
        )


if __name__ == "__main__":
    main()
