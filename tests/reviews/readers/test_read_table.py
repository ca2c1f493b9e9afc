import gc
import gzip
import io
import random
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_models.errors import InputError, InputTypeError
from absa_models.reviews import read_table, read_texts

from ...support.table_files import GRID, SERIALIZERS, damage, get_texts, to_csv, to_objects

WORKBOOKS = ("book.xlsx", "book.ods")
FILE_NAMES = [pytest.param(name, marks=[pytest.mark.slow] * (name in WORKBOOKS)) for name in SERIALIZERS]
CELLS = st.text(st.sampled_from([*'ab ,;\t|"\n\r07é’€ñÃ©', "😀", "好", "\u2028"]), max_size=12)


@pytest.mark.parametrize("name", FILE_NAMES)
def test_read_table_neither_loses_nor_invents_rows(tmp_path, name):
    @settings(derandomize=True, deadline=None, max_examples=8 if name in WORKBOOKS else 25)
    @given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6))
    def check_round_trip(cells):
        grid = [["id", "review", "note"], *([str(index), *pair] for index, pair in enumerate(cells))]
        (tmp_path / name).write_bytes(SERIALIZERS[name](grid))
        assert list(read_table(tmp_path / name, text_column="review").rows) == to_objects(grid)

    check_round_trip()


@pytest.mark.parametrize("name", FILE_NAMES)
def test_read_table_gives_clean_text_or_input_error_for_damaged_bytes(save, name):
    """Damage changes at most a few characters of a review that is read. It never garbles the others."""
    texts = [f"The café didn’t serve “dish {index}”, sadly." for index in range(8)]
    data = SERIALIZERS[name]([["id", "review"], *([str(index), text] for index, text in enumerate(texts))])
    rng = random.Random(0)
    for _ in range(8 if name in WORKBOOKS else 40):
        try:
            found = list(read_texts(save(damage(data, rng), name)))
        except InputError:
            continue
        assert not any("\ufffd" in text or "â€" in text or "Ã©" in text for text in found)


@pytest.mark.parametrize("name", [name for name in FILE_NAMES if name.values != ("unicode.txt",)])
def test_read_table_detects_format_of_stream(name):
    table = read_table(io.BytesIO(SERIALIZERS[name](GRID)))
    gc.collect()
    assert list(table.rows) == to_objects(GRID)
    path = table.path
    del table
    gc.collect()
    assert not path.exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.jsonl", "\n", "empty"),
        ("a.json", "[]", "empty"),
        ("a.csv", b"\x89PNG\0\0\0\0\x81\x8d", "not valid UTF-8"),
        ("a.csv", "<!DOCTYPE html>\n<p>Please sign in to export your reviews</p>", "web page"),
        ("a.xls", "<html><table><tr><td>review", "web page"),
        ("a.json", '[\n{"text": "Good"},\n{"text": "Ba', "not valid JSON.*line 3"),
        ("a.parquet", "id,text,more,columns", "^a.parquet is damaged"),
        ("a.csv.gz", gzip.compress(to_csv(GRID).encode())[:-20], "damaged"),
        pytest.param("a.csv", "id,text\n" + 'a","b\n' * 500, "left open", id="open quotes"),
        pytest.param("a.csv", "text" + ",a" * 20_000, "16,384 columns", id="too wide"),
        ("a.docx", "", "Save it as one of .csv"),
    ],
)
def test_read_table_names_cause_and_no_directory(save, tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        read_table(save(content, name))
    assert str(tmp_path) not in str(error.value)


def test_read_table_rejects_missing_file_and_wrong_type(tmp_path):
    with pytest.raises(FileNotFoundError, match="no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputTypeError, match="got list"):
        read_table(["Good food"])


@pytest.mark.parametrize("name", FILE_NAMES)
def test_read_table_limits_decompressed_size(save, name):
    path = save(SERIALIZERS[name]([["text"], *[["word " * 2000]] * 50]), name)
    with pytest.raises(InputError, match=r"more than 0\.1 MB"):
        read_table(path, max_bytes=100_000)


def test_read_table_limits_size_of_archive_members(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", " " * 200_000)
    with pytest.raises(InputError, match=r"more than 0\.1 MB"):
        read_table(tmp_path / "a.xlsx", max_bytes=100_000)


def test_read_table_applies_row_limit_and_default_size_limit(save):
    path = save(to_csv(GRID))
    assert len(get_texts(read_table(path, max_rows=4))) == 4
    with pytest.raises(InputError, match="more than 3 rows"):
        read_table(path, max_rows=3)
    with path.open("r+b") as file:
        file.truncate(500_000_001)
    with pytest.raises(InputError, match=r"500 MB.*JSON Lines or Parquet"):
        read_table(path)
