import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_models.results import Analysis, Aspect
from absa_train.corpora.records import Label, find_occurrences, make_record
from absa_train.rewrites import CHECK, TRAINING, rewrite, rewrite_scores, training_rewrites


def record(text, *triplets, marks_opinions=True):
    labels = [
        Label(find_occurrences(term, text)[0], polarity, find_occurrences(opinion, text))
        for term, opinion, polarity in triplets
    ]
    return make_record(text, labels, domain="restaurant", marks_opinions=marks_opinions)


# One word per scale and polarity makes a rewrite's text predictable.
FIRST_WORDS = replace(
    TRAINING, words={key: words if "quality" in key else words[:1] for key, words in TRAINING.words.items()}
)


def get_rewrite(source, rule, vocabulary=FIRST_WORDS, seed=0):
    items = rewrite(source, source["aspects"][0], vocabulary, seed=seed)
    return next((item for item in items if item.rule == rule), None)


def get_polarities(source):
    return {aspect["term"]: aspect["polarity"] for aspect in source["aspects"]}


PAIR = record(
    "Fresh figs and a quick checkout.", ("figs", "Fresh", "positive"), ("checkout", "quick", "positive")
)


def test_reverse_target_preserves_other_aspect():
    item = get_rewrite(PAIR, "reverse_target")
    assert item.record["text"] == "Stale figs and a quick checkout."
    assert get_polarities(item.record) == {"figs": "negative", "checkout": "positive"}
    assert item.target["opinions"] == [{"term": "Stale", "start": 0, "end": 5}]


def test_reverse_others_preserves_target():
    item = get_rewrite(PAIR, "reverse_others", CHECK)
    assert item.record["text"] == "Fresh figs and a sluggish checkout."
    assert get_polarities(item.record) == {"figs": "positive", "checkout": "negative"}


def test_reverse_target_updates_article():
    source = record("A reasonable corkage fee.", ("corkage fee", "reasonable", "positive"))
    assert get_rewrite(source, "reverse_target").record["text"] == "An expensive corkage fee."


def test_reverse_target_negates_unknown_adjective():
    item = get_rewrite(
        record("The booth was very roomy.", ("booth", "roomy", "positive")), "reverse_target", CHECK
    )
    assert re.fullmatch(r"The booth was (far from|anything but|hardly) roomy\.", item.record["text"])
    assert item.target["polarity"] == "negative"


def test_reverse_target_removes_negation():
    item = get_rewrite(
        record("The figs were not fresh.", ("figs", "not fresh", "negative")), "reverse_target"
    )
    assert (item.record["text"], item.target["polarity"]) == ("The figs were fresh.", "positive")


def test_reverse_target_reverses_aspects_with_shared_opinion():
    source = record("Fresh figs and plums.", ("figs", "Fresh", "positive"), ("plums", "Fresh", "positive"))
    assert set(get_polarities(get_rewrite(source, "reverse_target").record).values()) == {"negative"}
    assert get_rewrite(source, "reverse_others") is None


@pytest.mark.parametrize(
    ("text", "polarity"),
    [
        ("I never saw such fresh figs.", "positive"),
        ("I had hoped for fresh figs.", "negative"),
        ("Fresh figs, what a wonderful day.", "positive"),
        ("Fresh figs, we will come again.", "positive"),
        ("The figs were fresh and we ate them all.", "positive"),
        ("Fresh figs. We ate them all.", "positive"),
        ("The figs were fresh enough.", "positive"),
        ("Fresh figs, they melt in the mouth.", "positive"),
        ("Farm-fresh figs.", "positive"),
        ("The figs come fresh or dried.", "neutral"),
    ],
)
def test_reverse_target_skips_ambiguous_sentences(text, polarity):
    assert get_rewrite(record(text, ("figs", "fresh", polarity)), "reverse_target") is None


def test_rewrite_only_adds_without_marked_opinions():
    source = {**PAIR, "marks_opinions": False}
    assert [item.rule for item in rewrite(source, source["aspects"][0], CHECK)] == ["add_opposites"]


