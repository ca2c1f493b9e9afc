import datetime

import pytest
from openpyxl import Workbook

from absa_models.errors import InputError
from absa_models.reviews import read_table

from ...support.table_files import EXPORTS, GRID, get_texts, to_csv, to_objects

pytestmark = pytest.mark.slow  # each workbook is parsed in a new process


def create_workbook(**sheets):
    book = Workbook()
    for name, grid in sheets.items():
        sheet = book.create_sheet(name)
        for row in grid:
            sheet.append(row)
    return book


@pytest.fixture
def path(tmp_path):
    return tmp_path / "reviews.xlsx"


def test_read_workbook_chooses_sheet_with_reviews(path):
    create_workbook(Notes=[["About this export"]], Data=[["Reviews"], [], *GRID, []]).save(path)
    table = read_table(path)
    assert list(table.rows) == to_objects(GRID)
    assert "'Data'" in table.notes[0]


def test_read_workbook_formats_cells_as_displayed(path):
    row = ["Good_x000d_\nfood", 5.0, 4.5, datetime.date(2025, 3, 4), True, 7, "#N/A", "beyond the header"]
    book = create_workbook(Data=[[], ["review", *"abcdef"], row])
    book["Data"]["F3"].number_format = "000"
    book.save(path)
    (cells,) = read_table(path).rows
    assert list(cells.values()) == ["Good\r\nfood", "5", "4.5", "2025-03-04", "TRUE", "007", *row[-2:]]


def test_read_workbook_requires_choice_between_sheets(path):
    create_workbook(March=GRID[:2], April=GRID).save(path)
    for sheet in None, "May":
        with pytest.raises(InputError) as error:
            read_table(path, sheet=sheet)
        assert (error.value.parameter, error.value.candidates) == ("sheet", ("March", "April"))
    assert list(read_table(path, sheet="april").rows) == to_objects(GRID)


def test_read_workbook_reads_hidden_sheet_only_by_name():
    with pytest.raises(InputError, match="Only hidden sheets") as error:
        read_table(EXPORTS / "hidden-sheet.xlsx")
    table = read_table(EXPORTS / "hidden-sheet.xlsx", sheet=error.value.candidates[0])
    assert get_texts(table) == ["The light is warm."]


def test_read_workbook_reads_xls(save):
    assert list(read_table(EXPORTS / "reviews.xls").rows) == [
        {"id": "007", "review": "The café was good.", "stars": "5", "date": "2025-03-04"},
        {"id": "008", "review": "Two\nlines", "stars": "4.5", "date": ""},
    ]
    assert list(read_table(save(to_csv(GRID, delimiter="\t"), "text.xls")).rows) == to_objects(GRID)


def test_read_workbook_reads_strict_and_styled_xlsx():
    assert get_texts(read_table(EXPORTS / "strict.xlsx")) == ["The light is warm."]
    table = read_table(EXPORTS / "styled-last-column.xlsx", max_bytes=1_000_000)
    assert (table.columns, table.count()) == (["review"], 2001)


@pytest.mark.parametrize("name", ["word-document.xlsx", "bad-string-index.xlsx"])
def test_read_workbook_rejects_damaged_file(name):
    with pytest.raises(InputError, match=f"^{name} is damaged, has a password or is not a workbook"):
        read_table(EXPORTS / name)


def test_read_workbook_survives_sheet_that_exhausts_memory(path):
    book = create_workbook(Data=GRID)
    book["Data"].cell(999_999, 99, "far away")
    book.save(path)
    with pytest.raises(InputError, match=r"too much memory|more than 1 MB"):
        read_table(path, max_bytes=1_000_000)
