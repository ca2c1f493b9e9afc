import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from absa_models.results import Aspect, Opinion
from absa_models.reviews import OUTPUT_FORMATS, analyze_file, is_results_file, read_results, write_results
from absa_models.reviews.records import POLARITIES, create_record
from absa_models.reviews.result_files import writing

FORMATS = [pytest.param(suffix, marks=[pytest.mark.slow] * (suffix == ".xlsx")) for suffix in OUTPUT_FORMATS]
FORMULAS = [
    "=1+1",
    "+A1",
    "-2+3",
    "@SUM(A1)",
    " =1",
    "\t=1",
    "\r=1",
    "{=1}",
    "'=1",
    "<r>a</r>",
    "http://a.test",
]
FORMULAS += ["a;=1+1", 'a;"=1', "a; -A1", "a\n=1", "a\t@A1", "a;'=1"]
ROWS = [
    {"review": "good food, arrived late, add wifi", "id": "007", "category": "new", "input_Row": "-5"},
    {"review": "", "id": "NA", "category": "", "input_Row": "4.50"},
    {"review": "Die App\r\nist \x1b😀", "id": "12345678901234567890", "category": "5", "input_Row": "4.5"},
]


def read_csv_rows(path, **options):
    return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline=""), **options))


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("rows", [ROWS, [{"review": "good food"}]], ids=["columns", "text only"])
def test_write_results_round_trips_and_is_deterministic(write_analysis, rows, suffix):
    path, records = write_analysis(rows, suffix)
    content = path.read_bytes()
    assert is_results_file(path)
    assert not is_results_file(path.with_name("reviews.jsonl"))
    assert list(read_results(path)) == records
    assert write_analysis(rows, suffix)[0].read_bytes() == content


@pytest.mark.parametrize("suffix", FORMATS)
def test_write_results_accepts_table_without_rows(save, tmp_path, fake_analyzer, suffix):
    for _ in range(2):
        assert analyze_file(save("id,review\n"), tmp_path / f"out{suffix}", fake_analyzer).rows == 0
    assert list(read_results(tmp_path / f"out{suffix}")) == []


def test_write_csv_has_row_per_mention_and_per_review_without_one(write_analysis):
    header, *rows = read_csv_rows(write_analysis(ROWS, ".csv")[0])
    assert header[-3:] == ["id", "input_category", "input_input_Row"]
    names = [
        "row",
        "status",
        "term",
        "polarity",
        "opinions",
        "category",
        "is_implicit",
        "is_request",
        "language",
    ]
    assert [tuple(row[header.index(name)] for name in names) for row in rows] == [
        ("1", "analysed", "food", "positive", "good", "", "0", "0", "en"),
        ("1", "analysed", "arrived late", "negative", "", "delivery", "1", "0", "en"),
        ("1", "analysed", "wifi", "negative", "", "features", "0", "1", "en"),
        ("2", "empty", "", "", "", "", "", "", ""),
        ("3", "refused", "", "", "", "", "", "", "de"),
    ]


