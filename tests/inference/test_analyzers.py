"""The public classes on tiny models: arbitrary text, complexity, and errors."""

import json
import os
import re
import socket
import subprocess
import sys
from itertools import count, pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from absa_models import Analysis, AspectAnalyzer, ClozeTest, TargetClassifier
from absa_models.errors import InputError, InputTypeError
from absa_models.inference.validation import MAX_CHARACTERS
from absa_models.models.processing_hig2cn import build_target_record

FRAGMENTS = [
    *[
        "soup",
        "Great",
        "battery life",
        "can't",
        "10/10",
        "[MASK]",
        "[SEP]",
        "İ",
        "ß",
        "ﬁ",
        "한",
        "很好",
        "👩‍💻",
    ],
    *' ,.!("\n\r\t\x00\x1b\x85\xa0\xad\u0301\u200b\u200d\u2028\u202e\ud83d\ufe0f\ufeff\ufffd',
]
SYMBOLS = st.sampled_from(FRAGMENTS) | st.characters(exclude_categories=[])
RUNS = st.builds(lambda symbol, times: symbol * times, SYMBOLS, st.integers(60, 200))
TEXTS = st.lists(st.one_of(SYMBOLS, SYMBOLS, SYMBOLS, RUNS), max_size=12).map("".join)


@pytest.fixture(scope="module", params=["analyzer", "classifier", "cloze", "explain dhg", "explain hig2cn"])
def predict(request, analyzer, classifier):
    """Each public function of one text that mentions soup."""
    return {
        "analyzer": analyzer,
        "classifier": lambda text: classifier(text, ["soup"]),
        "cloze": lambda text: classifier.cloze(text, "soup"),
        "explain dhg": analyzer.explain,
        "explain hig2cn": lambda text: classifier.explain(text, "soup"),
    }[request.param]


def assert_valid_analysis(analysis, text):
    assert analysis.text == text
    for aspect in analysis.mentions:
        for span in (aspect, *aspect.opinions):
            assert 0 <= span.start < span.end <= len(text)
            assert text[span.start : span.end] == span.term
        assert list(aspect.scores) == ["positive", "negative", "neutral"]
        assert sum(aspect.scores.values()) == pytest.approx(1)
        assert aspect.confidence == aspect.scores[aspect.polarity] == max(aspect.scores.values())


def summarize(analysis):
    return [(aspect.start, aspect.end, aspect.polarity, aspect.attributes) for aspect in analysis.aspects]


@given(TEXTS)
@example("a" * 5000)
@example("soup" + "\u0301\u0323" * 2500)
@example("很好" * 1000)
@example("!?(" * 300)
def test_analyzer_returns_valid_spans_for_any_text(analyzer, text):
    analysis = analyzer(text)
    assert_valid_analysis(analysis, text)
    assert all(first.end <= second.start for first, second in pairwise(analysis.mentions))
    assert all(aspect.term == aspect.term.strip() for aspect in analysis.aspects)


@given(TEXTS, TEXTS, st.none() | TEXTS.map(lambda text: text[:50]))
@example("a" * 5000, "很好" * 1000, "很" * 50)
@example("\u0301\u0323" * 2500, "\ufffd " * 200, None)
def test_classifier_finds_target_in_any_text(classifier, monkeypatch, before, after, domain):
    monkeypatch.setattr(classifier, "language", None)  # random characters may be taken for another language
    text, start = f"{before} Menu {after}", len(before) + 1
    analysis = classifier(text, ["menu"], domain=domain)
    assert_valid_analysis(analysis, text)
    assert [(aspect.start, aspect.end) for aspect in analysis.aspects] == [(start, start + 4)]
    found = classifier.cloze(text, "menu", domain=domain, k=3)
    assert len(dict(found)) == len(set(analysis.aspects[0].attributes)) == 3
    assert 1 > found[0][1] >= found[1][1] >= found[2][1] > 0


