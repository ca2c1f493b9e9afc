"""The spaCy component."""

import pytest
import spacy
from spacy.tokens import Doc, DocBin

import absa_models.spacy_component  # noqa: F401
from absa_models import Analysis, Aspect

from .support.hub_environment import LABELED_SPANS, TEXT, TINY


def add_component(model_type, nlp=None, **config):
    nlp = nlp or spacy.blank("en")
    nlp.add_pipe("absa", config={"model": str(TINY / model_type), "fast": False} | config)
    return nlp


def get_spans(doc):
    return [(span.text, span.start_char, span.end_char, span.label_) for span in doc.spans["aspects"]]


@pytest.fixture(scope="module")
def nlp():
    return add_component("dhg")


def test_component_sets_spans_and_analysis(nlp):
    doc = nlp(TEXT)
    assert get_spans(doc) == LABELED_SPANS
    assert doc._.absa == nlp.get_pipe("absa").analyzer(TEXT)
    assert doc._.aspects == doc._.absa.aspects


def test_pipe_preserves_document_order(nlp):
    rows = [(text, index) for index, text in enumerate([TEXT, "", "We went on Sunday."] * 100)]
    results = [(index, len(doc._.aspects)) for doc, index in nlp.pipe(rows, as_tuples=True)]
    assert results == list(enumerate([2, 0, 0] * 100))


def test_documents_and_pipeline_round_trip(nlp, tmp_path):
    doc = nlp(TEXT)
    (again,) = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes()).get_docs(nlp.vocab)
    assert (get_spans(again), again._.aspects) == (LABELED_SPANS, doc._.aspects)
    nlp.to_disk(tmp_path)
    assert get_spans(spacy.load(tmp_path)(TEXT)) == LABELED_SPANS


def test_span_expands_to_token_boundaries(nlp):
    doc = nlp(Doc(nlp.vocab, words=TEXT.split()))
    assert [span.text for span in doc.spans["aspects"]] == ["service", "food!"]
    assert [aspect.term for aspect in doc._.aspects] == ["service", "food"]


@pytest.mark.parametrize(("ruler", "targets"), [("entity_ruler", "ents"), ("span_ruler", "ruler")])
def test_component_classifies_spans_of_earlier_component(ruler, targets):
    nlp = spacy.blank("en")
    nlp.add_pipe(ruler).add_patterns([{"label": "PART", "pattern": word} for word in ("service", "food")])
    add_component("hig2cn", nlp, targets=targets)
    assert [get_spans(doc) for doc in nlp.pipe([TEXT, "Hello."])] == [LABELED_SPANS, []]


def test_component_rejects_missing_span_group():
    with pytest.raises(ValueError, match=r"no spans\['parts'\]"):
        add_component("hig2cn", targets="parts")(TEXT)


def test_component_stores_implicit_mentions(nlp, monkeypatch):
    mention = Aspect(
        "dreadful", 18, 26, "negative", 0.9, {}, category="food", is_implicit=True, is_request=True
    )
    analysis = Analysis(TEXT, [], [mention], "en")
    monkeypatch.setattr(nlp.get_pipe("absa").analyzer, "pipe", lambda texts: (analysis for _ in texts))
    doc = Doc(nlp.vocab).from_bytes(nlp(TEXT).to_bytes())
    assert [(span.text, span.label_) for span in doc.spans["implicit"]] == [("dreadful", "negative")]
    assert doc._.absa == analysis


@pytest.mark.slow
def test_pipe_runs_in_several_processes(nlp):
    docs = nlp.pipe([TEXT, "", TEXT], n_process=2, batch_size=1)
    assert [(get_spans(doc), doc._.absa.language) for doc in docs] == [
        (LABELED_SPANS, "en"),
        ([], None),
        (LABELED_SPANS, "en"),
    ]
