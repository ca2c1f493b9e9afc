"""HIG2CN: Exploiting Contextual Target Attributes for Target Sentiment Classification.

Xing and Tsang 2023, arXiv 2312.13766. Equation numbers are the paper's.

Shapes: B targets, T subword tokens, W words, K attributes, N = W + K nodes, H the hidden size.
In an adjacency matrix, row i receives from column j.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput

from .configuration_base import POLARITIES
from .configuration_hig2cn import Hig2cnConfig
from .modeling_base import (
    GraphModel,
    build_encoder,
    build_head_edges,
    compute_label_loss,
    compute_relative_positions,
    masked_mean,
    pool_words,
)

NEUTRAL = POLARITIES.index("neutral")


@dataclass
class Hig2cnOutput(ModelOutput):
    """What HIG2CN computes. BERT-SPC has only the first two.

    Attributes:
        loss: Equation 13, as a mean, when labels are given.
        logits: [B, 3], Equation 11 before its softmax.
        syntax: [B, W, W], the syntax graph.
        attention: [B, W, W], the semantic graph of Equation 2.
        attribute_edges: [B, W, K], the weight of each edge from an attribute.
        position_weights: [B, W], Equation 7.
        word_gates: [B, layers, W], the mean of each word's gate vector (Equation 6).
        attribute_gates: [B, layers, K], the same for attributes.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    syntax: Tensor | None = None
    attention: Tensor | None = None
    attribute_edges: Tensor | None = None
    position_weights: Tensor | None = None
    word_gates: Tensor | None = None
    attribute_gates: Tensor | None = None


