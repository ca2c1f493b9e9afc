"""DHG: Jointly Modeling Aspect and Sentiment with Dynamic Heterogeneous Graph Neural Networks.

Liu, Li, Wu, Su and Sun 2020, arXiv 2004.06427. Equation numbers are the paper's.

Shapes: B sentences, T subword tokens, W words, N = W + 3 nodes (the words, then each sentence's own
positive, negative and neutral node), H the hidden size. In an adjacency matrix, row i receives from column j.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers import initialization
from transformers.utils import ModelOutput

from .configuration_dhg import DhgConfig
from .crf import Crf, crf_loss
from .modeling_base import (
    GraphModel,
    build_encoder,
    build_head_edges,
    compute_label_loss,
    compute_relative_positions,
    pool_words,
)

PAIR_KEY_BASE = 1 << 24  # a pair of token ids (a, b) is stored as a * PAIR_KEY_BASE + b


@dataclass
class DhgOutput(ModelOutput):
    """What DHG computes. The processor decodes it.

    Attributes:
        loss: Equation 11, when labels are given.
        aspect_potentials: [B, W, 3, 3], the CRF's log potentials.
        polarity_logits: [B, W, 3], Equation 8.
        link_probabilities: [B, iterations, W, 3], Equation 9 after each iteration.
        links: [B, iterations, W, 3], the sentiment edges after each iteration.
        opinion_potentials: [B, W, 3, 3], the opinion tagger's log potentials.
        pair_logits: [B, W, W], whether word j is an opinion about word i.
        request_logits: [B, W], whether an opinion word asks for something.
        category_probabilities: [B, W, categories], what each word is about.
    """

    loss: Tensor | None = None
    aspect_potentials: Tensor | None = None
    polarity_logits: Tensor | None = None
    link_probabilities: Tensor | None = None
    links: Tensor | None = None
    opinion_potentials: Tensor | None = None
    pair_logits: Tensor | None = None
    request_logits: Tensor | None = None
    category_probabilities: Tensor | None = None


class Hggnn(nn.Module):
    """A stack of heterogeneous gated graph layers (Equations 3 and 4), which share their weights.

    Departures: Equation 3 shows three edge types; sentiment edges are the fourth. Its bias k only ever
    passes through W, so it is the bias of ``neighbours``.
    """

    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.steps = steps
        self.neighbours = nn.Linear(4 * width, 3 * width)  # every W, for z, r and the candidate
        self.inputs = nn.Linear(width, 3 * width, bias=False)  # V^z, V^r, V
        self.gates = nn.Linear(width, 2 * width, bias=False)  # U^z, U^r
        self.candidate = nn.Linear(width, width, bias=False)  # U

    def forward(self, h: Tensor, input_term: Tensor, graph: Tensor) -> Tensor:
        """Update states [B, N, H], given ``self.inputs(x)`` and the graph [B, N, 4 edge types, N]."""
        width = h.shape[-1]
        edges = graph.flatten(1, 2)  # [B, 4N, N]
        for _ in range(self.steps):
            messages = (edges @ h).reshape(h.shape[0], -1, 4 * width)  # Equation 3, [B, N, 4H]
            gate_term, candidate_term = (self.neighbours(messages) + input_term).split([2 * width, width], -1)
            z, r = torch.sigmoid(gate_term + self.gates(h)).chunk(2, dim=-1)
            h = h + z * (torch.tanh(candidate_term + self.candidate(r * h)) - h)  # Equation 4
        return h


class PairScorer(nn.Module):
    """Our addition: scores each word as an opinion about each other word, from both and their distance."""

    max_distance = 12

    def __init__(self, width: int) -> None:
        super().__init__()
        self.ends = nn.Linear(2 * width, width)
        self.distances = nn.Embedding(2 * self.max_distance + 1, width // 2)
        self.score = nn.Linear(width // 2, 1)

    def forward(self, states: Tensor) -> Tensor:
        """States [B, W, 2H] to logits [B, W, W]."""
        aspect, opinion = self.ends(states).chunk(2, dim=-1)
        distance = self.distances(
            compute_relative_positions(states).clamp(-self.max_distance, self.max_distance)
            + self.max_distance
        )
        return self.score(torch.relu(aspect[:, :, None] + opinion[:, None] + distance))[..., 0]


class StyleResidual(nn.Module):
    """Our addition: one linear head per annotation style, whose output is added to that of a shared head.

    Corpora disagree on spans and on "neutral". The residuals absorb that, so lower layers learn from all.
    """

    def __init__(self, style_count: int, width: int, output_count: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(style_count, width, output_count))

    def forward(self, states: Tensor, styles: Tensor | None) -> Tensor:
        """States [B, W, H] to residuals [B, W, outputs], in each sentence's style [B], by default style 0."""
        return states @ (self.weight[0] if styles is None else self.weight[styles])


