"""The graphs behind an analysis, as JSON-ready data. Graphs refer to words by their index in ``words``."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict, cast

import numpy as np

from ..models.batching import Arrays, Feature
from ..models.configuration_base import POLARITIES
from ..results import Analysis, AnalysisRecord, SpanRecord


class Graph(TypedDict):
    """The character range of a sentence or window, and its words."""

    start: int
    end: int
    words: list[SpanRecord]


class SentimentEdge(TypedDict):
    """An edge between a word and a polarity node.

    A "dropped" edge is above the threshold or existed before, but exceeds the cap of its polarity.
    """

    word: int
    polarity: str
    probability: float
    status: Literal["added", "kept", "dropped"]


class DhgGraph(Graph):
    """DHG's graph of one sentence, or of one window of a long sentence.

    Attributes:
        syntax: [head, dependent] pairs. Each is both a "to" and a "from" edge.
        position: Pairs of words within the position window.
        iterations: The sentiment edges after each iteration, which are the input of the next.
    """

    syntax: list[list[int]]
    position: list[list[int]]
    iterations: list[list[SentimentEdge]]


class DhgExplanation(AnalysisRecord):
    """An analysis, the probability above which a sentiment edge is added, and the graphs."""

    model: Literal["dhg"]
    threshold: float
    graphs: list[DhgGraph]


class Attribute(TypedDict):
    """A word that the cloze test predicts for the target."""

    word: str
    probability: float


class Hig2cnGraph(Graph):
    """HIG2CN's graph of one occurrence of a target. The parts that an ablation lacks are empty.

    Attributes:
        target: The target's words.
        attributes: The cloze test's predictions.
        syntax: Undirected pairs of words, without self-loops.
        attention: Row i holds the attention weights from word i. An edge of the merged graph has the weight
            ``alpha * syntax + (1 - alpha) * attention``.
        attribute_receivers: The words to which every attribute has an edge of weight ``beta``.
        position_weights: One per word, the same in every layer.
        word_gates: For each layer, the mean of each word's gate.
        attribute_gates: For each layer, the mean of each attribute's gate.
    """

    target: list[int]
    attributes: list[Attribute]
    syntax: list[list[int]]
    attention: list[list[float]]
    attribute_receivers: list[int]
    position_weights: list[float]
    word_gates: list[list[float]]
    attribute_gates: list[list[float]]


class Hig2cnExplanation(AnalysisRecord):
    """An analysis, the two edge weights, and one graph per entry of ``aspects``."""

    model: Literal["hig2cn"]
    alpha: float
    beta: float
    graphs: list[Hig2cnGraph]


type Explanation = DhgExplanation | Hig2cnExplanation


def explain_dhg(
    analysis: Analysis, features: Sequence[Feature], rows: Sequence[Arrays], config: Any
) -> DhgExplanation:
    """Combine an analysis with the features and network outputs that produced it."""
    graphs: list[DhgGraph] = []
    for feature, row in zip(features, rows, strict=True):
        length = len(feature["words"])
        heads = feature["heads"] if config.edges == "syntax" else []
        graphs.append(
            {
                **_build_graph(analysis.text, feature),
                "syntax": [[head, index] for index, head in enumerate(heads) if head != index],
                "position": [
                    [i, j] for i in range(length) for j in range(i + 1, min(i + config.window + 1, length))
                ],
                "iterations": _list_sentiment_edges(row, length, config.link_threshold)
                if "links" in row
                else [],
            }
        )
    record = cast(AnalysisRecord, analysis.to_dict())
    return {**record, "model": "dhg", "threshold": config.link_threshold, "graphs": graphs}


def explain_hig2cn(
    analysis: Analysis, features: Sequence[Feature], rows: Sequence[Arrays], config: Any
) -> Hig2cnExplanation:
    """Combine an analysis with the features and network outputs that produced it."""
    graphs = [_build_hig2cn_graph(analysis.text, *pair) for pair in zip(features, rows, strict=True)]
    record = cast(AnalysisRecord, analysis.to_dict())
    return {**record, "model": "hig2cn", "alpha": config.alpha, "beta": config.beta, "graphs": graphs}


def _build_graph(text: str, feature: Feature) -> Graph:
    words = [
        SpanRecord(term=text[word.start : word.end], start=word.start, end=word.end)
        for word in feature["words"]
    ]
    return {"start": words[0]["start"], "end": words[-1]["end"], "words": words}


def _list_sentiment_edges(row: Arrays, length: int, threshold: float) -> list[list[SentimentEdge]]:
    iterations, previous = [], np.zeros((length, len(POLARITIES)), dtype=bool)
    for links, probabilities in zip(
        row["links"][:, :length], row["link_probabilities"][:, :length], strict=True
    ):
        statuses = np.where(links, np.where(previous, "kept", "added"), "dropped")
        iterations.append(
            [
                SentimentEdge(
                    word=word,
                    polarity=POLARITIES[node],
                    probability=probabilities[word, node].item(),
                    status=statuses[word, node].item(),
                )
                for word, node in np.argwhere(links | previous | (probabilities > threshold)).tolist()
            ]
        )
        previous = links
    return iterations


def _build_hig2cn_graph(text: str, feature: Feature, row: Arrays) -> Hig2cnGraph:
    words, attributes = slice(len(feature["words"])), slice(len(feature["attributes"]))

    def get_output(name: str, *index: slice) -> np.ndarray:
        return row[name][index] if name in row else np.zeros([0] * len(index))

    return {
        **_build_graph(text, feature),
        "target": np.flatnonzero(feature["target_mask"]).tolist(),
        "attributes": [{"word": word, "probability": value} for word, value in feature["attributes"]],
        "syntax": np.argwhere(np.triu(get_output("syntax", words, words), 1)).tolist(),
        "attention": get_output("attention", words, words).tolist(),
        "attribute_receivers": np.flatnonzero(
            get_output("attribute_edges", words, attributes).any(1)
        ).tolist(),
        "position_weights": get_output("position_weights", words).tolist(),
        "word_gates": get_output("word_gates", slice(None), words).tolist(),
        "attribute_gates": get_output("attribute_gates", slice(None), attributes).tolist(),
    }
