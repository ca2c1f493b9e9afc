"""What the two models share: an encoder, and words pooled from its subwords.

Shapes: B sentences, T subword tokens, W words, D the encoder's width, H the graph layers' width.
"""

from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import (
    AutoConfig,
    AutoModel,
    AutoProcessor,
    PreTrainedConfig,
    PreTrainedModel,
    initialization,
)

from .batching import IGNORE_INDEX
from .hub_mixin import HUB_OPTIONS, CheckpointWriter, HubMixin, resolve_checkpoint_path


class GraphModel(HubMixin, PreTrainedModel):  # type: ignore[misc]
    """The base class of both models. ``encoder`` holds the pretrained weights, and nothing else does."""

    _supports_sdpa = True
    config_class: Any
    encoder: Any

    @classmethod
    def from_encoder(cls, name: str, *, revision: str | None = None, **settings: Any) -> Self:
        """Return a model with random graph layers, configured by ``settings``, on a pretrained encoder."""
        encoder_config = AutoConfig.from_pretrained(name, revision=revision, dtype=torch.float32)
        encoder_config.name_or_path = ""  # it may be a private directory
        model = cls(cls.config_class(encoder_config=encoder_config, **settings))
        pretrained = remove_pooler(AutoModel.from_pretrained(name, revision=revision))
        model.encoder.load_state_dict(pretrained.state_dict())
        return model

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **options: Any) -> Any:
        """As in transformers, but never from a pickle. The model remembers where its processor is."""
        name, options["use_safetensors"] = pretrained_model_name_or_path, True
        loaded = super().from_pretrained(name, *args, **options)
        if name is not None:
            shared = {key: options[key] for key in (*HUB_OPTIONS, "trust_remote_code") if key in options}
            model: Any = loaded[0] if isinstance(loaded, tuple) else loaded
            model.load_processor = partial(
                AutoProcessor.from_pretrained, resolve_checkpoint_path(name), **shared
            )
        return loaded

    def load_processor(self) -> Any:
        """The processor of the checkpoint that this model came from."""
        raise ValueError("This model has no checkpoint to take its processor from. Add processor=...")

    def push_to_hub(self, repo_id: str, *, processor: Any = None, **options: Any) -> Any:
        """Upload the model with its code and ``processor``, by default the one that it was saved with.

        The other options are transformers', but ``private`` is on by default.
        """
        return CheckpointWriter([self, processor or self.load_processor()]).push_to_hub(repo_id, **options)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        # The encoder initializes itself. Its std of 0.02 makes activations vanish in narrow, deep layers.
        if isinstance(module, nn.Linear):
            initialization.xavier_uniform_(module.weight)
            if module.bias is not None:
                initialization.zeros_(module.bias)
        else:
            super()._init_weights(module)


def build_encoder(config: PreTrainedConfig) -> PreTrainedModel:
    """Return an encoder with random weights."""
    return remove_pooler(AutoModel.from_config(config))


def remove_pooler(encoder: Any) -> PreTrainedModel:
    """Remove the pooler, which would get no gradient and so break distributed training."""
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    return encoder


def masked_mean(states: Tensor, members: Tensor) -> Tensor:
    """Average states [B, N, D] over each group of ``members`` [B, G, N]. An empty group gives zeros."""
    weights = members.to(states.dtype)
    return (weights / weights.sum(-1, keepdim=True).clamp(min=1)) @ states


def pool_words(states: Tensor, word_pieces: Tensor) -> Tensor:
    """Subword states [B, T, D] to word states [B, W, D], given each word's range of subwords [B, W, 2]."""
    positions = torch.arange(states.shape[1], device=states.device)
    return masked_mean(states, (word_pieces[..., :1] <= positions) & (positions < word_pieces[..., 1:]))


def build_head_edges(heads: Tensor) -> Tensor:
    """Heads [B, W], -1 for padding, to a matrix [B, W, W] that is true where j is the head of i."""
    positions = torch.arange(heads.shape[1], device=heads.device)
    return (heads[..., None] == positions) & (positions[:, None] != positions)


def compute_relative_positions(words: Tensor) -> Tensor:
    """The matrix [W, W] of j - i, for any tensor [B, W, ...]."""
    positions = torch.arange(words.shape[1], device=words.device)
    return positions - positions[:, None]


def compute_label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy, averaged over the labels that are not `IGNORE_INDEX`; zero if there is none."""
    total = nn.functional.cross_entropy(logits.flatten(0, -2).float(), labels.flatten(), reduction="sum")
    return total / (labels != IGNORE_INDEX).sum().clamp(min=1)
