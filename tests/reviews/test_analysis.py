import errno
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_models.errors import AbsaError, InputError
from absa_models.inference import MAX_CHARACTERS
from absa_models.reviews import (
    AnalysisStoppedError,
    analysis,
    analyze_file,
    analyze_reviews,
    get_mentions,
    read_results,
    read_table,
    read_texts,
)
from absa_models.reviews.result_files import writing

from ..support.fake_analyzer import FakeAnalyzer
from ..support.table_files import EXPORTS

TEXTS = [f"good thing{index}" for index in range(10)]


@pytest.fixture
def source(tmp_path, write_reviews):
    return write_reviews(tmp_path / "a.jsonl", TEXTS)


@pytest.fixture(autouse=True)
def report_every_row(monkeypatch):
    monkeypatch.setattr(analysis, "PROGRESS_INTERVAL_SECONDS", 0)


def interrupt_run(source, output, analyzer, *, after):
    stop = Event()
    with pytest.raises(AnalysisStoppedError, match=f"after {after} rows"):
        analyze_file(
            source, output, analyzer, stop=stop, progress=lambda done, _: done == after and stop.set()
        )


def test_analyze_file_gives_one_record_per_row(tmp_path, write_reviews, fake_analyzer):
    texts = [
        "good food",
        " ",
        None,
        5,
        "x" * (MAX_CHARACTERS + 1),
        "POISON",
        "bad tea, arrived late",
        "Die App",
    ]
    summary = analyze_file(write_reviews(tmp_path / "a.jsonl", texts), tmp_path / "out.jsonl", fake_analyzer)
    records = list(read_results(tmp_path / "out.jsonl"))
    statuses = ["analysed", "empty", "empty", "refused", "refused", "refused", "analysed", "refused"]
    assert [record["status"] for record in records] == statuses
    assert [(record["row"], record["columns"]) for record in records] == [
        (n + 1, {"id": n}) for n in range(8)
    ]
    assert all(bool(record["reason"]) == (record["status"] == "refused") for record in records)
    assert records[4]["text"] == texts[4]
    assert "poisoned" in records[5]["reason"]
    assert next(fake_analyzer.pipe([texts[6]])).to_dict().items() <= records[6].items()
    assert (records[7]["language"], "reads only English" in records[7]["reason"]) == ("de", True)
    assert str(summary).startswith(
        "8 rows: 2 analysed, 2 empty, 4 refused. 3 mentions. Languages: en 1, de 1. First refused is row 4"
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == [".out.jsonl.absa", "a.jsonl", "out.jsonl"]


def test_analyze_reviews_joins_text_columns_as_paragraphs(fake_analyzer):
    columns = ["positive_review", "Negative_Review"]
    records = list(analyze_reviews(EXPORTS / "liked-and-disliked.csv", fake_analyzer, text_column=columns))
    assert [record["text"] for record in records] == [
        "The terrace was beautiful\n\nThe lift was painfully slow",
        "The staff were very helpful",
        "The bathroom was dirty",
    ]
    assert records[1]["columns"]["Negative_Review"] == "No Negative"


def test_read_texts_omits_empty_and_refused_rows(tmp_path, write_reviews):
    assert list(read_texts(write_reviews(tmp_path / "a.jsonl", ["Good", "", 5, "Bad"]))) == ["Good", "Bad"]


@pytest.mark.parametrize("error", [ZeroDivisionError(), AbsaError("The GPU is full.")])
def test_analyze_file_stops_if_model_is_unusable(source, fake_analyzer, error):
    def fail(texts):
        if isinstance(error, AbsaError) and next(iter(texts)) not in TEXTS:
            return []
        raise error

    fake_analyzer.pipe = fail
    with pytest.raises(type(error)):
        analyze_file(source, source.with_name("out.csv"), fake_analyzer)
    assert not source.with_name("out.csv").exists()


def test_analyze_reviews_raises_read_error_after_earlier_rows(fake_analyzer, source):
    def read():
        yield from [{"text": "good food"}] * 250
        raise InputError("damaged")

    records = analyze_reviews(replace(read_table(source), read=read), fake_analyzer)
    assert [next(records)["status"] for _ in range(250)] == ["analysed"] * 250
    with pytest.raises(InputError, match="damaged"):
        next(records)


def test_analyze_reviews_is_lazy_and_reports_progress(source, fake_analyzer, monkeypatch):
    calls = []
    records = analyze_reviews(source, fake_analyzer, progress=lambda *call: calls.append(call))
    next(records)
    assert fake_analyzer.seen == TEXTS[:1]
    assert len(list(records)) == 9
    assert calls == [(done, 10) for done in range(11)]
    monkeypatch.setattr(analysis, "PROGRESS_INTERVAL_SECONDS", 1000)
    list(analyze_reviews(source, fake_analyzer, progress=lambda *call: calls.append(call)))
    assert calls[11:] == [(0, 10), (10, 10)]


@pytest.mark.parametrize(
    ("options", "expected_sizes"),
    [({}, [100]), ({"chunk_size": 60}, [60, 40]), ({"stop": Event()}, [5, 20, 32, 32, 11])],
)
def test_analyze_reviews_sizes_pipe_calls(tmp_path, write_reviews, monkeypatch, options, expected_sizes):
    """On a fake clock the model takes 1/32 second for a text, so 32 texts take `TIMED_CHUNK_SECONDS`."""
    sizes = []

    class CountingAnalyzer(FakeAnalyzer):
        def pipe(self, texts):
            sizes.append(len(texts := list(texts)))
            return super().pipe(texts)

    analyzer = CountingAnalyzer()
    monkeypatch.setattr(analysis, "monotonic", lambda: len(analyzer.seen) / 32)
    list(analyze_reviews(write_reviews(tmp_path / "a.jsonl", ["x" * 100] * 100), analyzer, **options))
    assert sizes == expected_sizes


def test_analyze_file_adds_themes_without_repeating_analysis(tmp_path, write_reviews, fake_analyzer):
    source, output = write_reviews(tmp_path / "a.jsonl", ["good food, bad wifi"]), tmp_path / "out.csv"
    interrupt_run(source, output, fake_analyzer, after=1)
    themes = tmp_path / "themes.csv"
    themes.write_text("theme,terms,format_version\nMeals,food,1\n")
    assert analyze_file(source, output, fake_analyzer, themes=themes).resumed == 1
    (record,) = read_results(output)
    assert [mention["theme"] for mention in get_mentions(record)] == ["Meals", None]
    assert next(analyze_reviews(source, fake_analyzer, themes=themes))["aspects"] == record["aspects"]


def test_analyze_file_resumes_from_truncated_journal(tmp_path_factory, write_reviews):
    @settings(derandomize=True, deadline=None, max_examples=25)
    @given(
        st.lists(st.sampled_from(["good food", "", "POISON", "Die App", 5]), min_size=1, max_size=8),
        st.floats(0, 1),
    )
    def check_resume(texts, proportion):
        directory, analyzer = tmp_path_factory.mktemp("truncated"), FakeAnalyzer()
        table = read_table(write_reviews(directory / "a.jsonl", texts), text_column="text")
        analyze_file(table, directory / "expected.jsonl", analyzer)
        interrupt_run(table, directory / "out.jsonl", analyzer, after=len(texts))
        assert not (directory / "out.jsonl").exists()
        journal = directory / "out.jsonl.partial" / "journal"
        kept = journal.read_bytes()[: round(proportion * journal.stat().st_size)]
        journal.write_bytes(kept)
        assert analyze_file(table, directory / "out.jsonl", analyzer).resumed == max(kept.count(b"\n") - 1, 0)
        assert (directory / "out.jsonl").read_bytes() == (directory / "expected.jsonl").read_bytes()

    check_resume()


@pytest.mark.parametrize(
    ("texts", "fingerprints", "kept_count", "note"),
    [
        (TEXTS, "aa", 6, "Resuming after row 6"),
        ([*TEXTS[:3], "bad thing3", *TEXTS[4:]], "aa", 3, "input has changed"),
        (TEXTS[:2], "aa", 2, "input has changed"),
        (TEXTS, "ab", 0, "model is not known"),
        (TEXTS, ["", ""], 0, "model is not known"),
    ],
)
def test_analyze_file_resumes_only_matching_rows(
    source, write_reviews, texts, fingerprints, kept_count, note
):
    output, notes, analyzer = source.with_name("out.csv"), [], FakeAnalyzer(fingerprints[1])
    interrupt_run(source, output, FakeAnalyzer(fingerprints[0]), after=6)
    summary = analyze_file(write_reviews(source, texts), output, analyzer, notify=notes.append)
    assert (summary.resumed, analyzer.seen) == (kept_count, texts[kept_count:])
    assert note in notes[0]
    assert [record["text"] for record in read_results(output)] == texts


def test_analyze_file_keeps_earlier_output_and_journal_on_full_disk(source, fake_analyzer, monkeypatch):
    def fill_disk(records, path):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    output = source.with_name("out.csv")
    analyze_file(source, output, fake_analyzer)
    output.chmod(0o600)
    before = output.read_bytes()
    with monkeypatch.context() as patch:
        patch.setitem(writing.WRITERS, ".csv", fill_disk)
        with pytest.raises(OSError, match=r"No space left.*out\.csv"):
            analyze_file(source, output, fake_analyzer)
    assert output.read_bytes() == before
    assert not list(output.parent.glob(".tmp-*"))
    assert analyze_file(source, output, fake_analyzer).resumed == 10
    assert output.stat().st_mode & 0o777 == 0o600


def test_analyze_file_locks_output(source, fake_analyzer):
    output = source.with_name("out.jsonl")

    def start_second_run(done, total):
        with pytest.raises(OSError, match="Another run"):
            analyze_file(source, output, fake_analyzer)

    analyze_file(source, output, fake_analyzer, progress=start_second_run)
    assert len(list(read_results(output))) == 10


@pytest.mark.slow
def test_analyze_file_memory_is_independent_of_row_count(tmp_path, write_reviews, fake_analyzer):
    def measure_peak(row_count):
        source = write_reviews(
            tmp_path / "a.jsonl", [f"good thing {index:500}" for index in range(row_count)]
        )
        tracemalloc.start()
        try:
            analyze_file(
                source, tmp_path / "out.jsonl", fake_analyzer, progress=lambda *_: fake_analyzer.seen.clear()
            )
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert measure_peak(1000) * 1.3 > measure_peak(4000)


def test_import_loads_no_heavy_module():
    modules = "{'torch', 'pandas', 'pyarrow', 'ray', 'openpyxl', 'numpy'}"
    code = f"import sys, absa_models.reviews, absa_models.cli.analyze; print({modules} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120).strip() == "set()"
