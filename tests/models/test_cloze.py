"""The cloze test, against the lists in the HIG2CN paper (Figure 2 and Table 6)."""

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

from absa_models import ClozeTest

BROWSER = "Speaking of the browser, it too has problems."


@pytest.fixture(scope="module")
def bert():
    return ClozeTest.from_pretrained(
        "google-bert/bert-base-uncased", revision="86b5e0934494bd15c9632b12f734a8a67f723594"
    )


@pytest.fixture
def tiny_cloze(encoder_directory):
    return ClozeTest.from_pretrained(encoder_directory, device="cpu")


def decode_model_input(cloze, *args, **kwargs):
    recorded, run = [], cloze.cloze.runner
    cloze.cloze.runner = lambda features: recorded.extend(features) or run(features)
    cloze(*args, **kwargs)
    return " ".join(cloze.cloze.tokenizer.convert_ids_to_tokens(recorded[0]["input_ids"]))


@pytest.mark.network
@pytest.mark.parametrize(
    ("domain", "target", "text", "attributes"),
    [
        ("laptop", "browser", BROWSER, "laptop browser internet web computer tablet mac phone"),
        (
            "laptop",
            "Boot time",
            "Boot time is super fast, around anywhere from 35 seconds to 1 minute.",
            "boot speed startup drive access",
        ),
        (
            "restaurant",
            "fettuccine alfredo",
            "Entrees include classics like lasagna, fettuccine alfredo and chicken parmigiana.",
            "pasta spaghetti tomato pizza salad",
        ),
    ],
    ids=["figure 2", "table 6 row 1", "table 6 row 2"],
)
def test_cloze_reproduces_the_word_lists_of_the_paper(bert, domain, target, text, attributes):
    actual = bert(text, target=target, domain=domain, k=len(attributes.split()))
    assert [word for word, _ in actual] == attributes.split()


@pytest.mark.network
def test_unconstrained_cloze_omits_domain_words(bert):
    assert (
        not {"laptop", "browser"} & dict(bert(BROWSER, "browser", domain="laptop", constrained=False)).keys()
    )


@pytest.mark.parametrize(
    ("options", "prompt"),
    [
        ({"domain": "screen"}, "screen . battery life . "),
        ({}, "battery life . "),
        ({"domain": " "}, "battery life . "),
        ({"domain": "screen", "constrained": False}, ""),
    ],
)
def test_template_has_one_mask_in_the_sentence_of_the_target(tiny_cloze, options, prompt):
    text = "Fine price. The battery life, great. Awful battery life."
    assert (
        decode_model_input(tiny_cloze, text, "battery life", **options)
        == f"[CLS] {prompt}the [MASK] , great . [SEP]"
    )


def test_mask_token_in_a_text_is_plain_text(tiny_cloze):
    tokens = decode_model_input(tiny_cloze, "[MASK] soup [MASK] [SEP]", "[mask] soup", domain="[MASK]")
    assert (tokens.count("[MASK]"), tokens.count("[SEP]")) == (1, 1)


def test_probabilities_equal_those_of_the_full_model(tiny_cloze, encoder_directory):
    tokenizer = tiny_cloze.cloze.tokenizer
    inputs = tokenizer("soup . the [MASK] was fine", return_tensors="pt")
    with torch.no_grad():
        expected = AutoModelForMaskedLM.from_pretrained(encoder_directory)(**inputs).logits[0, 4].softmax(0)
    actual = tiny_cloze("The soup was fine", "soup", k=4)
    assert len(actual) == 4
    assert dict(actual) == pytest.approx(
        {word: expected[tokenizer.vocab[word]].item() for word, _ in actual}, rel=1e-5
    )


def test_decode_drops_stop_words_punctuation_and_partial_words(tiny_cloze):
    tokens = ["the", ",", "soup", "##s", "[SEP]", "[UNK]", "x", "7", "menu", "pool"]
    row = {
        "ids": np.array(tiny_cloze.cloze.tokenizer.convert_tokens_to_ids(tokens)),
        "probabilities": np.arange(10, 0, -1),
    }
    assert tiny_cloze.cloze.decode(row, 2) == [("soup", 8), ("menu", 2)]


def test_from_pretrained_rejects_a_model_without_a_masked_lm_head(encoder_directory, tmp_path):
    for part in (AutoModel, AutoTokenizer):
        part.from_pretrained(encoder_directory).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="no trained masked-LM head"):
        ClozeTest.from_pretrained(tmp_path)


@pytest.mark.parametrize("k", [0, -1, 51, 2.5, "5", None])
def test_cloze_rejects_an_invalid_k(tiny_cloze, k):
    with pytest.raises(ValueError, match="k must be an integer from 1 to 50"):
        tiny_cloze("Fine soup", "soup", k=k)
