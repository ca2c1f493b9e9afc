import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_models.models.parsing import find_sentence_spans
from absa_models.models.segmentation import find_sentences
from tests.support.text_strategies import PLAIN_TEXTS, TEXTS


def get_forms(parser, text):
    return [word.form for word in parser.split_words(text)]


@given(PLAIN_TEXTS, st.booleans())
def test_words_are_ordered_and_cover_every_letter(parser, text, lowercase):
    end, between = 0, ""
    for word in parser.split_words(text, lowercase=lowercase):
        assert end <= word.start < word.end <= len(text)
        assert word.form.split() == [word.form]
        between, end = between + text[end : word.start], word.end
    assert all(unicodedata.category(character)[0] in "ZCM" for character in between + text[end:])


@given(TEXTS)
def test_sentences_partition_the_words(parser, text):
    words = parser.split_words(text)
    sentences = list(find_sentences(text, words))
    assert all(sentences)
    assert [index for sentence in sentences for index in sentence] == list(range(len(words)))


def test_word_forms_have_one_spelling(parser):
    assert get_forms(parser, "“cafe\u0301’s” bat\xadtery\u200b\x00\ud83dlife") == get_forms(
        parser, '"café\'s" battery life'
    )


@pytest.mark.parametrize("shift", range(8))
def test_long_run_is_split_between_its_words(parser, shift):
    dishes = ["x" * (shift + 2), *["cannoli"] * 30]
    assert [form for form in get_forms(parser, "/".join(dishes)) if form != "/"] == dishes


def test_long_run_is_not_split_before_an_accent(parser):
    assert "".join(get_forms(parser, "a" + "e\u0301" * 100)) == "a" + "é" * 100


@given(TEXTS)
def test_words_of_markup_are_ordered_and_disjoint(parser, text):
    end = 0
    for word in parser.split_words(text):
        assert end <= word.start < word.end <= len(text)
        end = word.end


@pytest.mark.parametrize(
    "marked",
    [
        "Great soup.| Awful staff!!| Why?",
        "great soup.|awful staff",
        "Great soup .|The staff sent a .pdf of it .|I left",
        'He said "wow."| We left (fast!)| and ran',
        "Dr. Lee paid $4.50 at shop.com, e.g. for soup... and tea",
        "Pros|\nGreat screen|\n\nand keys",
        "Pros: size, price| Cons: weight",
        "Some Pros and Cons: size",
        # Joined titles
        "Great coffee|The barista was rude.",
        "Great Coffee|We loved it",
        "AWFUL|The room smelled",
        "good value|Friendly staff",
        "Nice hotel|I'd return",
        "My iPhone, TripAdvisor, easyJet, LinkedIn, PortaPros and microSD",
        "We asked theWaiter twice",
        "See shop.com/newItems",
        # Lowercase lines
        "great food|\nslow service|\r\nnice view",
        "Great food|\nslow service|\nnice view.",
        "the battery lasts all day long|\nthe screen is far too dim for me",
        # Wrapped prose
        "a line that is\r\nwrapped",
        "clean room,\nkind staff\nand a view",
        "The waiter brought our main\ncourses almost an hour later\nthan promised.",
        "we waited for more than an hour before anybody brought our main\ncourses",
    ],
)
def test_find_sentence_spans_ends_sentences_at_the_marks(marked):
    text = marked.replace("|", "")
    actual = [text[start:end] for start, end in find_sentence_spans(text)]
    assert actual == [sentence.strip() for sentence in marked.split("|")]
