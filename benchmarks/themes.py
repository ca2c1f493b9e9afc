"""How well themes that are given by name alone match human-labelled categories.

Usage: python benchmarks/themes.py [--split dev] [--nli PAIRS] [--model NAME]

The metric is F1 over each review's set of (theme, polarity) pairs. The matching constants were tuned on
`--split dev` only, whose corpora, domains and categories differ from those of the test split.
"""

import argparse
import gzip
import json
import random
import re
from collections.abc import Iterator, Sequence
from statistics import fmean
from time import process_time
from typing import NamedTuple
from xml.etree import ElementTree

from absa_models import AspectAnalyzer
from absa_models.reviews.report import assign_themes
from absa_train.corpora import formats
from absa_train.corpora.download import get_benchmark_file
from absa_train.corpora.records import assign_split

NLI_MODEL = "facebook/bart-large-mnli"
NLI_HYPOTHESES = {"positive": "The reviewer praises the {}.", "negative": "The reviewer criticises the {}."}
POLARITIES = {"pos": "positive", "neg": "negative", "neu": "neutral"}

# Each corpus's labels and the names that a user would give them. The first match counts. A theme is a label's
# entity, except that prices and cleanliness are themes of their own.
TEST_THEMES = {
    "oats/hotels/Hotels_corr.xml.gz": {
        ".*#prices": "Prices",
        ".*#cleanliness": "Cleanliness",
        "hotel#.*": "Hotel overall",
        "location#.*": "Location",
        "service#.*": "Service",
        "rooms#.*": "Rooms",
        "room_amenities#.*": "Room amenities",
        "food_drinks#.*": "Food and drinks",
        "facilities#.*": "Facilities",
    },
    "oats/amazon_ff/Amazon_FF.xml.gz": {
        ".*#prices": "Prices",
        "food#.*": "Food overall",
        "shipment#.*": "Shipment",
        "amazon#.*": "Availability",
    },
    "oats/coursera/Coursera.xml.gz": {
        "course#.*": "Course overall",
        "faculty#.*": "Faculty",
        "assignments#.*": "Assignments",
        "material#.*": "Material",
        "presentation#.*": "Presentation",
        "grades#.*": "Grades",
    },
}
DEV_THEMES = {
    "memd/Restaurant/Dev.json.gz": {
        ".*#prices": "Prices",
        "restaurant#.*": "Restaurant overall",
        "food#.*": "Food",
        "drinks#.*": "Drinks",
        "service#.*": "Service",
        "ambience#.*": "Ambience",
        "location#.*": "Location",
    },
    "memd/Laptop/Dev.json.gz": {
        ".*#price": "Price",
        "laptop#.*": "Laptop overall",
        "(battery|power_supply)#.*": "Battery",
        "display#.*": "Display",
        "(keyboard|mouse)#.*": "Keyboard and mouse",
        "ports#.*": "Ports",
        "(os|software)#.*": "Software",
        "(support|warranty)#.*": "Support",
        "shipping#.*": "Shipping",
        "multimedia_devices#.*": "Speakers and camera",
        "(cpu|memory|hard_disc)#.*": "Processor and memory",
    },
    "memd/Clothing/Dev.json.gz": {
        ".*#prices": "Prices",
        ".*#size": "Size",
        ".*#looking": "Looks",
        ".*#quality": "Quality",
        "service#.*": "Service",
        ".*#general": "Clothing overall",
    },
}

Labels = set[tuple[str, str]]


class LabelledReview(NamedTuple):
    """A text and its (theme, polarity) pairs."""

    text: str
    labels: Labels


