import copy

import pytest

from absa_models.errors import InputError
from absa_models.reviews.report import Theme, assign_themes, iter_records_with_themes

APP_THEMES = ["Crashes and bugs", "Ads", "Missing features"]


@pytest.fixture
def assign(record):
    def assign_text(marked, themes, **options):
        (result,) = assign_themes([record(marked, **options)], themes)
        return [item["theme"] for item in result["aspects"] + result["implicit"]]

    return assign_text


@pytest.mark.network
@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("<-Keeps freezing:bugs and crashes>", "Crashes and bugs"),
        ("The [-app:bugs and crashes] {force closes}", "Crashes and bugs"),
        ("{Too many} [-pop-ups:ads]", "Ads"),
        ("{Please add} a [?dark mode:features]", "Missing features"),
        ("{Annoying} [-adverts]", "Ads"),
        ("The [-soup:food] was {cold}", None),
        ("<+Love it:overall>", None),
    ],
)
def test_assign_themes_matches_names_by_meaning(assign, marked, expected):
    assert assign(marked, APP_THEMES) == [expected]


@pytest.mark.network
def test_assign_themes_uses_descriptions(assign):
    themes = {"Team A": "late flights, cancellations", "Team B": "everything about meals and drinks"}
    assert assign("[-Pasta:food] <-five hours late:delays and cancellations>", themes) == ["Team B", "Team A"]


@pytest.mark.network
def test_assign_themes_prefers_a_listed_term_to_meaning(assign):
    themes = {"Ads": [], "Team B": ["pop-up", "video ads"]}
    assert assign("[-pop-ups:ads] <-plays video ads:ads> [-adverts:ads]", themes) == [
        "Team B",
        "Ads",
        "Team B",
    ]


@pytest.mark.network
def test_assign_themes_uses_the_category_alone_for_other_languages(assign):
    assert assign("<-stürzt ständig ab:bugs and crashes>", APP_THEMES, language="de") == ["Crashes and bugs"]
    assert assign("[-广告:ads] {太多}", APP_THEMES, language="zh") == ["Ads"]


@pytest.mark.network
def test_assign_themes_lets_an_added_name_take_its_term_from_a_listed_category(assign):
    themes = [Theme("Seats", categories=("seats and space",), match_meaning=False), "Legroom"]
    assert assign("[-legroom:seats and space] [-recline:seats and space]", themes) == ["Legroom", "Seats"]


def test_assign_themes_keeps_every_record_and_leaves_the_input_unchanged(record):
    records = [record("[-lids] [+cord]"), {**record(""), "status": "empty"}]
    original = copy.deepcopy(records)
    first, second = assign_themes(iter(records), [Theme("Lid", match_meaning=False)])
    assert [item.pop("theme") for item in first["aspects"]] == ["Lid", None]
    assert [first, second] == records == original


def test_assign_themes_raises_if_meanings_cannot_be_compared(record):
    with pytest.raises(OSError, match="disabled"):
        assign_themes([record("[-lid]")], ["Lid"])


def test_iter_records_with_themes_validates_themes_before_reading_records():
    with pytest.raises(InputError, match="'Batteries' is in both 'Power' and 'Parts'"):
        iter_records_with_themes(iter(()), {"Power": ["battery"], "Parts": ["Batteries"]})


@pytest.mark.network
def test_assign_themes_gives_an_overall_theme_only_general_opinions(assign):
    marked = "[-Staff:staff and service] [-parking:location] <-Never again:overall>"
    assert assign(marked, ["Hotel overall", "Service"]) == ["Service", None, "Hotel overall"]
