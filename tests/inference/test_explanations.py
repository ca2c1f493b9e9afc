"""`explain` gives plain data that agrees with the analysis and with the network."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_models import AspectAnalyzer, TargetClassifier
from absa_models.inference.explanations import (
    DhgExplanation,
    DhgGraph,
    Hig2cnExplanation,
    Hig2cnGraph,
    explain_dhg,
)
from absa_models.models.configuration_base import POLARITIES
from absa_models.models.configuration_hig2cn import VARIANTS
from absa_models.results import Analysis, AnalysisRecord, MentionRecord

TEXT = "Awful battery life! The soup was great, but the battery life of the screen is awful."


def assert_consistent_explanation(explanation, analysis):
    assert json.loads(json.dumps(explanation, allow_nan=False)) == explanation
    assert {key: explanation[key] for key in AnalysisRecord.__required_keys__} == analysis.to_dict()
    is_dhg = explanation["model"] == "dhg"
    assert explanation.keys() == (DhgExplanation if is_dhg else Hig2cnExplanation).__required_keys__
    assert all(mention.keys() == MentionRecord.__required_keys__ for mention in explanation["aspects"])
    for graph in explanation["graphs"]:
        assert graph.keys() == (DhgGraph if is_dhg else Hig2cnGraph).__required_keys__
        words = graph["words"]
        assert (graph["start"], graph["end"]) == (words[0]["start"], words[-1]["end"])
        assert all(analysis.text[word["start"] : word["end"]] == word["term"] for word in words)
        assert all(0 <= index < len(words) for edge in graph["syntax"] for index in edge)


@pytest.fixture(scope="module")
def analyzer(build_model):
    return AspectAnalyzer(*build_model("dhg"))


@pytest.fixture(scope="module")
def classifier(build_model):
    return TargetClassifier(*build_model("hig2cn", syntax_weight=0.3, attribute_weight=0.8))


@settings(max_examples=25)
@given(st.text(max_size=60))
def test_explain_matches_analysis_for_any_text(analyzer, classifier, text):
    assert_consistent_explanation(analyzer.explain(text), analyzer(text))
    text = f"{text} soup {text}"
    assert_consistent_explanation(classifier.explain(text, "soup"), classifier(text, ["soup"]))


@pytest.mark.parametrize(
    "config",
    [{}, {"iterations": 0}, {"opinions": False, "window": 1}, {"edges": "pmi", "pmi_pairs": 1}],
    ids=str,
)
def test_explain_dhg_returns_network_edges(build_model, config):
    model, processor = build_model("dhg", **config)
    analyzer, inputs = AspectAnalyzer(model, processor), processor(TEXT)
    explanation, output = analyzer.explain(TEXT), model(**inputs)
    assert_consistent_explanation(explanation, analyzer(TEXT))
    assert (explanation["model"], explanation["threshold"], len(explanation["graphs"])) == ("dhg", 0.4, 2)
    edges = model.build_word_edges(inputs["input_ids"], inputs["word_pieces"], inputs["heads"])
    for row, graph in enumerate(explanation["graphs"]):
        assert sorted(graph["syntax"]) == edges[row, :, 1].nonzero().tolist()
        assert graph["position"] == edges[row, :, 2].triu().nonzero().tolist()
        assert len(graph["iterations"]) == model.config.iterations
        for iteration, links in enumerate(graph["iterations"]):
            alive = [[e["word"], POLARITIES.index(e["polarity"])] for e in links if e["status"] != "dropped"]
            assert alive == output.links[row, iteration].nonzero().tolist()


def test_explain_dhg_reports_edge_status(analyzer):
    probabilities, links = np.zeros((2, 5, 3)), np.zeros((2, 5, 3), dtype=bool)
    probabilities[:, :4, 1] = [[0.9, 0.8, 0.5, 0.1], [0.3, 0.2, 0.9, 0.1]]
    links[0, [0, 1], 1] = links[1, [0, 2], 1] = True
    text = "awful soup and staff"
    features, rows = (
        analyzer.processor.build_features([{"text": text}]),
        [{"links": links, "link_probabilities": probabilities}],
    )
    (graph,) = explain_dhg(Analysis(text, []), features, rows, analyzer.model.config)["graphs"]
    assert [[(e["word"], e["probability"], e["status"]) for e in each] for each in graph["iterations"]] == [
        [(0, 0.9, "added"), (1, 0.8, "added"), (2, 0.5, "dropped")],
        [(0, 0.3, "kept"), (1, 0.2, "dropped"), (2, 0.9, "added")],
    ]
    assert {edge["polarity"] for each in graph["iterations"] for edge in each} == {"negative"}


def test_explain_dhg_covers_every_aspect_of_long_sentence(analyzer):
    explanation = analyzer.explain("the soup was great and " * 50)
    assert len(explanation["graphs"]) > 1
    assert explanation["aspects"]
    for aspect in explanation["aspects"]:
        assert any(g["start"] <= aspect["start"] and aspect["end"] <= g["end"] for g in explanation["graphs"])


def test_explain_hig2cn_returns_graph_per_occurrence(classifier):
    explanation = classifier.explain(TEXT, "battery life", domain="screen")
    assert_consistent_explanation(explanation, classifier(TEXT, ["battery life"], domain="screen"))
    assert (explanation["model"], explanation["alpha"], explanation["beta"]) == ("hig2cn", 0.3, 0.8)
    assert [graph["target"] for graph in explanation["graphs"]] == [[1, 2], [7, 8]]
    for aspect, graph in zip(explanation["aspects"], explanation["graphs"], strict=True):
        length, target = len(graph["words"]), set(graph["target"])
        cloze = classifier.cloze(TEXT, (aspect["start"], aspect["end"]), domain="screen", k=3)
        assert [each["word"] for each in graph["attributes"]] == aspect["attributes"]
        assert {each["word"]: each["probability"] for each in graph["attributes"]} == pytest.approx(
            dict(cloze)
        )
        near = {word for edge in graph["syntax"] if target & set(edge) for word in edge}
        assert graph["attribute_receivers"] == sorted(near)
        assert [*map(sum, graph["attention"])] == pytest.approx([1] * length)
        assert graph["position_weights"] == pytest.approx(
            [1 - min(abs(word - each) for each in target) / (length + 1) for word in range(length)]
        )
        assert (np.shape(graph["word_gates"]), np.shape(graph["attribute_gates"])) == ((3, length), (3, 3))


@pytest.mark.parametrize("variant", VARIANTS)
def test_explain_hig2cn_leaves_ablated_parts_empty(build_model, variant):
    classifier = TargetClassifier(*build_model("hig2cn", variant=variant))
    explanation = classifier.explain(TEXT, "soup")
    assert_consistent_explanation(explanation, classifier(TEXT, ["soup"]))
    gating = {"position_weights", "word_gates", "attribute_gates"}
    missing = {
        "no_attribute": {"attribute_receivers"},
        "no_hig2cn": gating,
        "bert_spc": gating | {"syntax", "attention", "attribute_receivers"},
    }
    assert {key for key, part in explanation["graphs"][0].items() if part == []} == missing.get(
        variant, set()
    )