class NonLocalAttention(nn.Module):
    """Equations 2 and 3: one attention head over the whole hidden space."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.matrices = nn.Linear(width, 3 * width, bias=False)  # M_q, M_k, M_v

    def forward(self, words: Tensor, is_word: Tensor) -> tuple[Tensor, Tensor]:
        """Word states [B, W, H] to new states and the attention matrix [B, W, W]."""
        queries, keys, values = self.matrices(words).chunk(3, dim=-1)
        scores = queries @ keys.transpose(1, 2) / words.shape[-1] ** 0.5
        attention = scores.masked_fill(~is_word[:, None], -torch.inf).softmax(-1)
        return attention @ values, attention


def build_syntax_graph(heads: Tensor, is_target: Tensor) -> Tensor:
    """Section 5.2's A^syn, [B, W, W]: undirected, with self-loops, and the target's words all joined."""
    edges = build_head_edges(heads)
    loops = (compute_relative_positions(heads) == 0) & (heads >= 0)[..., None]
    return edges | edges.transpose(1, 2) | loops | (is_target[:, :, None] & is_target[:, None])


def build_information_graph(
    syntax: Tensor, attention: Tensor, is_target: Tensor, is_attribute: Tensor, *, alpha: float, beta: float
) -> Tensor:
    """The words' rows of A^hig, [B, W, N]. The attributes' rows are zero, and are left out."""
    between_words = alpha * syntax + (1 - alpha) * attention  # Equation 5
    near_target = (syntax & is_target[:, None]).any(-1)  # rules 1 and 2
    return torch.cat([between_words, beta * (near_target[:, :, None] & is_attribute[:, None])], dim=-1)


def compute_position_weights(is_target: Tensor, is_word: Tensor) -> Tensor:
    """Equation 7, [B, W], by the distance to the nearest target word (its printed range is one too long)."""
    distance = torch.where(is_target[:, None], compute_relative_positions(is_word).abs(), 1 << 20).amin(-1)
    return 1 - distance / (is_word.sum(-1, keepdim=True) + 1)


class CoGate(nn.Module):
    """Equation 6. A gate whose weight is zero is not built."""

    def __init__(self, width: int, target_weight: float) -> None:
        super().__init__()
        weights = {"target": target_weight, "context": 1 - target_weight}
        self.weights = {name: weight for name, weight in weights.items() if weight}
        self.gates = nn.ModuleDict({name: nn.Linear(2 * width, width) for name in self.weights})

    def forward(self, nodes: Tensor, **summaries: Tensor) -> Tensor:
        """Gates [B, N, H] for nodes [B, N, H], given the ``target`` and the ``context`` [B, 1, H]."""
        terms = [
            weight * self.gates[name](torch.cat([nodes, summaries[name].expand_as(nodes)], dim=-1))
            for name, weight in self.weights.items()
        ]
        return torch.sigmoid(sum(terms[1:], terms[0]))


class Hig2cnForTargetSentiment(GraphModel):
    """Gives the sentiment of a target, from a graph of the sentence's words and the target's attributes.

    Open choices: an attribute's vector is the encoder's input embedding of the word, layer-normalized,
    and the same in every layer. The gates and W^a have no layer index, so the layers share them.
    Equation 9 sums over words and attributes, d_i is the row sum, and the position weight is the sender's.
    Departures: encoder states are projected to the hidden size if it differs; see also ``config.residual``.
    """

    config_class = Hig2cnConfig

    def __init__(self, config: Hig2cnConfig) -> None:
        super().__init__(config)
        width, encoder_width = config.hidden_size, config.encoder_config.hidden_size
        self.encoder = build_encoder(config.encoder_config)
        self.dropout = nn.Dropout(config.dropout)
        if config.variant == "bert_spc":
            self.classifier: nn.Module = nn.Linear(encoder_width, 3)
        else:
            embedding_width = self.encoder.get_input_embeddings().embedding_dim
            self.project = nn.Linear(encoder_width, width) if encoder_width != width else nn.Identity()
            self.attention = NonLocalAttention(width)
            self.attribute_norm = nn.LayerNorm(embedding_width)
            self.project_attribute = (
                nn.Linear(embedding_width, width) if embedding_width != width else nn.Identity()
            )
            if config.variant != "no_hig2cn":
                self.co_gate = CoGate(width, config.lambda_)
                self.attribute_matrix = nn.Linear(width, width, bias=False)  # W^a
            self.convolutions = nn.ModuleList(nn.Linear(width, width) for _ in range(config.layers))
            self.classifier = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 3))
        self.post_init()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        word_pieces: Tensor,
        heads: Tensor,
        target_mask: Tensor,
        attribute_ids: Tensor,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
    ) -> Hig2cnOutput:
        """Classify one target per row. `Hig2cnProcessor` makes the inputs.

        Args:
            input_ids: [B, T], the sentence and the target as a pair (Equation 1).
            attention_mask: [B, T].
            word_pieces: [B, W, 2], each word's range of subwords.
            heads: [B, W], each word's head; -1 for padding.
            target_mask: [B, W], 1 for the target's words.
            attribute_ids: [B, K, subwords], each attribute's subwords; -1 for padding.
            token_type_ids: [B, T], for the encoders that use them.
            labels: [B].
        """
        segments = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        subwords = self.encoder(
            input_ids=input_ids, attention_mask=attention_mask, **segments
        ).last_hidden_state
        subwords = self.dropout(subwords)
        graph: dict[str, Tensor] = {}
        if self.config.variant == "bert_spc":
            summary = subwords[:, 0]
        else:
            summary, graph = self.encode_graph(subwords, word_pieces, heads, target_mask > 0, attribute_ids)
        logits = self.classifier(summary)  # Equation 11
        loss = None if labels is None else compute_label_loss(logits, labels)
        shift = self.config.neutral_shift * (torch.arange(3, device=logits.device) == NEUTRAL)
        return Hig2cnOutput(loss=loss, logits=(logits + shift) / self.config.temperature, **graph)

    @torch.no_grad()
    def absorb_shift(self) -> None:
        """Move ``config.neutral_shift`` into the weights, so that it is trained. Logits are unchanged."""
        *_, bias = self.classifier.parameters()
        bias[NEUTRAL] += self.config.neutral_shift
        self.config.neutral_shift = 0.0

    def encode_graph(
        self, subwords: Tensor, word_pieces: Tensor, heads: Tensor, is_target: Tensor, attribute_ids: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Sections 5.1.1 to 5.3. Returns R joined to h_cls, [B, 2H], and the graph for display."""
        config, is_word, length = self.config, heads >= 0, heads.shape[1]
        subwords = self.project(subwords)
        context, encoded = subwords[:, :1], pool_words(subwords, word_pieces)
        words, attention = self.attention(encoded, is_word)
        if config.residual:
            words = words + encoded
        target = masked_mean(words, is_target[:, None])  # Equation 4
        attributes = self.embed_attributes(attribute_ids)

        syntax = build_syntax_graph(heads, is_target)
        is_attribute = attribute_ids[..., 0] >= 0
        hig = build_information_graph(
            syntax, attention, is_target, is_attribute, alpha=config.alpha, beta=config.beta
        )
        weights = compute_position_weights(is_target, is_word)
        graph = {"syntax": syntax, "attention": attention, "attribute_edges": hig[..., length:]}

        normalized, gates = hig / (hig.sum(-1, keepdim=True) + 1), []
        for convolution in self.convolutions:
            messages = torch.cat([words, attributes], dim=1)  # as they are, in Equation 8's plain GCN
            if config.variant != "no_hig2cn":
                gate = self.co_gate(messages, target=target, context=context)
                weighted = [words * weights[..., None], self.attribute_matrix(attributes)]
                messages = gate * torch.cat(weighted, dim=1)
                gates.append(gate.mean(-1))
            words = torch.relu(convolution(normalized.to(messages.dtype) @ messages))  # Equation 9
        if gates:
            stacked = torch.stack(gates, dim=1)
            graph |= {"word_gates": stacked[..., :length], "attribute_gates": stacked[..., length:]}
            graph["position_weights"] = weights
        final_target = self.dropout(masked_mean(words, is_target[:, None]))  # Equation 10
        return torch.cat([final_target, context], dim=-1)[:, 0], graph

    def embed_attributes(self, attribute_ids: Tensor) -> Tensor:
        """Subwords [B, K, subwords] to vectors [B, K, H]."""
        embeddings = self.encoder.get_input_embeddings()(attribute_ids.clamp(min=0))
        pooled = masked_mean(embeddings, attribute_ids[:, :, None] >= 0)[:, :, 0]
        return self.project_attribute(self.attribute_norm(pooled))
