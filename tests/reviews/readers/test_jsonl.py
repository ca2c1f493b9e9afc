import json

import pytest

from absa_models.errors import InputError
from absa_models.reviews import inspect_table, read_table

from ...support.table_files import GRID, get_texts, to_json_lines, to_objects

ROWS = to_objects(GRID)
VARIANTS = {
    "lines": to_json_lines(GRID),
    "lines in UTF-16": to_json_lines(GRID).replace("}\n", "}\r\n\r\n").encode("utf-16"),
    "lines with a byte-order mark": to_json_lines(GRID).encode("utf-8-sig"),
    "array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2),
    "array with an object on each line": "[" + ",\n".join(map(json.dumps, ROWS)) + "\n]",
    "array for each page": json.dumps(ROWS[:2]) + "\n" + json.dumps(ROWS[2:]),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped": json.dumps(
        {"message": "All reviews were fetched", "links": [{"rel": "next"}], "data": {"reviews": ROWS}}
    ),
    "keys in another case": json.dumps(
        [ROWS[0], *({k.upper(): v for k, v in row.items()} for row in ROWS[1:])]
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_read_json_gives_same_rows_for_each_variant(save, variant):
    table = read_table(save(VARIANTS[variant], "a.json"))
    assert (table.columns, table.text_column, list(table.rows)) == (GRID[0], "Review Text", ROWS)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_read_json_takes_object_with_text_as_one_row(save, name):
    path = save(json.dumps({"text": "Too small", "replies": [{"text": "We are sorry"}]}), name)
    assert get_texts(read_table(path)) == ["Too small"]


def test_read_json_requires_choice_between_arrays(save):
    path = save(json.dumps({"ios": [{"text": "Too slow"}], "android": [{"text": "Crashes"}]}), "a.json")
    with pytest.raises(InputError) as error:
        read_table(path)
    assert (error.value.parameter, error.value.candidates) == ("sheet", ("ios", "android"))
    assert get_texts(read_table(path, sheet="android")) == ["Crashes"]


def test_read_json_keeps_malformed_lines_with_reason(save):
    lines = [b'{"text": "cut', b"[1]", b'{"text": "caf\xe9"}', b"[" * 9999, b'{"text": "a\\ud83d", "n": NaN}']
    *malformed, last = read_table(save(b"\n".join(lines), "a.jsonl")).rows
    assert [row.reason.split(" (")[0] for row in malformed] == [
        "line 1 is not valid JSON",
        "line 2 is not a JSON object",
        "line 3 has bytes that are invalid in the file's encoding",
        "line 4 is not valid JSON",
    ]
    assert malformed[0] == {"unread line": '{"text": "cut'}
    assert last == {"text": "a\ufffd", "n": None}


def test_read_json_lines_requires_encoding_if_no_row_decodes(save):
    path = save('{"review": "The café was good."}\n'.encode("cp1252"), "a.jsonl")
    with pytest.raises(InputError) as error:
        read_table(path)
    assert error.value.parameter == "encoding"
    assert get_texts(read_table(path, encoding="cp1252")) == ["The café was good."]


@pytest.mark.parametrize("text_column", [None, "Review.Text"])
def test_expand_nested_text_flattens_only_object_with_review(save, text_column):
    review = {"title": "It is not good.", "text": "The zip is bad.", "stars": 2}
    path = save(json.dumps({"product": "Blue cotton dress", "review": review, "user": {"age": 3}}), "a.jsonl")
    table = read_table(path, text_column=text_column)
    expected = {
        "product": "Blue cotton dress",
        **{f"review.{key}": review[key] for key in review},
        "user": {"age": 3},
    }
    assert (table.text_column, table.columns, list(table.rows)) == ("review.text", [*expected], [expected])
    assert read_table(inspect_table(path)).text_column == "review.text"


def test_expand_nested_text_prefers_top_level_text(save):
    row = {"text": "Too small", "reply": {"text": "We are sorry."}}
    table = read_table(save(json.dumps(row), "a.jsonl"))
    assert (table.text_column, list(table.rows)) == ("text", [row])
