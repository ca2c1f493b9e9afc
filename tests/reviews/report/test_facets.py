from datetime import date

import pytest

from absa_models.errors import InputError
from absa_models.reviews.report.facets import ROLES, find_candidate_columns, read_facet


def read_cells(role, cells, order=None):
    return read_facet(role, None, [{role: cell} for cell in cells], date_order=order)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("Rating,Department Name,Class Name,order_date,Review Date,Time", "Review Date,Class Name,Rating"),
        ("reviewId,userName,score,thumbsUpCount,at,replyContent,repliedAt", "at,,score"),
        ("placeInfo/name,star,publishedDate,user/name", "publishedDate,placeInfo/name,star"),
        ("Hotel_Name,Average_Score,Reviewer_Score,Review_Date", "Review_Date,Hotel_Name,Reviewer_Score"),
        ("Respondent ID,Start Date,End Date", "Start Date,,"),
        ("StartDate,RecordedDate,ResponseId", "RecordedDate,,"),
        ("user.created_at,review.created_at,review.rating", "review.created_at,,review.rating"),
    ],
)  # fmt: skip
def test_find_candidate_columns_recognizes_common_exports(columns, expected):
    found = ["|".join(find_candidate_columns(role, columns.split(","))) for role in ROLES]
    assert found == expected.split(",")


@pytest.mark.parametrize(
    "column",
    [
        "customer_birth_date", "signup_date", "Date of Birth", "birthdate", "DOB", "hire date", "Start Date",
        "user.created_at", "account_created_date", "registration_date", "diagnosis_date", "last_update",
    ],
)  # fmt: skip
def test_find_candidate_columns_returns_personal_dates_only_on_request(column):
    assert find_candidate_columns("date", [column]) == []
    assert find_candidate_columns("date", [column], f" {column.upper()} ") == [column]


def test_find_candidate_columns_rejects_a_missing_column():
    assert find_candidate_columns("date", ["date"], "") == []
    with pytest.raises(InputError, match="no date column 'when'") as caught:
        find_candidate_columns("date", ["day", "stars"], "when")
    assert (caught.value.parameter, caught.value.candidates) == ("date_column", ("day", "stars"))


@pytest.mark.parametrize(
    ("row", "parameter", "candidates"),
    [
        ({"order date": "", "delivery date": ""}, "date_column", ("order date", "delivery date")),
        ({"date": "01/02/2024"}, "date_order", ("dmy", "mdy")),
        ({"date": "soon"}, "date_column", ()),
    ],
)
def test_read_facet_names_the_parameter_that_resolves_an_error(row, parameter, candidates):
    with pytest.raises(InputError) as caught:
        read_facet("date", None, [row])
    assert (caught.value.parameter, caught.value.candidates) == (parameter, candidates)


def test_read_facet_counts_missing_values():
    facet = read_cells("date", ["01/02/2024", "02/02/2024", "soon", None], order="dmy")
    assert facet.values == [date(2024, 2, 1), date(2024, 2, 2), None, None]
    assert "read day first. It is missing for 2 of the reviews (1 unreadable)" in facet.note


def test_read_facet_parses_rating_formats():
    cells = [4, 4.0, "4", "4,0", "4 stars", "4 star rating", "4/5", "4.0 out of 5 stars", "★★★★☆"]
    assert read_cells("rating", [*cells, "", float("nan"), "good"]).values == [4] * 9 + [None] * 3
    assert read_cells("rating", ["3", "9", "8/10"]).values == [3, 9, 8]


@pytest.mark.parametrize("cells", [["4/5", "8/10"], ["4", "5", "8/10"], ["4/5", "8"], [3, 4, 5] * 10 + [99]])
def test_read_facet_rejects_mixed_rating_scales(cells):
    with pytest.raises(InputError, match="mixes scales"):
        read_cells("rating", cells)


def test_read_facet_merges_groups_that_differ_in_case():
    facet = read_cells("group", ["Kettle", " kettle ", "Kettle", "007", 7.0, "NA", ""])
    assert facet.values == ["Kettle", "Kettle", "Kettle", "007", "7", "NA", None]
