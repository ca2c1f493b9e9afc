import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_models.models import targets
from absa_models.models.targets import (
    MAX_MENTIONS,
    PhraseMatcher,
    TargetContextExtractor,
    TargetError,
    find_targets,
)


@pytest.mark.parametrize(
    ("marked", "phrase"),
    [
        ("[Menu], [MENU] and menus, submenu, menu2", "menu"),
        ("the [battery \n life]", " Battery life "),
        ("[cafe\u0301] or [CAFÉ], not cafe", "café"),
        ("[café]", "cafe\u0301"),
        ("cafe\u0301 or [cafe]", "cafe"),
        ("[chef’s] soup", "chef's"),
        ("the [chef]’s soup", "chef"),
        ("_[soup]_ ❤️[soup]❤️", "soup"),
        ("[bat\xadtery\u200blife]", "battery life"),
        ("[STRASSE], [Straße]", "straße"),
        ("[C++] and C", "c++"),
        ("[(a.*)] ab", "(a.*)"),
        ("[so so] so", "so so"),
        ("life, [battery life] battery", "battery life"),
        ("कि [क]", "क"),
        ("<p>[fish &amp; chips]</p>", "fish & chips"),
        ("dirty&nbsp;[caf&eacute;]", "café"),
        ("<b>[battery</b> life]", "battery life"),
        ("Great [coffee]The staff", "coffee"),
        ("my [fooBar] broke", "foobar"),
        ("my [foobar] broke", "fooBar"),
    ],
)
def test_find_targets_matches_whole_words_in_any_spelling(marked, phrase):
    text = actual = marked.replace("[", "").replace("]", "")
    for start, end in reversed(find_targets(text, [phrase])):
        actual = f"{actual[:start]}[{actual[start:end]}]{actual[end:]}"
    assert actual == marked


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=12), st.data())
def test_find_targets_agrees_with_substring_search(letters, data):
    first = data.draw(st.integers(0, len(letters) - 1))
    text, phrase = " ".join(letters), " ".join(letters[first : first + data.draw(st.integers(1, 3))])
    expected, end = [], 0
    while (start := text.find(phrase, end)) >= 0:
        expected.append((start, end := start + len(phrase)))
    assert find_targets(text, [phrase]) == expected


def test_find_targets_indexes_the_text_once(monkeypatch):
    read, units = [], targets._split_units
    monkeypatch.setattr(targets, "_split_units", lambda text: read.append(len(text)) or units(text))
    phrases = [f"the part{number}" for number in range(500)]
    text = ", ".join(phrases)
    assert [text[start:end] for start, end in find_targets(text, phrases)] == phrases
    assert sum(read) < 2 * len(text)


def test_find_targets_limits_the_mention_count():
    assert len(find_targets("a " * MAX_MENTIONS, ["a"])) == MAX_MENTIONS
    with pytest.raises(TargetError, match="more than 5,000 mentions"):
        find_targets("a " * 100, iter(lambda: "a", None))  # endless


@pytest.mark.parametrize(
    ("target", "max_distance", "expected"),
    [
        ((13, 18), 9, ["the", "Decor", "wise is fine ."]),
        ((15, 20), 1, ["the De", "corwi", "se is"]),
        ((3, 12), 0, ["", "soup . the", ""]),
    ],
)
def test_context_window_is_the_sentence_split_at_the_target(parser, target, max_distance, expected):
    text = "My soup. the Decorwise is fine. Bye."
    parts = TargetContextExtractor(text, parser.split_words(text)).get_context_window(
        *target, max_distance=max_distance
    )
    assert [" ".join(word.form for word in part) for part in parts] == expected


@pytest.mark.parametrize("phrase", ["br", "span", "nbsp", "sou", "", " "])
def test_phrase_matcher_finds_no_markup_and_no_partial_word(phrase):
    assert PhraseMatcher("cold<br>soup&nbsp;<span>today</span>").find_spans(phrase) == []
