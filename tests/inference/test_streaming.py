"""`pipe`: laziness, order, errors and worker processes."""

import logging
import time
from itertools import count, islice

import pandas as pd
import pyarrow
import pytest

from absa_models.errors import InputError, InputTypeError
from absa_models.inference import streaming
from absa_models.inference.streaming import CHUNK_CHARACTERS, CHUNK_TEXTS


@pytest.mark.parametrize(("padding", "chunk"), [(0, CHUNK_TEXTS), (CHUNK_CHARACTERS // 2, 2)])
def test_pipe_reads_infinite_source_in_chunks(analyzer, classifier, padding, chunk):
    for pipe, build_item in [(analyzer.pipe, str), (classifier.pipe, lambda text: (text, []))]:
        numbers = count()
        results = pipe(build_item(str(number) + " " * padding) for number in numbers)
        assert next(numbers) == 0, "nothing is read before a result is asked for"
        assert [analysis.text.strip() for analysis in islice(results, 2)] == ["1", "2"]
        assert next(numbers) <= 2 * chunk + 1, "one chunk is parsed while the one before it runs"


def test_pipe_yields_nothing_for_empty_input(analyzer, classifier):
    assert list(analyzer.pipe([])) == list(classifier.pipe([])) == []


def test_pipe_yields_results_before_invalid_text(analyzer):
    results = analyzer.pipe(["Fine soup", "Awful staff", None, "Great pool"])
    assert [analysis.text for analysis in islice(results, 2)] == ["Fine soup", "Awful staff"]
    with pytest.raises(InputTypeError):
        next(results)


@pytest.mark.parametrize("target", ["menu", (2, 3), (0, 99)], ids=["missing", "blank", "too many words"])
def test_pipe_yields_results_before_invalid_target(classifier, target):
    results = classifier.pipe([("Fine soup", ["soup"]), ("so " * 40, [target])])
    assert next(results).text == "Fine soup"
    with pytest.raises(InputError, match="The target"):
        next(results)


@pytest.mark.parametrize("build_table", [dict, pd.DataFrame, pyarrow.table])
def test_pipe_rejects_table_with_remedy(analyzer, classifier, build_table):
    table = build_table({"text": ["Fine soup"], "id": [1]})
    with pytest.raises(InputTypeError, match=r"column names.*analyze_frame"):
        analyzer.pipe(table)
    with pytest.raises(InputTypeError, match=r"column names.*zip"):
        classifier.pipe(table)


def test_pipe_accepts_series(analyzer):
    series = pd.Series(["Fine soup", "Awful staff"], index=[7, 3])
    assert [analysis.text for analysis in analyzer.pipe(series)] == ["Fine soup", "Awful staff"]


@pytest.mark.parametrize("workers", [-1, 1.5, "2"])
def test_pipe_rejects_invalid_workers(analyzer, workers):
    with pytest.raises(InputError, match="workers must be an integer of at least 0"):
        analyzer.pipe([], workers=workers)


@pytest.mark.slow
def test_pipe_results_do_not_depend_on_workers(analyzer, monkeypatch, caplog):
    monkeypatch.setattr(streaming, "CHUNK_TEXTS", 2)
    caplog.set_level(logging.INFO, logger="absa_models")
    texts = []

    def generate_texts():
        remaining_count, deadline = 30, time.monotonic() + 300
        while remaining_count and time.monotonic() < deadline:
            if "Started 1 worker" in caplog.text:
                remaining_count -= 1
            elif len(texts) > 20:
                time.sleep(0.2)
            texts.append(f"The soup was great {len(texts)} times. Awful staff!")
            yield texts[-1]
        yield None

    results = []
    with pytest.raises(InputTypeError):
        results.extend(analyzer.pipe(generate_texts(), workers=1))
    assert "Started 1 worker" in caplog.text
    assert results == list(analyzer.pipe(texts, workers=0))
