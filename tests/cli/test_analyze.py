import io
import json
import os
import signal
import subprocess
import sys

import pytest

from absa_models import cli
from absa_models.reviews import analysis, read_results

from ..support import fake_analyzer
from ..support.table_files import EXPORTS

FAKE_COMMAND = [sys.executable, fake_analyzer.__file__]


@pytest.fixture
def run_analyze(capsys):
    def run(*arguments):
        cli.main(["analyze", *map(str, arguments)])
        return capsys.readouterr()

    return run


@pytest.fixture
def run_fake(run_analyze, monkeypatch):
    monkeypatch.setattr(analysis, "load_analyzer", fake_analyzer.load_fake_analyzer)
    return run_analyze


def test_analyze_prints_only_records_to_stdout(tmp_path, run_fake):
    (tmp_path / "a.csv").write_text("id;Review\n007;good café\n008;\n", encoding="utf-8")
    out, err = run_fake(tmp_path / "a.csv")
    first, second = map(json.loads, out.splitlines())
    assert (first["columns"], first["aspects"][0]["term"], second["status"]) == (
        {"id": "007"},
        "café",
        "empty",
    )
    for note in "column 'Review'", "log line", "2/2", "2 rows: 1 analysed, 1 empty, 0 refused":
        assert note in err
    assert run_fake(tmp_path / "a.csv", "-o", tmp_path / "out.jsonl").out == ""
    assert (tmp_path / "out.jsonl").read_text() == out


def test_analyze_reads_stdin_with_options(run_fake, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("1,Чай,good tea\n".encode("cp1251"))))
    options = [
        "--no-header",
        "--encoding",
        "cp1251",
        "--text-column",
        "column 2",
        "--text-column",
        "column 3",
    ]
    assert json.loads(run_fake("-", *options).out)["text"] == "Чай\n\ngood tea"


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        (b"The food was ok.\n", "Use --no-header."),
        ("review\nОтличный сервис\n".encode("cp1251"), "Use --encoding with one of: 'cp1252'"),
        (
            (EXPORTS / "liked-and-disliked.csv").read_bytes(),
            "Use --text-column with one of: 'Positive_Review'",
        ),
        (b"review\ngood food\n", "Use --overwrite."),
    ],
)
def test_analyze_names_flag_that_resolves_error(tmp_path, run_fake, content, remedy):
    (tmp_path / "a.csv").write_bytes(content)
    (tmp_path / "out.csv").write_text("my notes")
    with pytest.raises(SystemExit, match=remedy):
        run_fake(tmp_path / "a.csv", "-o", tmp_path / "out.csv")


def test_analyze_text_prints_mentions_with_escaped_control_characters(run_fake):
    assert run_fake("--text", "good food, bad \x1b[2J, arrived late, add wifi").out.splitlines() == [
        "aspect      polarity  confidence  opinion words  category",
        "food        positive  0.75        good",
        r"\x1b[2J     negative  0.75        bad",
        "(implicit)  negative  0.75        arrived late   delivery",
        "wifi        request   0.75                       features",
    ]
    assert run_fake("--text", "").out == "No aspects found.\n"
    assert json.loads(run_fake("--text", "good food", "--json").out)["aspects"][0]["end"] == 9


def test_analyze_applies_themes_file(tmp_path, run_fake, write_reviews):
    (tmp_path / "themes.csv").write_text("theme,terms,format_version\nMeals,food,1\n")
    options = ["--themes", tmp_path / "themes.csv"]
    assert run_fake("--text", "good food", *options).out.split()[-1] == "Meals"
    run_fake(write_reviews(tmp_path / "a.jsonl", ["good food"]), "-o", tmp_path / "out.csv", *options)
    assert next(read_results(tmp_path / "out.csv"))["aspects"][0]["theme"] == "Meals"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--text", "a", "-o", "out.csv"], "-o goes with a FILE"),
        (["a.csv", "--workers", "2"], "Add --ray"),
        ([], "either FILE or --text"),
        (["--text", "Die App stürzt ab"], "'de', and the model reads only English"),
        (["--text", "a", "--themes", "absent.csv"], "absent.csv"),
    ],
)
def test_analyze_rejects_invalid_arguments(run_fake, arguments, message):
    with pytest.raises(SystemExit, match=message):
        run_fake(*arguments)


@pytest.mark.slow
def test_analyze_resumes_after_kill(tmp_path, write_reviews, run_fake):
    source = write_reviews(tmp_path / "a.jsonl", ["good food"] * 30 + [f"KILL {tmp_path}/killed", "bad tea"])
    process = subprocess.run([*FAKE_COMMAND, source, "-o", tmp_path / "out.csv"], timeout=120)
    assert process.returncode == -signal.SIGKILL
    assert not (tmp_path / "out.csv").exists()
    assert "Resuming after row 30" in run_fake(source, "-o", tmp_path / "out.csv").err
    run_fake(source, "-o", tmp_path / "expected.csv")
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "expected.csv").read_bytes()


@pytest.mark.slow
def test_analyze_exits_quietly_on_closed_pipe(tmp_path, write_reviews):
    source = write_reviews(tmp_path / "a.jsonl", ["good food"] * 3000)
    with subprocess.Popen([*FAKE_COMMAND, source], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Broken" not in process.stderr.read()
    assert process.returncode == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs RLIMIT_FSIZE")
@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_analyze_reports_write_failure_in_one_line(tmp_path, write_reviews, suffix):
    import resource

    source = write_reviews(tmp_path / "a.jsonl", ["good food"])
    process = subprocess.run(
        [*FAKE_COMMAND, source, "-o", tmp_path / f"out{suffix}"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),  # only the journal fits
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "Traceback" not in process.stderr
    assert process.stderr.splitlines()[-1].endswith(f"File too large: '{tmp_path / f'out{suffix}'}'")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jsonl", f"out{suffix}.partial"]


@pytest.mark.slow
def test_analyze_matches_python_api_with_real_model(tmp_path, write_reviews, run_analyze, dhg_directory):
    from absa_models import AspectAnalyzer

    texts = ["Great service but dreadful food!", "The battery died.\nThe screen is fine 😀", "..."]
    german = "Die App stürzt ständig ab und der Kundendienst antwortet leider überhaupt nicht."
    source = write_reviews(tmp_path / "a.jsonl", [*texts, german])
    expected = [result.to_dict() for result in AspectAnalyzer.from_pretrained(dhg_directory).pipe(texts)]
    log = run_analyze(source, "-o", tmp_path / "out.csv", "--model", dhg_directory, "--device", "cpu").err
    *records, last = read_results(tmp_path / "out.csv")
    assert [{key: record[key] for key in expected[0]} for record in records] == expected
    assert (last["status"], last["language"]) == ("refused", "de")
    assert "Warning" not in log
