import pytest

from absa_models.errors import InputError
from absa_models.reviews import read_table

from ...support.table_files import EXPORTS, GRID, get_texts, to_csv


@pytest.mark.parametrize("title", ["", "Spring survey\n", "Spring survey,,\n", "Reviews\n", "Shop,Acme\n"])
def test_find_header_skips_title_above_unusual_names(save, title):
    table = read_table(save(title + to_csv([["id", "Q7", "stars"], *GRID[1:]])))
    assert get_texts(table) == [row[1] for row in GRID[1:]]
    assert "'Q7'" in table.notes[-1]


def test_find_header_skips_title_above_single_column(save):
    assert get_texts(read_table(save("# Exported: 2025-03-19\n\nreview\nToo small\n"))) == ["Too small"]
    assert get_texts(read_table(save("What do you miss?\nFeedback\nMaps\n"))) == ["Feedback", "Maps"]


def test_find_header_never_skips_full_width_row(save):
    table = read_table(EXPORTS / "category-named-feedback.csv")
    assert (table.columns, table.count()) == (["customer", "type", "what they said"], 4)
    path = save("name,opinion,stars\nAnn,Good food, slow service,four\nBob,Nice patio, bad wine,two\n")
    assert get_texts(read_table(path)) == ["Good food, slow service", "Nice patio, bad wine"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,The food was good.,5\n2,The tea was cold.,1\n", ["The food was good.", "The tea was cold."]),
        ("Al,Great food and staff\nBo,Slow and cold soup\n", ["Great food and staff", "Slow and cold soup"]),
        ("Al,Feedback,The zip broke.\nBo,Bug,It is too slow\n", ["The zip broke.", "It is too slow"]),
        ("The food was ok.\nThe patio is nice.\n", ["The food was ok.", "The patio is nice."]),
        ("Great food, slow service\nNice, but loud\n", ["Great food, slow service", "Nice, but loud"]),
        ("Excellent\nToo small\n", ["Excellent", "Too small"]),
    ],
)
def test_read_header_rejects_data_unless_header_is_false(save, content, expected):
    with pytest.raises(InputError, match="looks like data") as error:
        read_table(save(content))
    assert error.value.parameter == "header"
    assert get_texts(read_table(save(content), header=False)) == expected


def test_read_header_accepts_question_or_requested_name(save):
    question = "How was your stay? Please tell us more."
    assert read_table(save(f"name,{question}\nAnn,The room was clean.\n")).text_column == question
    path = save("The best thing was\nThe view\n")
    assert get_texts(read_table(path, text_column="the best thing was")) == ["The view"]


@pytest.mark.parametrize(
    ("name", "text_column", "row_count", "cells"),
    [
        ("qualtrics.csv", "Q2", 3, {"RecordedDate": "2025-03-03 10:15:00", "Q1": "9"}),
        ("surveymonkey.csv", "How was your visit?", 3, {"Which branch did you visit?": "North"}),
        (
            "surveymonkey-grid.csv",
            "How was your visit?",
            2,
            {"Start Date": "2025-02-03 10:00:00", "Rate these: Value": "3"},
        ),
    ],
)
def test_read_header_merges_survey_label_rows(name, text_column, row_count, cells):
    table = read_table(EXPORTS / name)
    assert (table.text_column, table.count()) == (text_column, row_count)
    assert cells.items() <= next(table.rows).items()


def test_read_header_skips_qualtrics_labels_without_import_ids(save):
    path = save("ResponseId,Q1\nResponse ID,What did you think?\nR_1,The nurse was kind.\n")
    assert get_texts(read_table(path)) == ["The nurse was kind."]


def test_build_table_keeps_cells_under_blank_and_repeated_names(save):
    table = read_table(save(",note,note,review\n0,a,b,Good food\n"))
    assert list(table.rows) == [{"column 1": "0", "note": "a", "note (3)": "b", "review": "Good food"}]
