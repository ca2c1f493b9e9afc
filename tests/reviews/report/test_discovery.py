import pytest

from absa_models.reviews.report import Theme, assign_themes, build_report
from absa_models.reviews.report.discovery import WHOLE_PRODUCT


@pytest.fixture
def find_theme_names(record):
    """Discovers themes from marked-up texts with their counts, and returns each text's first theme."""

    def find(counts):
        records = [record(text) for text, count in counts.items() for _ in range(count)]
        assigned = assign_themes(map(record, counts), build_report(records).themes)
        return [(each["aspects"] + each["implicit"])[0]["theme"] for each in assigned]

    return find


def test_discover_themes_uses_categories(find_theme_names):
    counts = {"[-crew:staff and service]": 9, "[+attendants:staff and service]": 6, "<-late:delivery>": 1}
    assert find_theme_names(counts) == ["Staff and service", "Staff and service", "Delivery"]


def test_discover_themes_gives_a_frequent_term_without_a_category_its_own_theme(find_theme_names):
    counts = {
        "[-lecture:content]": 6,
        "[-lectures:quality]": 3,
        "[+plot:content]": 2,
        "this [+course:overall]": 9,
    }
    assert find_theme_names(counts) == ["Lecture", "Lecture", "Content", WHOLE_PRODUCT]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"battery": 5, "batteries": 2, "battery life": 9, "life": 3}, "Battery,Battery,Battery,Life"),
        ({"dress": 50, "color": 9, "dress color": 2, "color of the dress": 1}, "Dress,Color,Color,Color"),
        ({"sound": 4, "quality": 9, "sound quality": 3}, "Sound,Quality,Sound"),
        ({"ice cream": 30, "cream": 2, "mint ice cream": 1}, "Ice cream,Cream,Ice cream"),
    ],
)
def test_discover_themes_merges_terms_without_categories_by_spelling(find_theme_names, counts, expected):
    assert find_theme_names({f"[-{term}]": count for term, count in counts.items()}) == expected.split(",")


@pytest.mark.network
def test_discover_themes_merges_terms_without_categories_by_meaning(find_theme_names):
    counts = {"[-staff]": 3, "[-crew]": 2, "[+attendants]": 1, "[-sleeves]": 2}
    assert find_theme_names(counts) == [*["Staff and service"] * 3, "Sleeves"]


def test_discover_themes_sets_apart_the_names_of_the_product(record):
    texts = ["I love this [+dress]", "[+These pants] rock", "The [-fabric] tore", "[+It] is fine"] * 6
    assert build_report(map(record, [*texts, "I hate this [-fabric]"])).themes == [
        Theme(
            WHOLE_PRODUCT, ("dress", "pants"), headline=False, categories=("overall",), match_meaning=False
        ),
        Theme("Fabric", ("fabric",), match_meaning=False),
    ]
