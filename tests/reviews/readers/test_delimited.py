import csv

import pytest

from absa_models.errors import InputError
from absa_models.reviews import MalformedRow, read_table

from ...support.table_files import GRID, get_texts, to_csv, to_objects

VARIANTS = {
    "clean": to_csv(GRID),
    "semicolons": to_csv(GRID, delimiter=";"),
    "tabs": to_csv(GRID, delimiter="\t"),
    "bars": to_csv(GRID, delimiter="|"),
    "all quoted": to_csv(GRID, quoting=csv.QUOTE_ALL),
    "CR line ends": to_csv(GRID, lineterminator="\n").replace("\n0", "\r0"),
    "sep line": "sep=;\r\n" + to_csv(GRID, delimiter=";"),
    "unusual sep line": "sep=^\n" + to_csv(GRID, delimiter="^"),
    "byte-order mark": to_csv(GRID).encode("utf-8-sig"),
    "UTF-16": to_csv(GRID, delimiter="\t").encode("utf-16"),
    "Windows-1252": to_csv(GRID).encode("cp1252"),
    "title": "Reviews\n\n" + to_csv(GRID),
    "padded title": "Reviews,,\n,,\n" + to_csv(GRID),
    "title with commas": "Reviews, all shops, March\nExported,2025-03-01\n" + to_csv(GRID),
    "title with commas above semicolons": "Reviews, March\n" + to_csv(GRID, delimiter=";"),
    "empty rows": to_csv([[], GRID[0], ["", "", ""], *GRID[1:3], [], [" "], *GRID[3:], ["", "", ""]]),
    "empty columns": to_csv([["", *row, "", ""] for row in GRID]),
    "spaces in the header": to_csv([["id ", " Review Text ", "stars"], *GRID[1:]]),
    "spaces after commas": "\n".join(", ".join(to_csv([[cell]]).strip() for cell in row) for row in GRID),
    "short last row": to_csv([*GRID[:-1], GRID[-1][:2]]),
    "concatenated exports": to_csv(GRID[:3]) + "\ufeff" + to_csv([GRID[0], *GRID[3:]]),
}


@pytest.mark.parametrize("text_column", [None, "  review TEXT "])
@pytest.mark.parametrize("variant", VARIANTS)
def test_read_delimited_gives_same_rows_for_each_variant(save, variant, text_column):
    table = read_table(save(VARIANTS[variant]), text_column=text_column)
    assert (table.columns, table.text_columns, list(table.rows)) == (
        GRID[0],
        ["Review Text"],
        to_objects(GRID),
    )


@pytest.mark.parametrize("header", ["review", "What they said"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Good food, bad service", "Nice room, rude staff", "Cheap, quick"],
        ["Good food", "Nice room, rude staff, cold tea; never again", "Fine"],
        ["Good food,bad service", "Fine"],
        ["Good food,but the service was slow", "The patio is nice,though the wine was bad"],
        ['"Fresh" fish, they said', 'A 15" screen', "a | b"],
    ],
)
def test_read_delimited_keeps_commas_in_single_column(save, header, lines):
    path = save("\n".join([header, *lines]))
    assert get_texts(read_table(path)) == get_texts(read_table(path, text_column=header)) == lines


def test_read_delimited_splits_header_at_comma_and_space_only_if_rows_agree(save):
    texts = ["Good, cheap", "It is fine"]
    assert get_texts(read_table(save("\n".join(["Comments, suggestions", *texts])))) == texts
    assert get_texts(read_table(save('Q1, who\n"Good, very cheap", Ann\nIt is fine, Bob'))) == [
        "Good, very cheap",
        "It is fine",
    ]


