"""A drawing's data against its explanation. The browser tests open drawings in Chromium."""

import json
import re

import pytest

from absa_models import Analysis, Aspect, AspectAnalyzer, TargetClassifier, draw
from absa_models.models.configuration_hig2cn import VARIANTS
from absa_models.results import Opinion
from absa_models.utils import extras
from absa_models.visualization import LIBRARY_PLACEHOLDER
from absa_models.visualization.graphs import POLARITY_SIGNS

TEXT = "The food was great, but the service was awful. Fine food!"


def read_graphs(explanation):
    return json.loads(
        re.search(r'type="application/json">(.*?)</script>', draw(explanation).html_without_library)[1]
    )


def list_edges(drawn, edge_type):
    return [[edge["from"], edge["to"]] for edge in drawn["edges"] if edge["type"] == edge_type]


@pytest.fixture(scope="module")
def analyzer(build_model):
    return AspectAnalyzer(*build_model("dhg", link_threshold=0.2))


def test_draw_dhg_includes_every_word_edge_and_aspect(analyzer):
    explanation = analyzer.explain(TEXT)
    marked = []
    assert all(explanation["graphs"][0]["iterations"])
    for drawn, graph in zip(read_graphs(explanation), explanation["graphs"], strict=True):
        assert [node["id"] for node in drawn["nodes"]] == [*range(len(graph["words"])), *POLARITY_SIGNS]
        assert (
            list_edges(drawn, "to") == graph["syntax"] == [pair[::-1] for pair in list_edges(drawn, "from")]
        )
        assert list_edges(drawn, "position") == graph["position"]
        assert [(e["step"], e["from"], e["to"], e["status"]) for e in drawn["edges"] if "step" in e] == [
            (step, link["word"], link["polarity"], link["status"])
            for step, links in enumerate(graph["iterations"], 1)
            for link in links
        ]
        for node, word in zip(drawn["nodes"], graph["words"], strict=False):
            assert node["label"].endswith(word["term"])
            if node["label"] != word["term"]:
                marked.append((word["start"], node["role"], node["label"][0]))
    assert marked
    assert marked == [(a["start"], "aspect", POLARITY_SIGNS[a["polarity"]]) for a in explanation["aspects"]]


def test_draw_dhg_marks_implicit_mentions_requests_and_opinion_pairs(analyzer):
    text = "Room spotless but tiny , hours late , please add wifi"

    def locate(term):
        return term, text.index(term), text.index(term) + len(term)

    opinions = [Opinion(*locate("spotless"), "positive"), Opinion(*locate("tiny"), "negative")]
    room = Aspect(*locate("Room"), "positive", 0.6, {}, opinions, category="room")
    wifi = Aspect(*locate("wifi"), "negative", 0.9, {}, [Opinion(*locate("please add"))], is_request=True)
    late = Aspect(*locate("hours late"), "negative", 0.8, {}, is_implicit=True)
    (drawn,) = read_graphs(analyzer.explain(text) | Analysis(text, [room, wifi], [late]).to_dict())
    nodes = [(node["label"], node["role"], node["style"]) for node in drawn["nodes"][:-3] if "style" in node]
    assert nodes == [
        ("+ Room", "aspect", "positive"),
        ("spotless", "opinion", "positive"),
        ("tiny", "opinion", "negative"),
        ("− hours", "implicit", "negative"),
        ("late", "implicit", "negative"),
        ("please", "opinion", "request"),
        ("add", "opinion", "request"),
        ("? wifi", "aspect", "request"),
    ]
    assert list_edges(drawn, "opinion") == [[1, 0], [3, 0], [9, 10]]
    assert [mention["text"] for mention in drawn["mentions"]] == [
        "+ Room: positive, 60% · room",
        "− hours late: negative, 80%",
        "? wifi: request, 90%",
    ]


@pytest.mark.parametrize("variant", VARIANTS)
def test_draw_hig2cn_omits_parts_that_variant_lacks(build_model, variant):
    explanation = TargetClassifier(*build_model("hig2cn", variant=variant)).explain(TEXT, "food")
    for drawn, graph in zip(read_graphs(explanation), explanation["graphs"], strict=True):
        assert [node["id"] for node in drawn["nodes"] if node["role"] == "aspect"] == graph["target"]
        assert list_edges(drawn, "syntax") == ([] if variant == "no_syntax" else graph["syntax"])
        assert bool(list_edges(drawn, "attention")) == (variant not in ("no_semantics", "bert_spc"))
        assert bool(list_edges(drawn, "attribute")) == (variant not in ("no_attribute", "bert_spc"))
        for edge in (edge for edge in drawn["edges"] if edge["type"] == "attention"):
            assert edge["weight"] == round(graph["attention"][edge["to"]][edge["from"]], 4)


def test_draw_dhg_without_iterations_omits_sentiment_nodes(build_model):
    (drawn,) = read_graphs(AspectAnalyzer(*build_model("dhg", iterations=0)).explain("Fine food"))
    assert ([node["id"] for node in drawn["nodes"]], drawn["step_count"]) == ([0, 1], 0)


def test_save_writes_one_self_contained_file(analyzer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drawing = draw(analyzer.explain(f"Crème {LIBRARY_PLACEHOLDER} 👍 \ud83d <!--<script>"))
    drawing.save("graph.html")
    assert [path.name for path in tmp_path.iterdir()] == ["graph.html"]
    page = (tmp_path / "graph.html").read_text(encoding="utf-8")
    assert page == drawing.html
    assert page.count("@version 9") == 1
    assert "<!--<script>" not in page


def test_draw_rejects_invalid_input_and_names_missing_extra(analyzer, monkeypatch):
    with pytest.raises(TypeError, match="result of explain"):
        draw(analyzer(TEXT))
    with pytest.raises(ValueError, match="no words"):
        draw(analyzer.explain(" "))
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(ImportError, match="pyvis, from the 'viz' extra"):
        draw(analyzer.explain(TEXT))