def test_write_csv_has_no_formula_under_any_delimiter(write_analysis):
    path, records = write_analysis(
        [{"review": f"{text} good {text}", "=name": text} for text in FORMULAS], ".csv"
    )
    for delimiter in ",;\t":
        cells = [cell for row in read_csv_rows(path, delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if re.match(r"\s*[-=+@]", cell)]
    assert list(read_results(path)) == records


@pytest.mark.slow
def test_write_workbook_has_no_formula_or_link(write_analysis):
    path, records = write_analysis(
        [{"review": f"{text} good {text}", "=name": text} for text in FORMULAS], ".xlsx"
    )
    cells = [cell for row in load_workbook(path).active.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert not any(cell.hyperlink for cell in cells)
    assert list(read_results(path)) == records


def test_write_csv_size_is_linear_in_review_length(write_analysis):
    sizes = []
    for count in 300, 1200:
        path, records = write_analysis([{"review": "good food. " * count, "note": "x" * count * 10}], ".csv")
        assert list(read_results(path)) == records
        sizes.append(path.stat().st_size)
    assert sizes[1] < 4.5 * sizes[0]


@pytest.mark.slow
def test_write_workbook_continues_long_cell_in_further_columns(write_analysis):
    row = {
        "review": "Oh " + "😀" * 20_000 + " " * 20_000 + "good food, bad tea",
        "note [part 2]": "y" * 40_000,
        "note": "",
    }
    path, records = write_analysis([row], ".xlsx")
    cells = [cell for row in load_workbook(path).active.values for cell in row if isinstance(cell, str)]
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in cells) <= 32_767
    assert list(read_results(path)) == records


@pytest.mark.slow
def test_write_workbook_continues_full_sheet_on_next(write_analysis, monkeypatch):
    monkeypatch.setattr(writing, "MAX_SHEET_ROWS", 3)
    path, records = write_analysis([{"review": "good food, bad tea, plain rice"}], ".xlsx")
    terms = [[cell.value for cell in sheet["E"]] for sheet in load_workbook(path)]
    assert terms == [["term", "food", "tea"], ["term", "rice"]]
    assert list(read_results(path)) == records


def test_write_parquet_keeps_types_and_late_columns(write_analysis, monkeypatch):
    from pyarrow import parquet

    monkeypatch.setattr(writing, "_ROW_GROUP_SIZE", 2)
    rows = [{"text": "good food", "stars": 5, "mixed": 1, "big": 2**70, "nested": {"a": [1]}}] * 3
    path, records = write_analysis(
        [*rows, {"text": "bad tea", "stars": 4.5, "mixed": "1", "late": True}], ".parquet"
    )
    assert str(parquet.read_schema(path).field("columns").type.field("stars").type) == "double"
    columns = [record["columns"] for record in read_results(path)]
    assert columns[0] == {**records[0]["columns"], "late": None}
    assert columns[-1] == {**records[-1]["columns"], "big": None, "nested": None}


TOKENS = ["good ", "tea", *"=+-@'\",;\t\r\n 0é<&\x01😀", "1.5", "_x000D_", "<r>", "</r>"]
TEXTS = st.lists(st.sampled_from(TOKENS), max_size=6).map("".join)
LABELS = st.none() | st.sampled_from(["price", "a; b", '=“c”"'])


@st.composite
def draw_records(draw):
    records = []
    for number in range(1, draw(st.integers(2, 5))):
        text = f"{draw(TEXTS)}abc{draw(TEXTS)}"
        record = create_record(number, text, {"note": draw(TEXTS), "theme": draw(TEXTS)}, "analysed")
        record["language"] = draw(st.sampled_from([None, "en"]))
        for start in range(draw(st.integers(0, 3))):
            opinions = [
                Opinion(text[:end], 0, end, draw(st.sampled_from([None, *POLARITIES])), draw(LABELS))
                for end in range(1, draw(st.integers(1, 3)))
            ]
            scores = {polarity: draw(st.floats(0, 1)) for polarity in POLARITIES}
            mention = Aspect(
                *(text[start:], start, len(text), draw(st.sampled_from(POLARITIES)), max(scores.values())),
                *(scores, opinions, [], draw(LABELS), draw(st.booleans()), draw(st.booleans())),
            )
            record["implicit" if mention.is_implicit else "aspects"].append(
                mention.to_dict() | {"theme": draw(LABELS)}
            )
        records.append(record)
    return records


@pytest.mark.parametrize("suffix", FORMATS)
def test_write_results_round_trips_any_records(tmp_path, suffix):
    @settings(derandomize=True, deadline=None, max_examples=15)
    @given(draw_records())
    def check_round_trip(records):
        write_results(iter(records), tmp_path / f"out{suffix}")
        assert list(read_results(tmp_path / f"out{suffix}")) == records

    check_round_trip()
