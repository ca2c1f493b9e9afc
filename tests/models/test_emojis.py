import pytest
import spacy
from emoji import EMOJI_DATA

from absa_models.models.emojis import find_emoji, get_emoji_name
from absa_models.models.parsing import WordSplitter
from absa_models.models.segmentation import find_sentences, join_words

FAMILY = "👨\u200d👩\u200d👧"


@pytest.fixture(scope="module")
def splitter():
    return WordSplitter(spacy.blank("en"))


@pytest.mark.parametrize(
    ("text", "forms", "line"),
    [
        ("amazing😀", ["amazing", "😀"], "amazing grinning face"),
        ("soup🤮,bread👍🏽", ["soup", "🤮", ",", "bread", "👍🏽"], "soup face vomiting ,bread thumbs up"),
        (f"for {FAMILY}s", ["for", FAMILY, "s"], "for (family man woman girl) s"),
        ("🇩🇪🇫🇷", ["🇩🇪", "🇫🇷"], "germany france"),
        ("❤\ufe0f❤\ufe0f 👍👍🏿", ["❤\ufe0f" * 2, "👍", "👍🏿"], "red heart thumbs up thumbs up"),
        pytest.param("bad" + "😡 😡" * 500, ["bad", "😡" * 5], "bad enraged face", id="repeats"),
        ("food ⭐⭐⭐⭐ bar ⭐", ["food", "⭐⭐⭐⭐", "bar", "⭐"], "food 4 stars bar star"),
        ("🐶\u200d🍕", ["🐶\u200d🍕"], "dog face pizza"),
        ("Kindle® #1", ["Kindle", "®", "#", "1"], "Kindle® #1"),
    ],
)
def test_emoji_is_one_word_that_the_encoder_reads_by_name(splitter, text, forms, line):
    words = splitter.split_words(text)
    assert [word.form for word in words] == forms
    assert join_words(words)[0] == line


def test_find_emoji_matches_every_sequence_of_the_table():
    for sequence in EMOJI_DATA:
        if sequence[0] not in "©®™":
            assert list(find_emoji(f"a{sequence}b")) == [(sequence, 1, 1 + len(sequence))]
            assert "skin tone" not in get_emoji_name(sequence)


def test_emoji_after_a_full_stop_belongs_to_the_preceding_sentence(splitter):
    text = "The soup. 🤮 Nice view."
    assert list(find_sentences(text, splitter.split_words(text))) == [range(4), range(4, 7)]


def test_has_content_accepts_emoji_and_rejects_punctuation(splitter):
    assert [word.has_content for word in splitter.split_words("ok 👍 ! 5")] == [True, True, False, True]
