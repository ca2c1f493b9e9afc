import pickle

import spacy
import srsly
from hypothesis import example, given
from hypothesis import strategies as st
from spacy.tokens import Doc

from absa_models.models import parsing

ENGLISH = spacy.blank("en")
TEXTS = ["The 65W charger that I bought in 2024 died, sadly.", "Zzyzx's crème brûlée 😀 was worth $4.50"]


def test_predict_heads_agrees_with_the_unmodified_pipeline(parser):
    saved = srsly.msgpack_loads(parser.to_bytes())
    config = spacy.util.load_config_from_str(saved["config"])
    nlp = spacy.util.load_model_from_config(config).from_bytes(saved["weights"])
    sentences = [parser.split_words(text) for text in TEXTS]
    docs = [
        Doc(nlp.vocab, [word.form for word in words], sent_starts=[word is words[0] for word in words])
        for words in sentences
    ]
    assert parser.predict_heads(sentences) == [[token.head.i for token in nlp(doc)] for doc in docs]


def test_vocabulary_growth_is_bounded(parser, monkeypatch):
    monkeypatch.setattr(parsing, "MAX_CACHED_WORDS", 20)
    parser = pickle.loads(pickle.dumps(parser))
    string_count = len(parser.nlp.vocab.strings)
    expected = parser.predict_heads([parser.split_words(TEXTS[0])])
    parser.split_words(" ".join(f"word{number}x" for number in range(1000)))
    assert len(parser.nlp.vocab.strings) < string_count + 200
    assert parser.predict_heads([parser.split_words(TEXTS[0])]) == expected


@given(st.from_regex(r"[A-Za-z][a-z]{1,5}[,.!?]?", fullmatch=True))
@example("cannot,")
@example("Mr.")
@example("dont")
def test_split_words_agrees_with_spacy_on_plain_words(parser, text):
    assert [word.form for word in parser.split_words(text)] == [token.text for token in ENGLISH(text)]
