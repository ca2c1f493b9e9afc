"""A linear-chain CRF over BIO tags whose transition scores depend on the word (DHG, Equations 5-7)."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

OUTSIDE, BEGIN, INSIDE = range(3)
FORBIDDEN_SCORE = -1e4  # finite in float16


class Crf(nn.Module):
    """Equation 6: ``log phi_i(y', y) = W[y', y] m_i + b[y', y]``.

    Departure: a sentence starts as if after an O, and I may not follow O.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.transitions = nn.Linear(width, 9)

    def forward(self, states: Tensor) -> Tensor:
        """Map states [B, W, H] to log potentials [B, W, previous tag, tag]."""
        forbidden = torch.arange(9, device=states.device) == 3 * OUTSIDE + INSIDE
        return self.transitions(states).masked_fill(forbidden, FORBIDDEN_SCORE).unflatten(-1, (3, 3))


def log_partition(potentials: Tensor, mask: Tensor) -> Tensor:
    """Return the log of Equation 5's denominator, [B], for potentials [B, W, 3, 3] and a mask [B, W].

    It is a product of W matrices in the log semiring, taken pairwise in log2(W) rounds.
    """
    identity = FORBIDDEN_SCORE * (1 - torch.eye(3, device=potentials.device))
    chain = torch.where(mask[..., None, None], potentials, identity)
    while chain.shape[1] > 1:
        if chain.shape[1] % 2:
            chain = torch.cat([chain, identity.expand(len(chain), 1, 3, 3)], dim=1)
        chain = (chain[:, 0::2, :, :, None] + chain[:, 1::2, None, :, :]).logsumexp(dim=-2)
    return chain[:, 0, OUTSIDE].logsumexp(dim=-1)


def crf_loss(potentials: Tensor, tags: Tensor) -> Tensor:
    """Return Equation 7: the negative log likelihood per word, averaged over the sentences with tags.

    Negative ``tags`` [B, W] mark padding, and fill the rows of sentences without labels.
    """
    mask, tags, potentials = tags >= 0, tags.clamp(min=0), potentials.float()
    previous = nn.functional.pad(tags, (1, -1), value=OUTSIDE)
    path = potentials.flatten(-2).gather(-1, (3 * previous + tags)[..., None])[..., 0]
    per_word = (log_partition(potentials, mask) - (path * mask).sum(1)) / mask.sum(1).clamp(min=1)
    return per_word.sum() / mask.any(1).sum().clamp(min=1)


def viterbi_decode(potentials: np.ndarray) -> list[int]:
    """Return the most probable tags for one sentence's potentials [W, 3, 3]. A tie goes to the lower tag."""
    # With three tags, Python floats are several times faster than NumPy calls.
    outside, begin, inside = 0.0, FORBIDDEN_SCORE, FORBIDDEN_SCORE
    backpointers = []
    for step in potentials.transpose(0, 2, 1).tolist():
        scores, pointers = [], []
        for from_outside, from_begin, from_inside in step:
            score, pointer = outside + from_outside, OUTSIDE
            if begin + from_begin > score:
                score, pointer = begin + from_begin, BEGIN
            if inside + from_inside > score:
                score, pointer = inside + from_inside, INSIDE
            scores.append(score)
            pointers.append(pointer)
        outside, begin, inside = scores
        backpointers.append(pointers)
    tags = [[outside, begin, inside].index(max(outside, begin, inside))]
    for pointers in backpointers[:0:-1]:
        tags.append(pointers[tags[-1]])
    return tags[::-1]


def tags_to_spans(tags: Sequence[int]) -> list[range]:
    """Return each B, with the Is after it, as a range of word indices."""
    spans: list[range] = []
    for index, tag in enumerate(tags):
        if tag == BEGIN:
            spans.append(range(index, index + 1))
        elif tag == INSIDE:
            spans[-1] = range(spans[-1].start, index + 1)
    return spans


def spans_to_tags(spans: Iterable[range], length: int) -> list[int]:
    """Invert `tags_to_spans`. Of overlapping spans, the first is kept."""
    tags = [OUTSIDE] * length
    for span in spans:
        if span and not any(tags[span.start : span.stop]):
            tags[span.start : span.stop] = [BEGIN] + [INSIDE] * (len(span) - 1)
    return tags
