"""The configuration of DHG."""

from typing import Any

from .configuration_base import GraphConfig


class DhgConfig(GraphConfig):
    """DHG (Liu et al. 2020, arXiv 2004.06427). Its other arguments are `GraphConfig`'s.

    Args:
        word_vectors: The (rows, columns) of a table of word vectors, used when there is no encoder.
        steps: The layers of each HGGNN stack.
        iterations: The rounds of Algorithm 1. 0 is the "without DHG" ablation.
        window: Position edges reach this many words each way.
        average_neighbours: A node aggregates the mean of its neighbours of each edge type, not their sum.
        edges: ``"syntax"``, or ``"pmi"`` for the ablation that links words which occur together.
        pmi_pairs: How many such pairs of words the model holds.
        link_threshold: Epsilon: a word links to a sentiment node above this probability.
        link_priors: The proportion of training words that link to each sentiment node. It caps their edges.
        mu: Equation 2's constant, for a schedule of ``schedule_epochs`` that is fitted to the run.
        schedule_epochs: See ``mu``.
        teacher_keep: The proportion of true edges that teacher forcing keeps.
        sentiment_weight: Lambda of Equation 11.
        opinions: Our addition: tag opinion words, pair them with aspects, and let words link to no node.
        mentions: Our addition, which needs ``opinions``: give opinion words a polarity and a request flag, so
            that an opinion without an aspect is an implicit mention.
        category_count: Our addition: the number of categories. The processor holds their names.
        style_count: Our addition: the number of annotation styles that have a residual head. Inference uses
            style 0. The processor holds their names.
    """

    model_type = "dhg"

    word_vectors: list[int] | None = None
    steps: int = 3
    iterations: int = 2
    window: int = 3
    average_neighbours: bool = False
    edges: str = "syntax"
    pmi_pairs: int = 0
    link_threshold: float = 0.75
    link_priors: list[float] | tuple[float, ...] = (1.0, 1.0, 1.0)
    mu: float = 12.0
    schedule_epochs: int = 200
    teacher_keep: float = 0.2
    sentiment_weight: float = 1.0
    opinions: bool = True
    mentions: bool = False
    category_count: int = 0
    style_count: int = 0

    def __post_init__(self, **kwargs: Any) -> None:
        if self.edges not in ("syntax", "pmi"):
            raise ValueError(f"edges must be 'syntax' or 'pmi', got {self.edges!r}.")
        if self.mentions and not self.opinions:
            raise ValueError("mentions=True requires opinions=True.")
        super().__post_init__(**kwargs)