@given(TEXTS, TEXTS.map(lambda text: text[:8]), TEXTS, st.booleans())
def test_classifier_accepts_any_span_with_letter(classifier, monkeypatch, before, inside, after, constrained):
    monkeypatch.setattr(classifier, "language", None)  # random characters may be taken for another language
    text, target = f"{before}{inside}x{after}", (len(before), len(before) + len(inside) + 1)
    analysis = classifier(text, [target])
    assert_valid_analysis(analysis, text)
    assert [(aspect.start, aspect.end) for aspect in analysis.aspects] == [target]
    assert len(classifier.cloze(text, target, k=2, constrained=constrained)) == 2


def test_analysis_round_trips_through_json(analyzer, classifier):
    text = "The soup was great \ud83d but the battery life is awful."
    for analysis in (analyzer(text), classifier(text, ["soup"])):
        assert analysis.aspects
        assert Analysis.from_dict(json.loads(json.dumps(analysis.to_dict()))) == analysis


def test_pipe_matches_single_calls(analyzer, classifier):
    texts = [
        "Great soup but awful staff, all in all.",
        "Soup",
        "The soup was fine. " * 3,
        "so " * 120 + "SOUP",
    ]
    alone = [*map(analyzer, texts), *(classifier(text, ["soup"], domain="food") for text in texts)]
    piped = [*analyzer.pipe(texts), *classifier.pipe(((text, ["soup"]) for text in texts), domain="food")]
    assert [*map(summarize, piped)] == [*map(summarize, alone)]


def test_cloze_context_span_is_sentence_of_target(classifier):
    text = "We came late. The Soup was cold! Never again."
    assert text[slice(*classifier.cloze.get_context_span(text, "soup"))] == "The Soup was cold!"


def test_cloze_depends_on_domain(classifier):
    assert classifier.cloze("Fine soup", "soup", domain="food") != classifier.cloze("Fine soup", "soup")


def count_executed_lines(analyzer, text, targets=()):
    """Return the number of library lines that a call executes, and of words that its network reads."""
    lines = count()

    def trace(frame, event, arg):
        if frame.f_globals.get("__name__", "").startswith("absa_models"):
            next(lines)
            return trace

    previous_trace = sys.gettrace()
    sys.settrace(trace)
    try:
        _, batch = analyzer._predict_record(build_target_record(text, targets))
    finally:
        sys.settrace(previous_trace)
    word_counts = [len(feature["words"]) for feature in batch.features]
    assert max(word_counts) <= 97, "a network's work is quadratic in one input, so inputs must be bounded"
    return next(lines), sum(word_counts)


def assert_linear_growth(small, fourfold):
    for small_count, large_count in zip(small, fourfold, strict=True):
        assert 0 < large_count < 5 * small_count


@pytest.mark.parametrize("part", ["The soup was fine. ", "and the fine soup ", "abcdefghij" * 8], ids=len)
def test_analyzer_work_is_linear_in_text_length(analyzer, part):
    analyzer(part * 2)
    assert_linear_growth(
        count_executed_lines(analyzer, part * 100), count_executed_lines(analyzer, part * 400)
    )


def test_classifier_work_is_linear_in_target_count(classifier):
    def measure(number):
        targets = [f"the {index}" for index in range(number)]
        return count_executed_lines(classifier, " is fine. ".join(targets), targets)

    measure(200)  # fills the caches
    assert_linear_growth(measure(50), measure(200))


def test_classifier_bounds_context_of_long_sentence(classifier):
    sizes = [
        count_executed_lines(classifier, "so " * n + "soup" + " so" * n, ["soup"])[1] for n in (100, 1000)
    ]
    assert sizes == [97, 97]


def test_text_limit_is_inclusive(predict):
    text = "soup".rjust(MAX_CHARACTERS)
    short, padded = (json.dumps(predict(each), default=vars) for each in ("soup", text))
    assert re.findall(r'"[a-z]+"', padded.replace(text, "soup")) == re.findall(r'"[a-z]+"', short)
    with pytest.raises(InputError, match=r"100,001 characters.*100,000\. Split"):
        predict(text + ".")


@pytest.mark.parametrize("text", [None, b"soup", 3.5, ["soup"]], ids=repr)
def test_text_of_wrong_type_is_rejected(predict, text):
    with pytest.raises(InputTypeError, match=f"must be a string, not {type(text).__name__}"):
        predict(text)