def add_sentiment_edges(word_edges: Tensor, links: Tensor) -> Tensor:
    """The graph [B, N, 4, N], from edges between words [B, W, 3, W] and two-way ``links`` [B, W, 3]."""
    pad = nn.functional.pad
    links = links.to(word_edges.dtype)
    to_words = torch.cat([torch.zeros_like(word_edges[:, :, 0]), links], dim=2)  # [B, W, N]
    sentiment = torch.cat([to_words, pad(links.transpose(1, 2), (0, 3))], dim=1)  # [B, N, N]
    return torch.cat([pad(word_edges, (0, 3, 0, 0, 0, 3)), sentiment[:, :, None]], dim=2)


def keep_most_confident(candidates: Tensor, probabilities: Tensor, caps: Tensor) -> Tensor:
    """Algorithm 1's "drop some edges": keep at most ``caps`` [B, 3] of the candidates [B, W, 3].

    The paper matches the degrees to the training set. We do so within each sentence, so that no result
    depends on the batch. Of equally confident words, the earlier stays.
    """
    scores = probabilities.masked_fill(~candidates, -1)
    own, other = scores[:, :, None], scores[:, None]
    ahead = (other > own) | (
        (other == own) & (compute_relative_positions(scores) < 0)[..., None]
    )  # [B, W, W, 3]
    return candidates & (ahead.sum(2) < caps[:, None])