@pytest.mark.parametrize("seed", range(6))
def test_add_opposites_edits_target_sentence(seed):
    source = record("We came at six. The figs were stale! Then we left.", ("figs", "stale", "negative"))
    new = get_rewrite(source, "add_opposites", TRAINING, seed).record
    assert re.fullmatch(r"We came at six\. [A-Z][^.!]+! Then we left\.", new["text"])
    added = get_polarities(new)
    assert added.pop("figs") == "negative"
    assert set(added.values()) == {"positive"}
    assert {term.lower() for term in added} <= set(TRAINING.aspects["venue"])


def test_vocabularies_share_no_word_or_pattern():
    def collect_phrases(vocabulary):
        phrases = [*vocabulary.negations, *vocabulary.clauses, *vocabulary.openers, *vocabulary.closers]
        lists = [*vocabulary.words.values(), *vocabulary.aspects.values()]
        return {*phrases, *(word for words in lists for phrase in words for word in phrase.split())}

    assert not collect_phrases(TRAINING) & collect_phrases(CHECK)
    patterns = " ".join([*TRAINING.negations, *TRAINING.clauses, *TRAINING.openers, *TRAINING.closers])
    check_markers = r"\b(far|anything|hardly|found|turned|their|seemed|while|yet|whereas|though)\b"
    assert not re.search(check_markers, patterns)


def test_training_vocabulary_phrases_are_found_unambiguously():
    patterns = " ".join([*TRAINING.clauses, *TRAINING.openers, *TRAINING.closers])
    opinions = [*TRAINING.words["quality", "positive"], *TRAINING.words["quality", "negative"]]
    for nouns in TRAINING.aspects.values():
        text = " | ".join([patterns, *opinions, *nouns])
        assert [phrase for phrase in [*opinions, *nouns] if len(find_occurrences(phrase, text)) != 1] == []


def test_training_rewrites_are_deterministic_and_distinct():
    texts = [item["text"] for item in training_rewrites([PAIR], added_proportion=0)]
    assert len(texts) == len(set(texts))
    unchanged = {(text.startswith("Fresh figs"), text.endswith("quick checkout.")) for text in texts}
    assert unchanged == {(False, True), (True, False)}
    assert list(training_rewrites([PAIR], added_proportion=1)) == list(
        training_rewrites([PAIR], added_proportion=1)
    )


def test_rewrite_scores_fails_constant_classifier():
    def always_positive(pairs):
        for text, [(start, end)] in pairs:
            yield Analysis(text, [Aspect(text[start:end], start, end, "positive", 1.0, {})])

    unmarked = record("Sweet plums.", ("plums", "Sweet", "positive"), marks_opinions=False)
    scores = rewrite_scores([PAIR, unmarked], always_positive)
    assert (scores["all_right"], scores["all_right_count"]) == (pytest.approx(100 / 3), 3)
    assert (scores["all_right_reversed"], scores["all_right_reversed_count"]) == (0, 2)
    assert [scores[name] for name in ("original", "reverse_others", "add_opposites")] == [100] * 3


OPINIONS = [
    ("excellent", "positive"),
    ("very rude", "negative"),
    ("roomy", "positive"),
    ("awful", "negative"),
]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.permutations(OPINIONS),
    st.lists(
        st.sampled_from(["the {0} was {1}", "an {1} {0}", "{1} {0}", "{0} is so {1}"]), min_size=1, max_size=3
    ),
    st.sampled_from([str, str.upper, str.capitalize]),
    st.sampled_from([TRAINING, CHECK]),
    st.integers(0, 99),
)
def test_rewrite_preserves_offsets_and_labels(opinions, patterns, case, vocabulary, seed):
    triplets = [
        (term, *pair) for term, pair, _ in zip(["booth", "café", "host"], opinions, patterns, strict=False)
    ]
    text = case(
        ", ".join(pattern.format(*triplet) for pattern, triplet in zip(patterns, triplets, strict=True))
    )
    source = record(text + ".", *triplets)
    for target in source["aspects"]:
        items = rewrite(source, target, vocabulary, seed=seed)
        assert items
        for rule, new, moved in items:
            assert moved["term"] == target["term"]
            assert (moved["polarity"] != target["polarity"]) == (rule == "reverse_target")
            assert get_polarities(source).keys() <= get_polarities(new).keys()
            for span in [*new["aspects"], *new["opinions"]]:
                assert (span["start"], span["end"]) in find_occurrences(span["term"], new["text"])
