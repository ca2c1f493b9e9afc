import errno
import re
from pathlib import Path

import pytest

from absa_models.errors import InputError
from absa_models.reviews.report import Theme, build_report, write_themes

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format-1" / "results"


def extract_section_text(html, section_id):
    section = re.search(rf'<section[^>]* id="{section_id}">(.*?)</section>', html, re.DOTALL)[1]
    return " ".join(re.sub(r"<[^>]+>", "", section).replace("&nbsp;", " ").split())


def test_build_report_opens_with_what_to_fix(shop):
    assert extract_section_text(build_report(shop).html, "summary") == (
        "Fix Lid first. Complaints about it (“loose”) are in 60 reviews, and lower the average rating by "
        "about 1.17 ★. Complaints about Lid rose from 0% to 50% of reviews since 15 Jan 2024. "
        "The main strength is Price, praised in 120 reviews."
    )


def test_build_report_states_what_it_could_not_explain(record):
    records = [record(text, stars=1) for text in ("[-lid]", "[-cord]", "Hm.", "Hm.")]
    html = build_report(
        records, themes=[Theme("Lid", match_meaning=False), Theme("Staff", match_meaning=False)]
    ).html
    text = extract_section_text(html, "unexplained")
    assert "Of the 4 reviews rated 2 or lower, no complaint was found in 2 (50%)." in text
    assert "in no theme occur in 1 review. Cord 1" in text
    assert "<h3>Staff</h3>" in html


def test_build_report_accounts_for_rows_languages_columns_and_origin(record):
    records = [record("Fine.", language=code, stars=5) for code in ("en", "de", "en", None)]
    records += [{**record(""), "status": "empty"}, {**record("x"), "status": "refused"}]
    report = build_report(records, source="/private/in.csv", text_column="body", model="/private/tuned")
    assert report.notes[:7] == [
        "Source: in.csv, column 'body'.",
        "Model: tuned.",
        "Rows: 4 analysed, 1 empty, 1 refused.",
        "Languages: 2 English, 1 German, 1 undetermined.",
        "No column is used as the date.",
        "No column is used as the group.",
        "The rating comes from the column 'stars'.",
    ]
    assert "private" not in report.html
    assert "No themes were found" in report.html


def test_build_report_skips_an_ambiguous_column_unless_it_is_requested(record):
    records = [record("[-lid]", date="01/02/2024")]
    (error,) = build_report(records).column_errors
    assert (error.parameter, error.candidates) == ("date_order", ("dmy", "mdy"))
    assert build_report(records, date_order="dmy").column_errors == []
    with pytest.raises(InputError, match="could be 2 Jan 2024 or 1 Feb 2024"):
        build_report(records, date_column="date")


def test_build_report_leaves_out_personal_dates(record):
    assert "1987" not in build_report([record("[-lid]", customer_birth_date="1987-06-25")]).html


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])
def test_build_report_reads_results_of_format_1(suffix):
    html = build_report(FORMAT_1 / f"results{suffix}").html
    assert "Food" in extract_section_text(html, "themes")


def test_build_report_is_reproduced_by_its_own_themes_file(record, tmp_path):
    records = [record(text) for text in ["[-quiz:content]", "<-late:delivery>", "<+great:overall>"] * 6]
    report = build_report(records)
    write_themes(report.themes, tmp_path / "themes.csv")
    again = build_report(records, themes=tmp_path / "themes.csv")
    assert again.html.partition("<footer>")[0] == report.html.partition("<footer>")[0]


def test_build_report_rejects_invalid_records(record, monkeypatch):
    with pytest.raises(InputError, match="no analysed review"):
        build_report([{**record(""), "status": "empty"}])
    with pytest.raises(InputError, match="Record 1 is not a result"):
        build_report(["Nice fit"])
    monkeypatch.setattr("absa_models.reviews.report.builder.MAX_REVIEWS", 5)
    with pytest.raises(InputError, match="up to 5 reviews"):
        build_report(iter(lambda: record("Endless."), None))


def test_report_save_replaces_only_a_report(record, tmp_path):
    report = build_report([record("[-lid]")])
    for _ in range(2):
        report.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_bytes() == report.html.encode()
    (tmp_path / "index.html").write_text("<p>My site</p>")
    with pytest.raises(FileExistsError, match="not a report"):
        report.save(tmp_path / "index.html")
    with pytest.raises(InputError, match=r"must end in \.html"):
        report.save(tmp_path / "results.jsonl")


def test_saving_on_a_full_disk_names_the_path_and_leaves_no_file(record, tmp_path, monkeypatch):
    def fail_to_sync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    report = build_report([record("[-lid]")])
    monkeypatch.setattr("os.fsync", fail_to_sync)
    with pytest.raises(OSError, match=r"No space.*report\.html"):
        report.save(tmp_path / "report.html")
    with pytest.raises(OSError, match=r"No space.*themes\.csv"):
        write_themes(report.themes, tmp_path / "themes.csv", draft=True)
    assert list(tmp_path.iterdir()) == []
