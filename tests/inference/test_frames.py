"""`AspectAnalyzer.analyze_frame`."""

import pandas as pd
import pytest

from absa_models.errors import InputError, InputTypeError
from absa_models.inference.frames import MENTION_DTYPES

TEXTS = [
    "The soup was great but the battery life is awful.",
    None,
    "",
    "Awful staff, great pool and fine menu",
]
INDEXES = {
    "unsorted": pd.Index([30, 10, 20, 5], name="id"),
    "duplicates": pd.Index(["a", "b", "a", "a"]),
    "levels": pd.MultiIndex.from_product([["x", "y"], [1, 2]], names=["shop", "number"]),
    "dates": pd.date_range("2024-01-01", periods=4, tz="UTC"),
}


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
@pytest.mark.parametrize("dtype", ["object", "string", "category"])
def test_analyze_frame_labels_each_mention_with_its_row(analyzer, index, dtype):
    frame = pd.DataFrame({"review": pd.Series(TEXTS, index=index, dtype=dtype), "stars": 3})
    original = frame.copy()
    mentions = analyzer.analyze_frame(frame, "review")
    expected = [
        (label, mention.term, mention.start, mention.polarity, [opinion.term for opinion in mention.opinions])
        for label, text in zip(index, TEXTS, strict=True)
        for mention in analyzer(text or "").mentions
    ]
    assert [*mentions[["term", "start", "polarity", "opinions"]].itertuples(name=None)] == expected != []
    assert mentions.index.names == index.names
    pd.testing.assert_frame_equal(frame, original)


@pytest.mark.parametrize("texts", [[], [float("nan")], [""]], ids=repr)
def test_analyze_frame_keeps_columns_without_mentions(analyzer, texts):
    mentions = analyzer.analyze_frame(pd.DataFrame({"text": texts}))
    assert mentions.empty
    assert mentions.dtypes.astype(str).to_dict() == MENTION_DTYPES


def test_analyze_frame_lists_columns_when_text_column_is_missing(analyzer):
    with pytest.raises(InputError, match="0 are named 'text'") as caught:
        analyzer.analyze_frame(pd.DataFrame({"review": ["soup"], "stars": [1]}))
    assert (caught.value.parameter, caught.value.candidates) == ("text_column", ("review", "stars"))


@pytest.mark.parametrize(
    ("cell", "error"), [(5, InputTypeError), ("a" * 100_001, InputError)], ids=["int", "long"]
)
def test_analyze_frame_names_row_of_invalid_cell(analyzer, cell, error):
    with pytest.raises(error, match="Row 'b' of column 'text': The text"):
        analyzer.analyze_frame(pd.DataFrame({"text": ["soup", cell]}, index=["a", "b"]))


def test_analyze_frame_rejects_series(analyzer):
    with pytest.raises(InputTypeError, match="to_frame"):
        analyzer.analyze_frame(pd.Series(["soup"]))
