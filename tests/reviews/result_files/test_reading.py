import csv
import json
import random

import pytest

from absa_models.errors import InputError
from absa_models.results import Analysis
from absa_models.reviews import get_mentions, is_results_file, read_results

from ...support.table_files import EXPORTS, FIXTURES, damage, to_csv

VERSION_1 = FIXTURES / "format-1" / "results"
ROWS = [{"review": "good food, bad service", "id": "007"}, {"review": "arrived late", "id": "008"}]


def edit_csv(path, edit, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    path.write_bytes(to_csv([header, *edit(rows)], **options).encode())


@pytest.mark.parametrize(
    "suffix", [".jsonl", ".parquet", ".csv", pytest.param(".xlsx", marks=pytest.mark.slow)]
)
def test_read_results_upgrades_format_1_without_loss(suffix):
    stored = [*map(json.loads, (VERSION_1 / "results.jsonl").read_text().splitlines())]
    records = list(read_results(VERSION_1 / f"results{suffix}"))
    assert len(records) == len(stored) == 5
    for record, original in zip(records, stored, strict=True):
        expected = original | Analysis.from_dict(original).to_dict() | {"format_version": 2}
        if suffix in (".csv", ".xlsx"):
            expected["columns"] = {name: str(cell) for name, cell in original["columns"].items()}
        if suffix == ".xlsx":  # version 1 wrote 16 digits
            for aspect in expected["aspects"]:
                aspect.update(
                    {key: pytest.approx(aspect[key], rel=1e-14) for key in ("confidence", "scores")}
                )
        assert record == expected


def test_read_results_keeps_format_1_input_columns_and_apostrophes(save):
    header = (
        (VERSION_1 / "results.csv")
        .read_text("utf-8-sig")
        .splitlines()[0]
        .replace("rating,date", "category,language")
    )
    (record,) = read_results(
        save(f"{header}\n1,analysed,,'=a;'=b,tea,positive,1,,0,3,,1,0,0,1,Shoes,Welsh\n")
    )
    assert (record["text"], record["language"], record["aspects"][0]["category"]) == ("=a;'=b", None, None)
    assert record["columns"] == {"category": "Shoes", "language": "Welsh"}


def test_read_results_accepts_sorted_csv_with_semicolons(write_analysis):
    path, records = write_analysis([*ROWS, {"review": "good food. " * 200, "id": "009"}], ".csv")
    edit_csv(
        path, lambda rows: [[cell.replace("0.", "0,") for cell in row] for row in rows[::-1]], delimiter=";"
    )
    assert list(read_results(path)) == records


def test_read_results_applies_corrected_polarity(write_analysis):
    path, _ = write_analysis(ROWS, ".csv")
    edit_csv(path, lambda rows: [[cell.replace("positive", "Negative") for cell in row] for row in rows])
    assert next(read_results(path))["aspects"][0]["polarity"] == "negative"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda rows: [[cell.replace("positive", "great") for cell in row] for row in rows],
            "'great', expected",
        ),
        (lambda rows: [[cell.replace("0.75", "high") for cell in row] for row in rows], "expected a number"),
        (lambda rows: [[*row[:3], "", *row[4:]] for row in rows], "text is missing"),
        (lambda rows: rows + rows, "pasted together"),
    ],
)
def test_read_results_names_row_with_invalid_edit(write_analysis, edit, message):
    path, _ = write_analysis(ROWS, ".csv")
    edit_csv(path, edit)
    with pytest.raises(InputError, match=f"out.csv are invalid: row 1: .*{message}"):
        list(read_results(path))


def test_read_results_rejects_two_pasted_runs():
    with pytest.raises(InputError, match="pasted together"):
        list(read_results(EXPORTS / "two-results-pasted.csv"))


@pytest.mark.slow
def test_read_results_ignores_users_own_sheet():
    texts = [record["text"] for record in read_results(EXPORTS / "results-with-own-sheet.xlsx")]
    assert texts == ["good food", "bad food"]


def test_read_results_rejects_truncated_newer_and_other_files(write_analysis):
    path, records = write_analysis(ROWS, ".jsonl")
    path.write_text(path.read_text()[:-20])
    with pytest.raises(InputError, match="invalid: line 2"):
        list(read_results(path))
    path.write_text(json.dumps({**records[0], "format_version": 3}))
    assert is_results_file(path)
    with pytest.raises(InputError, match=r"format_version '3'.*Upgrade"):
        list(read_results(path))
    with pytest.raises(InputError, match="holds no results"):
        read_results(path.with_name("reviews.jsonl"))


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_read_results_gives_records_or_input_error_for_damaged_bytes(write_analysis, suffix):
    path, _ = write_analysis(ROWS, suffix)
    data, rng = path.read_bytes(), random.Random(0)
    for _ in range(40):
        path.write_bytes(damage(data, rng))
        try:
            mentions = [mention for record in read_results(path) for mention in get_mentions(record)]
        except InputError:
            continue
        assert {mention["polarity"] for mention in mentions} <= {"positive", "negative"}