def test_pipe_rejects_single_item(analyzer, classifier):
    with pytest.raises(InputTypeError, match="many texts"):
        analyzer.pipe("Fine soup")
    with pytest.raises(InputTypeError, match=r"pairs of \(text, targets\)"):
        list(classifier.pipe(("Fine soup", ["soup"])))


@pytest.mark.parametrize(
    ("targets", "error", "message"),
    [
        (["soup", "salad"], InputError, "'salad' is not in the text"),
        (["sou"], InputError, "'sou' is not in the text as whole words"),
        ([" \u200b"], InputError, "empty"),
        (["so " * 1000], InputError, "too long"),
        ([(5, 5)], InputError, "not a span"),
        ([(-4, 9)], InputError, "not a span"),
        ([(5, 999)], InputError, "not a span"),
        ([(4, 5)], InputError, "has 0 words"),
        ([(0, 120)], InputError, "1 to 32 words"),
        ("soup", InputTypeError, "must be a list"),
        (None, InputTypeError, "must be a list"),
        ((5, 9), InputTypeError, "pair of offsets"),
        ([(5.0, 9.0)], InputTypeError, "pair of offsets"),
        ([(1, 2, 3)], InputTypeError, "pair of offsets"),
        ([b"\x05\x09"], InputTypeError, "pair of offsets"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_classifier_rejects_invalid_target(classifier, targets, error, message):
    with pytest.raises(error, match=message):
        classifier("Fine soup" + " so" * 40, targets)


def test_classifier_rejects_target_longer_than_encoder_input(classifier):
    with pytest.raises(InputError, match="too long for the encoder"):
        classifier("很" * 600, [(0, 600)])


def test_cloze_error_names_missing_target(classifier):
    with pytest.raises(InputError, match="'salad' is not in the text"):
        classifier.cloze("Fine soup", "salad")


@pytest.mark.parametrize(("domain", "error"), [(3, InputTypeError), ("a" * 51, InputError)])
def test_invalid_domain_is_rejected(classifier, domain, error):
    with pytest.raises(error, match=r"The domain.*'laptop'"):
        classifier("Fine soup", ["soup"], domain=domain)
    with pytest.raises(error, match=r"The domain.*'laptop'"):
        classifier.cloze("Fine soup", "soup", domain=domain)


@pytest.mark.parametrize("name", ["dhg-huge", "./no/folder", "a/b/c"])
def test_from_pretrained_rejects_unknown_name(name):
    with pytest.raises(ValueError, match=f"There is no model '{name}'.*Hub id"):
        AspectAnalyzer.from_pretrained(name)


def test_from_pretrained_rejects_model_object(analyzer):
    with pytest.raises(TypeError, match="must be a string or a path, got DhgForAspectSentiment"):
        AspectAnalyzer.from_pretrained(analyzer.model)


def test_from_pretrained_rejects_wrong_model_type(dhg_directory, hig2cn_directory, encoder_directory):
    with pytest.raises(ValueError, match="Load it with TargetClassifier"):
        AspectAnalyzer.from_pretrained(hig2cn_directory)
    with pytest.raises(ValueError, match="Load it with AspectAnalyzer"):
        TargetClassifier.from_pretrained(dhg_directory)
    with pytest.raises(ValueError, match="bert model, not a DHG or HIG2CN"):
        AspectAnalyzer.from_pretrained(encoder_directory)


@pytest.mark.parametrize("model_class", [AspectAnalyzer, TargetClassifier, ClozeTest])
def test_from_pretrained_explains_failed_download(model_class, tmp_path):
    with pytest.raises(OSError, match=r"'owner/model'.*connection"):
        model_class.from_pretrained("owner/model", cache_dir=tmp_path, local_files_only=True)


@pytest.mark.slow
def test_from_pretrained_explains_refused_connection(tmp_path):
    code = (
        "import time; time.sleep = lambda seconds: None\n"  # the Hub's client waits between its retries
        "import absa_models; absa_models.AspectAnalyzer.from_pretrained('owner/model')"
    )
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "HF_HOME": str(tmp_path)}
        env = os.environ | hub | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        completed = subprocess.run(
            [sys.executable, "-c", code], env=env, capture_output=True, text=True, timeout=120, check=False
        )
    assert "ModelLoadError: Could not get the files of 'owner/model'" in completed.stderr
