"""Each benchmark format, on invented lines."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_train import corpora
from absa_train.corpora.detokenization import compute_token_offsets, detokenize_record, remove_whitespace
from absa_train.corpora.records import Label, assign_split, make_record


def load_train_and_dev(name):
    return corpora.load(name, "train") + corpora.load(name, "dev")


def test_semeval14_copies_opinions_only_if_aspects_agree(write_file):
    sentence = '<sentence><text>{}</text><aspectTerm term="fan" polarity="{}" from="{}" to="{}"/></sentence>'
    rows = [("It's a  loud fan.", "negative", 13, 16), ("The fan belt hums.", "neutral", 4, 7)]
    write_file("semeval14/Laptop_Train_v2.xml", f"<s>{''.join(sentence.format(*row) for row in rows)}</s>")
    write_file("aste_v2/14lap/train_triplets.txt", "It 's a loud fan .####[([4], [3], 'NEG')]\n")
    write_file("aste_v2/14lap/dev_triplets.txt", "The fan belt hums .####[([1, 2], [3], 'NEU')]\n")
    other, aligned = sorted(load_train_and_dev("laptop14"), key=lambda record: record["marks_opinions"])
    loud = {"term": "loud", "start": 8, "end": 12}
    assert aligned == {
        "text": "It's a  loud fan.",
        "domain": "laptop",
        "aspects": [{"term": "fan", "start": 13, "end": 16, "polarity": "negative", "opinions": [loud]}],
        "opinions": [loud | {"polarity": "negative"}],
        "marks_aspects": True,
        "marks_opinions": True,
    }
    assert (other["marks_opinions"], other["opinions"]) == (False, [])


def test_semeval15_merges_categories_and_flags_unlabelled_sentences(write_file, list_labels):
    opinion = '<Opinion target="{}" polarity="{}" from="0" to="{}"/>'.format
    write_file(
        "semeval15/ABSA15_Hotels_Test.xml",
        f"<r><sentence><text>Pool: big, cold.</text>{opinion('Pool', 'positive', 4)}"
        f"{opinion('Pool', 'negative', 4)}{opinion('NULL', 'negative', 0)}</sentence>"
        '<sentence OutOfScope="TRUE"><text>Next door is nicer.</text></sentence></r>',
    )
    records = corpora.load("hotels15", "test")
    assert list_labels(records) == [("Pool", 0, "conflict")]
    assert [record["marks_aspects"] for record in records] == [True, False]
    assert corpora.load("hotels15", "train") == []


def test_dmaste_keeps_the_opinions_of_implicit_aspects(write_file, list_labels):
    line = "Don 't buy . The hinge pin is far too weak .####[([-1], [0, 2], 'NEG'), ([5, 6], [8, 10], 'NEG')]"
    write_file("dmaste/home/dev.txt", line + "####Home\r\n")
    (record,) = corpora.load("dmaste/home", "dev")
    assert record["text"] == "Don't buy. The hinge pin is far too weak."
    assert list_labels([record]) == [("hinge pin", 15, "negative")]
    assert [span["term"] for span in record["opinions"]] == ["Don't buy", "far too weak"]


def test_acos_marks_opinions_only_if_none_is_implicit(write_file, list_labels):
    write_file(
        "acos/laptop_quad_dev.tsv", "it ' s a crisp panel\t5,6 A#B 2 4,5\nthe lid fell off\t1,2 A#B 0 -1,-1\n"
    )
    records = corpora.load("acos", "dev")
    assert list_labels(records) == [("panel", 13, "positive"), ("lid", 4, "negative")]
    assert [record["marks_opinions"] for record in records] == [True, False]


def test_oats_repairs_spans_and_keeps_a_review_in_one_split(write_file, list_labels):
    sentence = (
        '<sentence><text>{}</text><Opinion polarity="Positive" target="{}" target_from="{}"/></sentence>'
    )
    rows = [("Yes , mild salsa !", "sals", 11), ("Big jar", "jar", 0), ("Tidy label", "lid", 5)]
    reviews = f"<Review>{''.join(sentence.format(*row) for row in rows)}</Review>"
    reviews += "<Review><sentence><text>Never labelled , but good .</text></sentence></Review>"
    write_file("oats/amazon_ff/Amazon_FF.xml.gz", gzip.compress(f"<r>{reviews}</r>".encode()))
    (records,) = filter(None, (corpora.load("oats/food", split) for split in ("train", "dev", "test")))
    assert list_labels(records) == [("salsa", 10, "positive"), ("jar", 4, "positive")]
    assert [record["marks_aspects"] for record in records] == [True, True, False]


def test_read_unified_tags_groups_adjacent_tags(write_file, list_labels):
    write_file("device_service/device_test.txt", "x####-LRB-=O jog=T-NEG dial=T-NEG -RRB-=O ==O junk=O .\n")
    records = corpora.load("device", "test")
    assert (records[0]["text"], list_labels(records)) == ("(jog dial) = junk.", [("jog dial", 1, "negative")])


def test_labels_without_offsets_are_kept_only_if_unambiguous(write_file, list_labels):
    lines = ["dim $T$ , fair stand.", "panel", "Negative", "dim panel, fair $T$ .", "stand", "Neutral"]
    write_file(
        "tshirt_tv/Television_Test_Gold.xml.seg", "\n".join([*lines, "$T$ or $T$", "cable", "Neutral"])
    )
    (record,) = corpora.load("tv", "test")
    assert list_labels([record]) == [("panel", 4, "negative"), ("stand", 16, "neutral")]
    write_file(
        "shoes_acosi/dev.txt",
        "soft toe , heel rubs heel####[['toe', 'a', 'positive'], ['heel', 'a', 'negative']]",
    )
    records = corpora.load("shoes", "dev")
    assert list_labels(records) == [("toe", 5, "positive")]
    assert not record["marks_aspects"]
    assert not records[0]["marks_aspects"]


def test_paper_copies_stay_tokenized(write_file, list_labels):
    write_file("asgcn/semeval14/laptop_test.raw", "-LRB- $T$ is n't lit\nshift key\n-1\n" * 2)
    records = corpora.load("asgcn/laptop14", "test")
    assert [record["text"] for record in records] == ["-LRB- shift key is n't lit"] * 2
    assert list_labels(records) == [("shift key", 6, "negative")] * 2
    files = {
        "sentence": "odd , fig jam tea",
        "target": "0 0 1 2 1",
        "target_polarity": "0 0 4 4 3",
        "opinion": "1 0 0 0 0",
    }
    for name, line in files.items():
        write_file(f"imn/res15/dev/{name}.txt", line + "\n")
    records = corpora.load("imn/res15", "dev")
    assert list_labels(records) == [("fig jam", 6, "conflict"), ("tea", 14, "neutral")]
    assert records[0]["opinions"] == [{"term": "odd", "start": 0, "end": 3}]


def test_load_reads_tsa_and_raw_reviews(write_file, list_labels):
    target = '{"location": {"begin": 5, "end": 9}, "sentiment": "positive"}'
    write_file("tsa_md/TSA-MD.dev.json", f'[{{"text": "Calm vets", "targets": [{target}]}}]')
    assert list_labels(corpora.load("tsa_md", "dev")) == [("vets", 5, "positive")]
    write_file("raw_reviews/womens_clothing_reviews.csv", 'Title,Review Text\na,"Warm,\nlong"\nb,\n')
    assert corpora.read("clothing") == [make_record("Warm,\nlong", domain="clothing", marks_aspects=False)]


def test_assign_split_is_equal_for_copies():
    raw = [assign_split(f"Table {n} (outside) isn't free.", dev=0.1) for n in range(500)]
    assert raw == [assign_split(f"table {n} -LRB- outside -RRB- is n't free", dev=0.1) for n in range(500)]
    assert 30 < raw.count("dev") < 70


def test_load_rejects_unknown_split():
    with pytest.raises(ValueError, match="no split 'validation'"):
        corpora.load("mams", "validation")


@pytest.mark.parametrize(
    ("tokens", "typed"),
    [
        ("I ca n't , it ' s $ 1 , 200 . 50 ( 20 % off ) !", "I can't, it's $1,200.50 (20% off)!"),
        ('A " deluxe " 15 " bag', 'A "deluxe" 15" bag'),
        ("non - stick pan - sadly bent . . .", "non-stick pan - sadly bent..."),
        ("the cooks ' hats , on / off", "the cooks' hats, on/off"),
    ],
)
def test_detokenize_record_removes_added_spaces(tokens, typed):
    assert detokenize_record(make_record(tokens))["text"] == typed


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"a7é.,'\"-/()$st", "n't", "non"]), min_size=1, max_size=12), st.data())
def test_detokenize_record_preserves_spans(tokens, draws):
    first, last = sorted(draws.draw(st.integers(0, len(tokens) - 1)) for _ in range(2))
    token_offsets = compute_token_offsets(tokens)
    record = detokenize_record(
        make_record(" ".join(tokens), [Label((token_offsets[first][0], token_offsets[last][1]), "neutral")])
    )
    (aspect,) = record["aspects"]
    assert remove_whitespace(record["text"]) == "".join(tokens)
    assert remove_whitespace(record["text"][: aspect["start"]]) == "".join(tokens[:first])
    assert remove_whitespace(aspect["term"]) == "".join(tokens[first : last + 1])
