"""An English model returns no mentions for text in another language, in every interface."""

import warnings
from copy import copy

import pandas as pd
import pytest
import spacy
from transformers import pipeline

import absa_models.spacy_component  # noqa: F401
from absa_models import AspectAnalyzer, TargetClassifier
from absa_models.inference import UnsupportedLanguageWarning

ENGLISH = "The soup was great but the battery life is awful."
GERMAN = "Die App stürzt ständig ab und der Akku ist nach einer Stunde leer."
ignore_warning = pytest.mark.filterwarnings("ignore:A text in language")


@pytest.fixture
def analyzer(analyzer):
    """A new analyzer, which has not warned yet."""
    return AspectAnalyzer(analyzer.model, copy(analyzer.processor))


def test_pipe_skips_foreign_texts_and_warns_once(analyzer):
    with warnings.catch_warnings(record=True, action="always") as caught:
        analyses = [*analyzer.pipe([GERMAN, ENGLISH, GERMAN, "soup"]), analyzer(GERMAN)]
    assert [(warning.category, warning.filename) for warning in caught] == [
        (UnsupportedLanguageWarning, __file__)
    ]
    assert "Akku" not in str(caught[0].message)
    assert [analysis.language for analysis in analyses] == ["de", "en", "de", None, "de"]
    assert [analyzer.supports_language(each.language) for each in analyses] == [
        False,
        True,
        False,
        True,
        False,
    ]
    assert [(each.text, each.mentions) for each in analyses[::2]] == [(GERMAN, [])] * 3
    # The same batch without the foreign texts: float32 rounding depends on the shape of a batch.
    assert analyses[1].mentions == next(analyzer.pipe([ENGLISH, "soup"])).mentions != []


def test_language_none_disables_guard(analyzer):
    fingerprint, analyzer.language = analyzer.fingerprint, None
    analysis = analyzer(GERMAN)
    assert (analysis.language, bool(analysis.mentions)) == ("de", True)
    assert analyzer.fingerprint != fingerprint


@ignore_warning
def test_explain_and_classifier_skip_foreign_text(analyzer, classifier):
    classifier = TargetClassifier(classifier.model, classifier.processor)
    for explanation in (analyzer.explain(GERMAN), classifier.explain(GERMAN, "Akku")):
        assert (explanation["language"], explanation["aspects"], explanation["graphs"]) == ("de", [], [])
    assert analyzer.analyze_frame(pd.DataFrame({"text": [GERMAN]})).empty


@ignore_warning
def test_integrations_skip_foreign_text(analyzer, dhg_directory):
    nlp = spacy.blank("en")
    nlp.add_pipe("absa", config={"model": str(dhg_directory), "fast": False})
    inputs = analyzer.processor([GERMAN, ENGLISH])
    for german, english in [
        [doc._.absa.to_dict() for doc in nlp.pipe([GERMAN, ENGLISH])],
        pipeline("aspect-sentiment", model=analyzer.model, processor=analyzer.processor)([GERMAN, ENGLISH]),
        analyzer.processor.postprocess(inputs, analyzer.model(**inputs)),
    ]:
        assert german == {"text": GERMAN, "aspects": [], "implicit": [], "language": "de"}
        assert (english["language"], bool(english["aspects"])) == ("en", True)
