import json
from pathlib import Path

import pytest

from absa_models.cli import main

from ..reviews.report.conftest import disable_theme_encoder  # noqa: F401

PAGE, THEMES = Path("report.html"), Path("report.themes.csv")
FORMAT_1_THEMES = Path(__file__).parents[1] / "fixtures" / "format-1" / "themes" / "edited.csv"


def run_report(*arguments):
    main(["report", *arguments])
    return PAGE.read_text("utf-8")


def write_records(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


@pytest.fixture(autouse=True)
def write_results(tmp_path, monkeypatch, shop):
    monkeypatch.chdir(tmp_path)
    write_records("results.jsonl", shop)


@pytest.fixture
def edited_themes():
    run_report("results.jsonl")
    THEMES.write_bytes(THEMES.read_bytes().replace(b"Lid,", b"Leaks,"))
    return THEMES.read_bytes()


@pytest.fixture
def loaded_models(monkeypatch, fake_analyzer):
    names = []

    def load_analyzer(name, **options):
        names.append(name)
        return fake_analyzer

    monkeypatch.setattr("absa_models.reviews.analysis.load_analyzer", load_analyzer)
    Path("reviews.csv").write_text("review\nThe food was good.\nThe soup was bad.\n")
    return names


def test_report_applies_edited_themes_to_the_same_or_extended_results(edited_themes, shop, record):
    assert "<h3>Leaks</h3>" in run_report("results.jsonl")
    assert "<h3>Leaks</h3>" in run_report(write_records("more.jsonl", [record("Long " * 50), *shop]))
    assert THEMES.read_bytes() == edited_themes


def test_report_applies_edited_themes_to_other_results_only_on_request(edited_themes, record, capsys):
    other = write_records("other.jsonl", [record("A [-lid] and a [-price].")])
    assert "<h3>Lid</h3>" in run_report(other)
    assert "use --themes report.themes.csv" in capsys.readouterr().err
    assert "<h3>Leaks</h3>" in run_report(other, "--themes", str(THEMES))
    assert THEMES.read_bytes() == edited_themes


def test_report_applies_edited_themes_of_format_1_only_if_their_terms_occur(record):
    THEMES.write_bytes(FORMAT_1_THEMES.read_bytes())
    assert "<h3>Staff</h3>" not in run_report("results.jsonl")
    assert "<h3>Staff</h3>" in run_report(write_records("cafe.jsonl", [record("[-soup] [-waiter]")]))


def test_report_replaces_unedited_themes(record):
    run_report("results.jsonl")
    assert "<h3>Soup</h3>" in run_report(write_records("other.jsonl", [record("Cold [-soup]")]))
    assert "Soup" in THEMES.read_text("utf-8")


@pytest.mark.network
def test_report_takes_theme_names():
    assert "Fix <b>Lids</b> first" in run_report("results.jsonl", "--themes", "Lids", "--themes", "Cost")
    assert not THEMES.exists()


def test_report_rejects_a_missing_themes_file():
    with pytest.raises(SystemExit, match=r"mine\.csv"):
        run_report("results.jsonl", "--themes", "mine.csv")


def test_report_prints_the_flag_that_resolves_an_ambiguous_column(record, capsys):
    html = run_report(write_records("dated.jsonl", [record("[-lid]", date="01/02/2024")]))
    assert "Use --date-order with one of: 'dmy', 'mdy'." in capsys.readouterr().err
    assert "--date-order" not in html


def test_report_overwrites_nothing_but_a_report():
    Path("index.html").write_text("<p>My site</p>")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(SystemExit, match=r"must end in \.html"):
        run_report("results.jsonl", "-o", "results.jsonl")
    with pytest.raises(SystemExit, match="is not a report"):
        run_report("results.jsonl", "-o", "index.html")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_report_analyzes_reviews_once_and_after_checking_columns(loaded_models):
    with pytest.raises(SystemExit, match="no date column 'when'"):
        run_report("reviews.csv", "--date-column", "when")
    html = run_report("reviews.csv", "--model", "mine")
    assert "Source: reviews.csv, column &#39;review&#39;." in html
    assert "Model: mine." in html
    assert run_report("report.results.jsonl") == html
    assert loaded_models == ["mine"]


def test_report_replaces_edited_results_only_with_overwrite(loaded_models):
    run_report("reviews.csv")
    results = Path("report.results.jsonl")
    edited = results.read_text() + "\n"
    results.write_text(edited)
    with pytest.raises(SystemExit, match="Use --overwrite"):
        run_report("reviews.csv")
    assert results.read_text() == edited
    run_report("reviews.csv", "--overwrite")
    assert results.read_text() != edited