def compute_binary_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Binary cross-entropy, averaged over the labels that are not ignored."""
    return compute_label_loss(nn.functional.pad(logits[..., None], (1, 0)), labels)


class DhgForAspectSentiment(GraphModel):
    """Finds a sentence's aspects and their sentiment together, on a graph that grows as it predicts.

    Departures: the input x is a projection of an encoder's word states or of word vectors. Equation 9 is
    supervised after every iteration, not just the last, since the edges come from the earlier ones.
    Equation 10 averages over the labelled words of the batch.
    """

    config_class = DhgConfig
    pmi_pairs: Tensor

    def __init__(self, config: DhgConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        if config.word_vectors:
            rows, input_width = config.word_vectors
            self.encoder = nn.Embedding(rows, input_width)
        else:
            input_width = config.encoder_config.hidden_size
            self.encoder = build_encoder(config.encoder_config)
        self.dropout = nn.Dropout(config.dropout)
        self.project = nn.Sequential(nn.Linear(input_width, width), nn.LayerNorm(width))
        # Rows: the three sentiment nodes, and with opinions a fourth score for "none", which has no node.
        self.sentiments = nn.Embedding(3 + config.opinions, width)
        self.shared_stack = Hggnn(width, config.steps)
        if config.iterations:
            self.aspect_stack = Hggnn(width, config.steps)
            self.sentiment_stack = Hggnn(width, config.steps)
        self.aspect_crf = Crf(width)
        self.polarity = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 3))
        if config.opinions:
            self.opinion_crf = Crf(2 * width)
            self.pair_scorer = PairScorer(width)
        if config.mentions:
            self.request_head = nn.Linear(2 * width, 1)
        if config.category_count:
            self.category_head = nn.Linear(input_width + 2 * width, config.category_count)
        if config.style_count:
            self.aspect_residual = StyleResidual(config.style_count, width, 9)
            self.polarity_residual = StyleResidual(config.style_count, width, 3)
            if config.opinions:
                self.opinion_residual = StyleResidual(config.style_count, 2 * width, 9)
        if config.edges == "pmi":
            self.register_buffer("pmi_pairs", torch.zeros(config.pmi_pairs, dtype=torch.long))
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, StyleResidual):
            initialization.zeros_(module.weight)
        if isinstance(module, Hggnn):
            # Small message weights and an update-gate bias of -2, so that z starts at sigmoid(-2) = 0.12.
            width = self.config.hidden_size
            initialization.xavier_uniform_(module.neighbours.weight, gain=0.3)
            initialization.copy_(module.neighbours.bias, -2.0 * (torch.arange(3 * width) < width))

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        word_pieces: Tensor,
        heads: Tensor,
        aspect_tags: Tensor | None = None,
        polarity_labels: Tensor | None = None,
        link_labels: Tensor | None = None,
        opinion_tags: Tensor | None = None,
        pair_labels: Tensor | None = None,
        progress: float = 1.0,
        opinion_polarity_labels: Tensor | None = None,
        request_labels: Tensor | None = None,
        category_labels: Tensor | None = None,
        aspect_styles: Tensor | None = None,
        opinion_styles: Tensor | None = None,
    ) -> DhgOutput:
        """Run Algorithm 1. `DhgProcessor` makes the inputs and the labels.

        Args:
            input_ids: [B, T].
            attention_mask: [B, T].
            word_pieces: [B, W, 2], each word's range of subwords.
            heads: [B, W], each word's head; -1 for padding.
            aspect_tags: [B, W], BIO tags.
            polarity_labels: [B, W], for Equation 8.
            link_labels: [B, W], for Equation 9.
            opinion_tags: [B, W], BIO tags.
            pair_labels: [B, W, W], 1 where word j is an opinion about word i.
            progress: The completed proportion of training, from 0 to 1. It schedules teacher forcing.
            opinion_polarity_labels: [B, W], the polarity of opinion words.
            request_labels: [B, W], 1 for the words of a request, and 0 for other opinion words.
            category_labels: [B, W], the category of aspect and opinion words.
            aspect_styles: [B], the annotation style of each sentence's aspects and polarities.
            opinion_styles: [B], that of its opinions.
        """
        config, is_word = self.config, heads >= 0
        if not config.opinions:
            link_labels = polarity_labels  # as in the paper, only aspect words are supervised
        if config.word_vectors:
            subwords = self.encoder(input_ids)
        else:
            subwords = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        encoded = self.dropout(pool_words(subwords, word_pieces))
        words = self.project(encoded)
        x = torch.cat([words, self.sentiments.weight[:3].expand(words.shape[0], 3, -1)], dim=1)  # [B, N, H]

        word_edges = self.build_word_edges(input_ids, word_pieces, heads).to(x.dtype)
        links = torch.zeros_like(words[..., :3], dtype=torch.bool)
        m = n = self.shared_stack(x, self.shared_stack.inputs(x), self.build_graph(word_edges, links))

        link_logits, link_history = [], []
        if config.iterations:
            aspect_input, sentiment_input = self.aspect_stack.inputs(x), self.sentiment_stack.inputs(x)
        for _ in range(config.iterations):
            graph = self.build_graph(word_edges, links)
            m = self.aspect_stack(m, aspect_input, graph)
            n = self.sentiment_stack(n, sentiment_input, graph)
            link_logits.append(n[:, :-3] @ self.sentiments.weight.T)  # Equation 9
            links = self.update_sentiment_edges(links, link_logits[-1], is_word, link_labels, progress)
            link_history.append(links)

        m, n = self.dropout(m[:, :-3]), self.dropout(n[:, :-3])
        aspect_potentials, polarity_logits = self.aspect_crf(m), self.polarity(n)  # Equations 6 and 8
        if config.style_count:
            aspect_potentials = aspect_potentials + self.aspect_residual(m, aspect_styles).unflatten(
                -1, (3, 3)
            )
            polarity_logits = polarity_logits + self.polarity_residual(n, aspect_styles)
        outputs = {
            "aspect_potentials": aspect_potentials,
            "polarity_logits": polarity_logits / config.temperature,
        }
        if config.iterations:
            outputs["link_probabilities"] = torch.stack(link_logits, dim=1).softmax(-1)[..., :3]
            outputs["links"] = torch.stack(link_history, dim=1)
        both = torch.cat([m, n], dim=-1)
        if config.opinions:
            outputs["opinion_potentials"] = self.opinion_crf(both)
            outputs["pair_logits"] = self.pair_scorer(both)
            if config.style_count:
                residual = self.opinion_residual(both, opinion_styles).unflatten(-1, (3, 3))
                outputs["opinion_potentials"] = outputs["opinion_potentials"] + residual
        if config.mentions:
            outputs["request_logits"] = self.request_head(both)[..., 0]
        if config.category_count:
            category_logits = self.category_head(torch.cat([encoded, both], dim=-1))
            outputs["category_probabilities"] = category_logits.softmax(-1)
        if aspect_tags is None or polarity_labels is None or link_labels is None:
            return DhgOutput(**outputs)

        sentiment_loss = compute_label_loss(polarity_logits, polarity_labels)
        if link_logits:  # Equation 10
            link_loss = sum(compute_label_loss(logits, link_labels) for logits in link_logits) / len(
                link_logits
            )
            sentiment_loss = (sentiment_loss + link_loss) / 2
        loss = crf_loss(aspect_potentials, aspect_tags) + config.sentiment_weight * sentiment_loss  # Eq. 11
        if config.opinions and opinion_tags is not None and pair_labels is not None:
            loss = loss + crf_loss(outputs["opinion_potentials"], opinion_tags) / 2
            loss = loss + compute_binary_loss(outputs["pair_logits"], pair_labels) / 4
        if config.mentions and opinion_polarity_labels is not None and request_labels is not None:
            loss = loss + compute_label_loss(polarity_logits, opinion_polarity_labels) / 4
            loss = loss + compute_binary_loss(outputs["request_logits"], request_labels) / 8
        if config.category_count and category_labels is not None:
            loss = loss + compute_label_loss(category_logits, category_labels) / 4
        return DhgOutput(loss=loss, **outputs)

    def build_graph(self, word_edges: Tensor, links: Tensor) -> Tensor:
        """Equation 3's matrices, [B, N, 4, N]. The paper does not say whether their rows are normalised."""
        graph = add_sentiment_edges(word_edges, links)
        return graph / graph.sum(-1, keepdim=True).clamp(min=1) if self.config.average_neighbours else graph

    def build_word_edges(self, input_ids: Tensor, word_pieces: Tensor, heads: Tensor) -> Tensor:
        """Section 2.2's initial graph, [B, W, 3, W]: the "to", "from" and "position" edges."""
        distance = compute_relative_positions(heads).abs()
        if self.config.edges == "pmi":
            ids = input_ids.gather(1, word_pieces[..., 0].clamp(max=input_ids.shape[1] - 1))
            to = torch.isin(ids[:, :, None] * PAIR_KEY_BASE + ids[:, None], self.pmi_pairs) & (distance > 0)
        else:
            to = build_head_edges(heads)
        position = ((distance > 0) & (distance <= self.config.window)).expand_as(to)
        both_words = (heads >= 0)[:, :, None] & (heads >= 0)[:, None]
        return torch.stack([to, to.transpose(1, 2), position], dim=2) & both_words[:, :, None]

    def update_sentiment_edges(
        self, links: Tensor, logits: Tensor, is_word: Tensor, labels: Tensor | None, progress: float
    ) -> Tensor:
        """One iteration's change to the sentiment edges [B, W, 3]: add the confident ones, then drop some."""
        config = self.config
        probabilities = logits.detach().float().softmax(-1)[..., :3]
        added = probabilities > config.link_threshold
        if self.training and labels is not None:
            epoch = progress * config.schedule_epochs
            forcing = config.mu / (config.mu + math.exp(min(epoch / config.mu, 100)))  # 1 - Equation 2
            forced = torch.rand_like(probabilities[:, :1, :1]) < forcing
            kept = torch.rand_like(probabilities[..., :1]) < config.teacher_keep
            true_links = labels[..., None] == torch.arange(3, device=labels.device)
            added = torch.where(forced, true_links & kept, added)
        caps = torch.stack([(is_word.sum(1) * prior).ceil() for prior in config.link_priors], dim=1)
        return keep_most_confident((links | added) & is_word[..., None], probabilities, caps)
