import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_models.models.normalization import normalize_text
from absa_models.models.segmentation import find_sentences, join_words
from tests.support.text_strategies import TEXTS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a<br>b<BR/>c<br />d</br>e", "a\nb\nc\nd\ne"),
        ("<p class='x'>a</p>", "\n\na\n\n"),
        ('so <a href="x>y" download>good</a>!', "so good!"),
        ("a<!-- note -->b<style>p {}</style>c", "abc"),
        ("&quot;caf&eacute;&#34; &#x1F600; &amp; a&nbspb", '"café" 😀 & a\xa0b'),
        ("it&amp;#39;s &amp;amp; a&lt;br /&gt;b", "it's & a\nb"),
        ("AT&amp;T; &lt;3", "AT&T; <3"),
    ],
)
def test_normalize_text_replaces_markup(text, expected):
    assert normalize_text(text).text == expected


@pytest.mark.parametrize(
    "text",
    [
        "I <3 it >.<",
        "a < b > c",
        "x<a and b>y",
        "<sigh> <mask>",
        "a<b so it's fine",
        "AT&T; &notes; R&D",
        "<!-- a",
    ],
)
def test_normalize_text_keeps_text_that_resembles_markup(text):
    assert normalize_text(text).text == text


@pytest.mark.parametrize("fragment", ["<", "<a ", '<a b="', "<!--", "<script>", "&", "&amp;#", "aB", "abc"])
def test_normalize_text_keeps_a_long_run_of_incomplete_markup(fragment):
    text = fragment * 20_000
    assert normalize_text(text).text == text.replace("&amp;", "&")


@given(TEXTS)
def test_normalize_text_maps_each_visible_character_to_its_source(text):
    normalized = normalize_text(text)
    assert len(normalized.text) == len(normalized.starts) == len(normalized.ends)
    for character, start, end in zip(*normalized, strict=True):
        assert character.isspace() or normalize_text(text[start:end]).text == character


@given(
    st.lists(st.sampled_from(["soup", "Great", "can't", '"', "é", "😀", " & ", ".", ",", " ", "\n"])),
    st.booleans(),
)
def test_html_is_read_like_its_plain_text(parser, fragments, is_bold):
    def read_sentences(text):
        words = parser.split_words(text)
        return [join_words(words[each.start : each.stop])[0] for each in find_sentences(text, words)]

    template = "<b>{}</b>" if is_bold else "{}"
    markup = "".join(template.format(html.escape(each).replace("\n", "<br />")) for each in fragments)
    assert read_sentences(markup) == read_sentences("".join(fragments))