def read_labels(file_name: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Yield each text with its (category, polarity) pairs: OATS's test reviews, or MEMD's sentences."""
    path = get_benchmark_file(file_name)
    with gzip.open(path) as file:
        if file_name.startswith("memd"):
            for row in json.load(file):
                yield row["raw_words"], [(each["category"], each["sentiment"]) for each in row["quadruples"]]
            return
        reviews = [
            each for each in ElementTree.parse(file).iter("Review") if each.find(".//Opinion") is not None
        ]
    for review, sentences in zip(reviews, formats.read_oats(path), strict=True):
        texts = [sentence["text"] for sentence in sentences]
        if assign_split(" ".join(texts), dev=0.1, test=0.1) == "test":  # as in absa_train.corpora
            yield (
                "\n".join(texts),
                [(each.get("category"), each.get("polarity")) for each in review.iter("Opinion")],
            )


def load_reviews(file_name: str, themes: dict[str, str]) -> list[LabelledReview]:
    """Read a corpus, and rename its categories to themes."""
    reviews = []
    for text, pairs in read_labels(file_name):
        labels = set()
        for category, polarity in pairs:
            theme = next(
                (name for pattern, name in themes.items() if re.fullmatch(pattern, category.lower())), None
            )
            if theme and polarity[:3].lower() in POLARITIES:
                labels.add((theme, POLARITIES[polarity[:3].lower()]))
        reviews.append(LabelledReview(text, labels))
    return reviews


def collect_labels(record: dict) -> Labels:
    """Return the (theme, polarity) pairs of a record from `assign_themes`."""
    return {
        (each["theme"], each["polarity"]) for each in record["aspects"] + record["implicit"] if each["theme"]
    }


def compute_scores(
    reviews: Sequence[LabelledReview], predictions: Sequence[Labels]
) -> tuple[float, float, float]:
    """Return micro-averaged precision, recall and F1, in percent."""
    correct = 100 * sum(len(review.labels & each) for review, each in zip(reviews, predictions, strict=True))
    predicted, expected = sum(map(len, predictions)), sum(len(review.labels) for review in reviews)
    return correct / max(predicted, 1), correct / expected, 2 * correct / (predicted + expected)


def compare_with_nli(samples: Sequence[tuple[LabelledReview, list[str], Labels]], max_pairs: int) -> None:
    """Score a zero-shot NLI model, and this package, on as many random reviews as ``max_pairs`` allows."""
    from transformers import pipeline

    classifier = pipeline("zero-shot-classification", NLI_MODEL, device="cpu")
    reviews, predictions, probabilities, start = [], [], [], process_time()
    for review, names, prediction in random.Random(0).sample(samples, len(samples)):
        hypotheses = {
            template.format(name.lower()): (name, polarity)
            for name in names
            for polarity, template in NLI_HYPOTHESES.items()
        }
        if sum(map(len, probabilities)) + len(hypotheses) > max_pairs:
            break
        result = classifier(review.text, list(hypotheses), hypothesis_template="{}", multi_label=True)
        probabilities.append(
            {
                hypotheses[label]: score
                for label, score in zip(result["labels"], result["scores"], strict=True)
            }
        )
        reviews.append(review)
        predictions.append(prediction)
    print(f"\n{len(reviews)} reviews, {sum(map(len, probabilities))} pairs for {NLI_MODEL}")
    print(f"This package: F1 {compute_scores(reviews, predictions)[2]:.1f}")
    for threshold in (0.5, 0.7, 0.9):
        accepted = [{label for label, score in each.items() if score > threshold} for each in probabilities]
        print(f"NLI at a threshold of {threshold}: F1 {compute_scores(reviews, accepted)[2]:.1f}")
    print(f"NLI: {(process_time() - start) / len(reviews):.1f} s of CPU per review")


def main() -> None:
    """Print a row of scores for each corpus."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--model", default="dhg-small")
    parser.add_argument(
        "--nli", type=int, metavar="PAIRS", help=f"compare with {NLI_MODEL} on this many pairs"
    )
    arguments = parser.parse_args()
    analyzer = AspectAnalyzer.from_pretrained(arguments.model)

    print("| Corpus | Reviews | Themes | Precision | Recall | F1 | CPU ms per review |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    samples, f1_scores = [], []
    for file_name, themes in (TEST_THEMES if arguments.split == "test" else DEV_THEMES).items():
        reviews, names, start = load_reviews(file_name, themes), list(themes.values()), process_time()
        records = [{"row": 0, **each.to_dict()} for each in analyzer.pipe(review.text for review in reviews)]
        predictions = list(map(collect_labels, assign_themes(records, names)))
        milliseconds = 1000 * (process_time() - start) / len(reviews)
        scores = compute_scores(reviews, predictions)
        cells = [
            "/".join(file_name.split("/")[:2]),
            len(reviews),
            len(names),
            *(f"{each:.1f}" for each in scores),
        ]
        print(f"| {' | '.join(map(str, cells))} | {milliseconds:.0f} |", flush=True)
        samples += [
            (review, names, prediction) for review, prediction in zip(reviews, predictions, strict=True)
        ]
        f1_scores.append(scores[2])
    print(f"\nMean F1: {fmean(f1_scores):.1f}", flush=True)
    if arguments.nli:
        compare_with_nli(samples, arguments.nli)


if __name__ == "__main__":
    main()
