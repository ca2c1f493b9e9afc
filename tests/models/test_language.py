import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_models.models import language
from absa_models.models.language import identify_language


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Die App stürzt ständig ab", "de"),
        ("<p>Die App st&uuml;rzt st&auml;ndig ab</p>", "de"),
        ("DER AKKU IST SEHR SCHLECHT", "de"),
        ("Très mauvais service", "fr"),
        ("La aplicación se cierra sola", "es"),
        ("Não funciona", "pt"),
        ("Werkt niet meer", "nl"),
        ("Çok kötü", "tr"),
        ("Приложение постоянно вылетает", "ru"),
        ("很差", "zh"),
        ("The North Face のジャケットはすぐに破れました", "ja"),
    ],
)
def test_identify_language_names_a_clearly_foreign_language(text, expected):
    assert identify_language(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Great",
        "gud app",
        "nyc prodct",
        "Excellent service",
        "Fantastic pasta carbonara",
        "The crème brûlée and the bœuf bourguignon were très bon",
        "The 小笼包 were great and the staff was very friendly",
        "\uff47\uff52\uff45\uff41\uff54 app",
    ],
)
def test_identify_language_defaults_to_english(text):
    assert identify_language(text) == "en"


@pytest.mark.parametrize(
    "text", ["", "10/10", "👍", "Super", "ZRH-VIE-BKK", "Yum yum yum!", "¯\\_(ツ)_/¯", "<br />"]
)
def test_identify_language_returns_none_for_too_short_text(text):
    assert identify_language(text) is None


def test_identify_language_skips_the_classifier_for_plain_english(monkeypatch):
    monkeypatch.delattr(language, "_load_identifier")
    assert identify_language("The battery died after two days.") == "en"


@given(st.text(st.characters(exclude_categories=[])))
def test_identify_language_accepts_any_string(text):
    code = identify_language(text)
    assert code is None or len(code) == 2


def test_postprocess_returns_no_mentions_for_another_language(build_model):
    model, processor = build_model("hig2cn")
    inputs = processor("Die App stürzt ständig ab", targets=["App"])
    with pytest.warns(UserWarning, match="language 'de' was not analyzed"):
        (result,) = processor.postprocess(inputs, model(**inputs))
    assert (result["aspects"], result["implicit"], result["language"]) == ([], [], "de")
    processor.language = None
    assert processor.postprocess(inputs, model(**inputs))[0]["aspects"][0]["term"] == "App"
