import pickle
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers.pre_tokenizers import ByteLevel
from transformers import AutoTokenizer, RobertaTokenizer, XLMRobertaTokenizer

from absa_models.models import DhgProcessor
from absa_models.models.tokenization import SubwordEncoder
from tests.support.text_strategies import TEXTS


@pytest.fixture(scope="module", params=["wordpiece", "bytes", "sentencepiece"])
def tokenizer(request, encoder_directory):
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if request.param == "bytes":
        tokens = [*special, *sorted(ByteLevel.alphabet()), "Ġs"]
        return RobertaTokenizer(
            vocab={token: index for index, token in enumerate(tokens)}, merges=[("Ġ", "s")]
        )
    if request.param == "sentencepiece":
        tokens = ["\u2581", "\u2581soup", *string.ascii_letters, *string.punctuation]
        return XLMRobertaTokenizer(vocab=[(token, -float(token in tokens)) for token in [*special, *tokens]])
    return AutoTokenizer.from_pretrained(encoder_directory)


def test_encode_maps_each_word_to_its_subwords(parser, tokenizer):
    words = parser.split_words("soup, was (so) fine")
    feature = SubwordEncoder(tokenizer).encode(words, pair=words[:1])
    assert feature["input_ids"] == tokenizer(" soup, was (so) fine", " soup").input_ids
    spelled = [
        tokenizer.decode(feature["input_ids"][start:end]).strip() for start, end in feature["word_pieces"]
    ]
    assert spelled == [word.form for word in words]


def test_special_tokens_in_a_text_are_plain_text(parser, tokenizer):
    encoder = pickle.loads(pickle.dumps(SubwordEncoder(tokenizer)))
    text = "a " + " ".join(tokenizer.all_special_tokens)
    special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    assert not special & {
        *encoder.encode(parser.split_words(text))["input_ids"][1:-1],
        *encoder.encode_phrase(text),
    }


@given(TEXTS, st.sampled_from([1, 3, 30]))
def test_windows_fit_the_encoder_and_partition_the_words(parser, tokenizer, text, repeats):
    text, owned = text * repeats, []
    for feature in DhgProcessor(tokenizer, parser).build_features([{"text": text}]):
        assert len(feature["input_ids"]) <= 512
        assert len(feature["words"]) == len(feature["heads"]) == len(feature["word_pieces"]) <= 96
        assert all(
            0 <= index < len(feature["input_ids"]) for pair in feature["word_pieces"] for index in pair
        )
        owned += feature["words"][slice(*feature["own"])]
    assert owned == parser.split_words(text, lowercase=True)
