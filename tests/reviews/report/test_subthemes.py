from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_models.reviews.report.embeddings import embed_as_zeros, embed_texts
from absa_models.reviews.report.subthemes import OPINION_SIMILARITY, TERM_SIMILARITY, merge_labels


def merge_in_order(labels, embed=embed_as_zeros, similarity=OPINION_SIMILARITY):
    counts = Counter({label: len(labels) - index for index, label in enumerate(labels)})
    merged = merge_labels(counts, embed, similarity)
    return [merged[label] for label in labels]


def test_merge_labels_merges_inflections_and_longer_phrases():
    assert set(merge_in_order(["crashes", "crashed", "keeps crashing", "it crashes on start"])) == {"crashes"}
    assert set(merge_in_order(["not work", "not working", "not work on android"])) == {"not work"}


def test_merge_labels_separates_negations():
    labels = ["work", "not work", "not", "not open"]
    assert merge_in_order(labels) == labels


@pytest.mark.network
def test_merge_labels_merges_synonyms_and_separates_antonyms():
    assert set(merge_in_order(["terrible", "horrible"], embed_texts)) == {"terrible"}
    assert set(merge_in_order(["luggage", "baggage"], embed_texts, TERM_SIMILARITY)) == {"luggage"}
    antonyms = ["runs small", "runs large", "sleeves too long", "sleeves too short", "thin", "thick"]
    assert merge_in_order(antonyms, embed_texts) == antonyms


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from(["not", "a", "load", "loads", "slow", "map"]), min_size=1).map(" ".join)
    )
)
def test_merge_labels_maps_every_label_to_a_leader(labels):
    merged = merge_labels(Counter(labels), embed_as_zeros, OPINION_SIMILARITY)
    assert merged.keys() == set(labels)
    assert all(merged[leader] == leader for leader in merged.values())
