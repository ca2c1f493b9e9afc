import pytest

from absa_models.errors import InputError
from absa_models.reviews import inspect_table, read_table

from ...support.table_files import EXPORTS, GRID, to_csv


@pytest.mark.parametrize(
    ("name", "candidates"),
    [
        ("play-store.csv", ["content"]),
        ("product-before-remarks.csv", ["Customer Remarks"]),
        ("liked-and-disliked.csv", ["Positive_Review", "Negative_Review"]),
        ("no-review-column.csv", []),
    ],
)
def test_find_text_candidates_lists_only_reviews(name, candidates):
    assert inspect_table(EXPORTS / name).candidates == candidates


@pytest.mark.parametrize(
    ("content", "candidates"),
    [
        ("review,words\n5,Light and very quick\n", ["words"]),
        ("id,style\n1,Blue cotton summer dress\n", []),
        ("product\nThe Good Cook\n", []),
        ("productName,Q1\nThe Very Good Cook,It is too long\n", ["Q1"]),
        ("id,Product feedback\n1,It is too long\n", ["Product feedback"]),
        ("id,Q1,reply\n1,It is too long,We are very sorry.\n", ["Q1"]),
    ],
)
def test_find_text_candidates_excludes_ratings_names_and_replies(save, content, candidates):
    assert inspect_table(save(content)).candidates == candidates


@pytest.mark.parametrize(
    ("content", "text_column", "message", "candidates"),
    [
        ("id,pros,cons\n1,Light and very quick,Gets far too hot\n", None, "Several", ("pros", "cons")),
        ("id,stars\n1,5\n", None, "No column holds reviews", ("id", "stars")),
        (to_csv(GRID), ["stars", "body"], "no column 'body'", tuple(GRID[0])),
    ],
)
def test_choose_text_columns_error_carries_candidates(save, content, text_column, message, candidates):
    with pytest.raises(InputError, match=message) as error:
        read_table(save(content), text_column=text_column)
    assert (error.value.parameter, error.value.candidates) == ("text_column", candidates)


def test_choose_text_columns_keeps_requested_order(save):
    table = read_table(save("id,pros,cons\n1,Light,Hot\n"), text_column=["CONS", "pros", "cons"])
    assert table.text_columns == ["cons", "pros"]
