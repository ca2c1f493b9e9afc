"""The CRF against a list of every tag sequence (DHG, Equations 5 to 7)."""

from itertools import pairwise, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from absa_models.models.batching import IGNORE_INDEX
from absa_models.models.crf import (
    BEGIN,
    INSIDE,
    OUTSIDE,
    Crf,
    crf_loss,
    log_partition,
    spans_to_tags,
    tags_to_spans,
    viterbi_decode,
)


def list_tag_sequences(length):
    sequences = product([OUTSIDE, BEGIN, INSIDE], repeat=length)
    return [tags for tags in sequences if (OUTSIDE, INSIDE) not in pairwise([OUTSIDE, *tags])]


def compute_path_scores(crf, states):
    """The log of the product of Equation 6's potentials, for each well-formed sequence."""
    w, b = crf.transitions.weight.view(3, 3, -1), crf.transitions.bias.view(3, 3)
    return {
        tags: sum(w[step] @ m + b[step] for m, step in zip(states, pairwise([OUTSIDE, *tags]), strict=True))
        for tags in list_tag_sequences(len(states))
    }


def compute_log_total(scores):
    return torch.stack([*scores.values()]).logsumexp(0)


@pytest.fixture
def crf():
    torch.manual_seed(0)
    return Crf(4).requires_grad_(False)


@pytest.mark.parametrize("padded", [6, 7, 8])
def test_log_partition_sums_every_sequence_with_any_padding(crf, padded):
    states, lengths = 3 * torch.randn(6, padded, 4), torch.arange(1, 7)
    expected = [
        compute_log_total(compute_path_scores(crf, row[:length]))
        for row, length in zip(states, lengths, strict=True)
    ]
    actual = log_partition(crf(states), torch.arange(padded) < lengths[:, None])
    torch.testing.assert_close(actual, torch.stack(expected))


@pytest.mark.parametrize("length", range(1, 6))
def test_viterbi_finds_the_best_sequence(crf, length):
    for states in 3 * torch.randn(10, length, 4):
        scores = compute_path_scores(crf, states)
        assert tuple(viterbi_decode(crf(states).numpy())) == max(scores, key=scores.get)


def test_loss_averages_over_words_then_labeled_sentences(crf):
    gold = [(BEGIN, INSIDE, OUTSIDE, BEGIN, BEGIN), (OUTSIDE, BEGIN), ()]
    states, expected = torch.randn(3, 5, 4), 0
    for row, tags in zip(states, gold[:2], strict=False):
        scores = compute_path_scores(crf, row[: len(tags)])
        expected += (compute_log_total(scores) - scores[tags]) / len(tags) / 2
    padded = torch.tensor([[*tags, *[IGNORE_INDEX] * (5 - len(tags))] for tags in gold])
    torch.testing.assert_close(crf_loss(crf(states), padded), expected)


def test_loss_is_zero_without_tags(crf):
    assert crf_loss(crf(torch.randn(2, 3, 4)), torch.full((2, 3), IGNORE_INDEX)) == 0


def test_viterbi_never_starts_a_span_with_an_inside_tag(crf):
    crf.transitions.bias.view(3, 3)[:, INSIDE] = 100
    assert viterbi_decode(crf(torch.randn(3, 4)).numpy()) == [BEGIN, INSIDE, INSIDE]


@given(st.sampled_from(list_tag_sequences(6)))
def test_tags_and_spans_are_inverses(tags):
    spans = tags_to_spans(tags)
    assert len(spans) == tags.count(BEGIN)
    assert tuple(spans_to_tags(spans, len(tags))) == tags


def test_spans_to_tags_keeps_the_first_of_overlapping_spans():
    assert spans_to_tags([range(1, 3), range(2, 4), range(0)], 4) == [OUTSIDE, BEGIN, INSIDE, OUTSIDE]
