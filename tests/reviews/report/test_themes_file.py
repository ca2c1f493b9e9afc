import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from absa_models.errors import InputError, InputTypeError
from absa_models.reviews.report import (
    Theme,
    assign_themes,
    load_themes,
    read_themes,
    write_themes,
)
from absa_models.reviews.report.discovery import discover_themes
from absa_models.reviews.report.embeddings import embed_as_zeros
from absa_models.reviews.report.mentions import parse_review
from absa_models.reviews.report.themes_file import is_themes_file_edited

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format-1" / "themes"
THEMES = [
    Theme("Café", ("café", "coffee"), description="hot drinks"),
    Theme("Size", ("runs small",), headline=False, categories=("fit and sizing",), match_meaning=False),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "themes.csv"


def test_load_themes_accepts_names_terms_and_descriptions():
    assert load_themes(["Overall"]) == [Theme("Overall", headline=False)]
    assert load_themes([" Ads ", THEMES[0]]) == [Theme("Ads"), THEMES[0]]
    assert load_themes({"A": "battery life", "B": ["cord"], "C": "late or lost parcels"}) == [
        Theme("A", ("battery life",)),
        Theme("B", ("cord",)),
        Theme("C", description="late or lost parcels"),
    ]


@pytest.mark.parametrize(
    ("themes", "error_type"),
    [
        (["Ads", "ads"], InputError),
        ([" "], InputError),
        ([1], InputTypeError),
        ({"A": 1}, InputTypeError),
        (7, InputTypeError),
    ],
)
def test_load_themes_rejects_invalid_themes(themes, error_type):
    with pytest.raises(error_type):
        load_themes(themes)


@settings(
    derandomize=True,
    max_examples=60,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.text("ab s-'=é,|\"1", max_size=9) | st.text(max_size=6), max_size=25))
def test_write_themes_round_trips_any_discovered_themes(path, record, terms):
    records = [record("[-x]") for _ in terms]
    for each, term in zip(records, terms, strict=True):
        each["aspects"][0]["term"] = term
    themes = discover_themes(list(map(parse_review, records)), (), embed_as_zeros)
    write_themes(themes, path, draft=True)
    assert load_themes(path) == themes
    assert not is_themes_file_edited(path)


@pytest.mark.parametrize(
    ("separator", "encoding"), [(",", "utf-8"), (";", "cp1252"), ("\t", "utf-16"), (";", "utf-8-sig")]
)
def test_read_themes_reads_files_saved_by_other_programs(path, separator, encoding):
    write_themes(THEMES, path, draft=True)
    path.write_text(path.read_text("utf-8-sig").replace(",", separator) + separator * 8, encoding)
    assert read_themes(path) == THEMES


def test_read_themes_merges_rows_with_one_name(path):
    path.write_text('Theme,Terms\nPower,"battery, charger"\n\npower,cable | plug\nPrice\n')
    assert read_themes(path) == [Theme("Power", ("battery", "charger", "cable", "plug")), Theme("Price")]


def test_read_themes_needs_only_a_theme_column(path):
    path.write_text("theme\nCrashes and bugs\nAds\nPrice, fees and refunds\n")
    assert read_themes(path) == [Theme("Crashes and bugs"), Theme("Ads"), Theme("Price, fees and refunds")]


def test_read_themes_keeps_the_meaning_of_format_1(record):
    review = record("[-waiters] [-soup] [-crew:staff and service] [-battery life] {food}")
    (result,) = assign_themes([review], FORMAT_1 / "edited.csv")
    assert [item["theme"] for item in result["aspects"]] == ["Staff", "food", None, "battery"]
    assert [theme.headline for theme in read_themes(FORMAT_1 / "edited.csv")] == [True, True, False]


@pytest.mark.parametrize(("name", "expected"), [("draft.csv", False), ("edited.csv", True)])
def test_is_themes_file_edited_recognizes_format_1(path, name, expected):
    shutil.copy(FORMAT_1 / name, path)
    assert is_themes_file_edited(path) is expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("theme,terms,format_version\nA,a,3\n", "format '3'"),
        ("theme,terms,headline\nPower,battery,charger\n", r"'charger', not yes or no. Put \| between"),
        ("theme,terms\nPower,battery,charger\n", r"Put \| between"),
        ("theme,terms\n,battery\n", "no theme name"),
        ("name,words\nPower,battery\n", "not a themes file"),
        ("", "Cannot read the themes in .*empty"),
    ],
)
def test_read_themes_rejects_invalid_files(path, content, message):
    path.write_text(content)
    with pytest.raises(InputError, match=message):
        read_themes(path)


def test_write_themes_replaces_only_an_empty_file_or_an_unedited_draft(path):
    path.touch()
    write_themes(THEMES[:1], path, draft=True)
    write_themes(THEMES, path, draft=True)
    edited = path.read_bytes().replace(b"coffee", b"tea")
    path.write_bytes(edited)
    with pytest.raises(FileExistsError, match="was edited"):
        write_themes(THEMES, path)
    assert path.read_bytes() == edited


def test_write_themes_escapes_formulas(path):
    themes = [Theme("=1+1", ("@home",), description="=A1")]
    write_themes(themes, path)
    assert "'=1+1,'@home,,'=A1" in path.read_text("utf-8-sig")
    assert read_themes(path) == themes
    assert is_themes_file_edited(path)  # only a draft may be replaced
