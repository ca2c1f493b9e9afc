import datetime
import decimal
import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from absa_models.errors import InputError
from absa_models.reviews import read_table

from ...support.table_files import get_texts


@pytest.mark.parametrize(
    ("times", "options", "expected"),
    [
        (
            pa.array([datetime.datetime(9999, 12, 31)]),
            {"use_deprecated_int96_timestamps": True},
            "9999-12-31T00:00:00",
        ),
        (pa.array([1_700_000_000_123_456_789], pa.timestamp("ns")), {}, "2023-11-14T22:13:20.123456"),
        (pa.array([1_700_000_000_000_000], pa.timestamp("ms")), {}, 1_700_000_000_000_000),
    ],
    ids=["INT96", "nanoseconds", "out of range"],
)
def test_read_parquet_converts_times(tmp_path, times, options, expected):
    parquet.write_table(pa.table({"review": ["Good food"], "at": times}), tmp_path / "a.parquet", **options)
    assert next(read_table(tmp_path / "a.parquet").rows)["at"] == expected


def test_read_parquet_refuses_only_row_with_invalid_utf8(tmp_path):
    texts = pa.array([b"Good food", b"caf\xe9"]).view(pa.string())
    parquet.write_table(pa.table({"review": texts}), tmp_path / "a.parquet")
    assert get_texts(read_table(tmp_path / "a.parquet")) == ["Good food", None]


def test_read_parquet_reads_directory_in_natural_order(tmp_path):
    with pytest.raises(InputError, match=r"no \.parquet file"):
        read_table(tmp_path)
    for name in "shop=A%20B/part-10", "shop=A%20B/part-2", "shop=C/part-0", "_temporary/part-0":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        parquet.write_table(pa.table({"review": [name[-6:]]}), tmp_path / f"{name}.parquet")
    (tmp_path / "_SUCCESS").touch()
    rows = [(row["shop"], row["review"]) for row in read_table(tmp_path).rows]
    assert rows == [("A B", "part-2"), ("A B", "art-10"), ("C", "part-0")]


@pytest.mark.slow
def test_read_table_gives_same_rows_for_parquet_frame_and_dataset(tmp_path):
    import datasets
    import pandas

    frame = pandas.DataFrame(
        {
            "review": ["Good food", None],
            "day": pandas.to_datetime(["2025-03-04", None]),
            "stars": pandas.array([5, None], dtype="Int64"),
            "price": [decimal.Decimal("9.90"), None],
            "tags": [["a"], []],
        }
    )
    frame.to_parquet(tmp_path / "a.parquet")
    expected = [
        {"review": "Good food", "day": "2025-03-04T00:00:00", "stars": 5, "price": "9.90", "tags": ["a"]},
        {"review": None, "day": None, "stars": None, "price": None, "tags": []},
    ]
    for source in frame, tmp_path / "a.parquet", datasets.Dataset.from_pandas(frame).with_format("numpy"):
        assert json.dumps(list(read_table(source).rows)) == json.dumps(expected)
    assert next(read_table(frame.set_index("stars")).rows)["stars"] == 5