def test_read_delimited_keeps_quoted_blank_in_single_column(save):
    reviews = ["Good, cheap", "", "Two\nlines"]
    assert get_texts(read_table(save(to_csv([["review"], *zip(reviews)])))) == reviews


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('id,review\n1,"Good."\n2,"The service was ba', ["Good.", None]),
        ('id,review,stars\n1,"The "best" food.\nWe will be back.",5\n2,Loud.,1\n', [None, "Loud."]),
        ('id,review,stars\n1,"Good.,5\n2,Bad.,1\n3,At 13",2\n4,Loud.,2\n', [None, "Bad.", 'At 13"', "Loud."]),
        (
            'id\treview\n1\t"Great" food\n2\t"Open\n3\tAt 15"\n4\tOk\n',
            ['"Great" food', '"Open', 'At 15"', "Ok"],
        ),
        ('id,review,stars\n1,"Good, cheap" ,3\n2,"Fine" ,3\n', ["Good, cheap", "Fine"]),
        ("id,review,stars\n1,Good food\nand cheap,5\n2,Loud.,1\n", [None, "Loud."]),
        ("name,review,stars\nAnn,Good food\n\nand cheap,5\nBob,Loud.,1\n", [None, "Loud."]),
        ("id,review\n1,Good food\nand cheap\nand quick, too\n2,Loud.\n", [None, "Loud."]),
        ("id,review,stars\n1,Good food\n2,Loud.\n3,Ok,4\n", ["Good food", "Loud.", "Ok"]),
        ("id,review,stars\n1,Good,5\nTotal: 1 review\n", ["Good", None]),
        (
            "id,review,stars\n1,Good, cheap, quick,5\n2,Good, cheap,\n3,Fine,4,\n4,Good, cheap, 5\n",
            ["Good, cheap, quick", "Good, cheap", "Fine", None],
        ),
    ],
)
def test_read_delimited_neither_merges_nor_invents_rows(save, content, expected):
    assert get_texts(read_table(save(content))) == expected


def test_read_delimited_keeps_content_and_reason_of_malformed_row(save):
    lines = ["id,review,stars", "1,Good,cheap,5", '2,"Never closed, sadly,1', '3,"Fine, really",4', "4,Ok,3"]
    rows = list(read_table(save("\n".join(lines))).rows)
    assert [isinstance(row, MalformedRow) for row in rows] == [True, True, False, False]
    assert "4 cells under 3 columns" in rows[0].reason
    assert "quotation mark" in rows[1].reason
    assert [",".join(row.values()) for row in rows[:2]] == lines[1:3]


def test_read_delimited_accepts_large_cell(save):
    text = "word\n" * 30_000
    assert get_texts(read_table(save(to_csv([["id", "text"], [1, text], [2, "Ok"]])))) == [text, "Ok"]


def test_read_plain_text_gives_one_review_per_line(save):
    path = save('Good, cheap\r\n\r\n"Odd"\u2028one\nLast\ttab', "a.txt")
    assert get_texts(read_table(path)) == ["Good, cheap", '"Odd"\u2028one', "Last\ttab"]


@pytest.mark.parametrize("text", ["Fits well ✓ and washes well", "CAFÉ", "1\xa0½ sizes", "charset=cp1252 é"])
def test_read_text_never_decodes_utf8_as_windows_1252(save, text):
    table = read_table(save(text, "a.txt"), text_column="text")
    assert (get_texts(table), table.notes) == ([text], [])


@pytest.mark.parametrize("text", ["café", "it’s £5", "“ok” – so…", "JALAPEÑO", "Größe", "São João"])
def test_read_text_decodes_windows_1252_with_note(save, text):
    table = read_table(save(text.encode("cp1252"), "a.txt"))
    assert get_texts(table) == [text]
    assert "Windows-1252" in table.notes[0]


@pytest.mark.parametrize("prefix", [b"", b"\xef\xbb\xbf"])
def test_read_text_refuses_only_row_with_invalid_byte(save, prefix):
    content = prefix + "id,review\n1,I don’t like it.\n".encode() + b"2,Nice caf\xe9.\n"
    assert get_texts(read_table(save(content))) == ["I don’t like it.", None]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Отличный сервис, но еда ужасная."),
        ("cp1250", "Obsługa była miła."),
        ("mac_roman", "I don’t like it."),
        ("shift_jis", "料理はとても美味しかったです。"),
        ("utf-16-le", "The food was good."),
    ],
)
def test_read_text_requires_encoding_that_it_cannot_know(save, encoding, text):
    path = save(to_csv([["id", "review"], [1, text]]).encode(encoding))
    with pytest.raises(InputError, match="not valid UTF-8") as error:
        read_table(path)
    assert error.value.parameter == "encoding"
    assert encoding in error.value.candidates
    assert get_texts(read_table(path, encoding=encoding)) == [text]


@pytest.mark.parametrize("encoding", ["latin-99", "hex"])
def test_read_table_rejects_unknown_encoding(save, encoding):
    with pytest.raises(InputError, match="not a known encoding"):
        read_table(save(to_csv(GRID)), encoding=encoding)
