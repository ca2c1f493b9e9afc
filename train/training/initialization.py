"""The model and processor that a run starts from."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import datasets
import torch
from transformers import AutoConfig, AutoTokenizer, PreTrainedConfig, PreTrainedTokenizerBase

from absa_models.checkpoints import BUNDLED_PARSER_PATH, CLOZE_MODEL, Checkpoint, translate_load_errors
from absa_models.errors import InputError
from absa_models.models import (
    MAX_SUBWORDS,
    MODEL_CLASSES,
    NO_LINK,
    PAIR_KEY_BASE,
    DhgConfig,
    DhgForAspectSentiment,
    GraphModel,
    GraphProcessor,
    Hig2cnForTargetSentiment,
    Hig2cnProcessor,
    Parser,
)

from ..recipe import Recipe
from .stages import Stage
from .word_vectors import build_word_table, build_word_tokenizer

PMI_WINDOW = 20


def build_processor(recipe: Recipe, device: torch.device) -> GraphProcessor:
    """Return the processor of the ``start`` model, or a new one, with its cloze model on ``device``."""
    processor = Checkpoint(recipe.start).load_processor() if recipe.start else _create_processor(recipe)
    if isinstance(processor, Hig2cnProcessor) and processor.attributes:
        with translate_load_errors(processor.cloze_model or str(recipe.start)):
            processor.cloze.network.to(device)
    return processor


def _create_processor(recipe: Recipe) -> GraphProcessor:
    processor_class, settings = MODEL_CLASSES[str(recipe.model)][1], recipe.processor
    tokenizer = build_word_tokenizer(recipe.vectors) if recipe.vectors else _load_encoder_tokenizer(recipe)
    if recipe.model == "hig2cn":
        settings = {"cloze_model": CLOZE_MODEL} | settings
    return processor_class(tokenizer, Parser.load(recipe.parser or BUNDLED_PARSER_PATH), **settings)


def _load_encoder_tokenizer(recipe: Recipe) -> PreTrainedTokenizerBase:
    """Return the encoder's tokenizer, or raise `InputError` if the encoder is unsuitable."""
    name = str(recipe.encoder)
    with translate_load_errors(name):
        config = AutoConfig.from_pretrained(name, revision=recipe.revision, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(name, revision=recipe.revision, trust_remote_code=False)
    if config.model_type in MODEL_CLASSES:
        raise InputError(f"{name} is a whole {config.model_type} model. Set it as start, not as encoder.")
    positions = getattr(config, "max_position_embeddings", MAX_SUBWORDS)
    if config.is_encoder_decoder or tokenizer.pad_token_id is None or positions < MAX_SUBWORDS:
        raise InputError(
            f"{name} cannot be the encoder. Choose one like BERT or RoBERTa: without a decoder, "
            f"with a padding token, and with at least {MAX_SUBWORDS} positions."
        )
    return tokenizer


def build_model(stage: Stage, examples: datasets.Dataset, heads: dict[str, Any]) -> GraphModel:
    """Return the model to train, with the config keys ``heads``, and its frozen layers frozen."""
    recipe, initial_checkpoint = stage
    if initial_checkpoint:
        model = _extend_heads(Checkpoint(initial_checkpoint).load_model(), heads)
    else:
        model = _create_model(recipe, examples, recipe.config | heads)
    model.config.temperature = 1.0
    if recipe.start and isinstance(model, Hig2cnForTargetSentiment):
        model.absorb_shift()
    embeddings = (
        model.encoder
        if isinstance(model.encoder, torch.nn.Embedding)
        else model.encoder.get_input_embeddings()
    )
    embeddings.requires_grad_(not recipe.frozen_embeddings)
    for module in model.encoder.modules():
        if isinstance(module, torch.nn.Dropout) and not recipe.encoder_dropout:
            module.p = 0.0
    if recipe.frozen_layers:
        for name, parameter in model.encoder.named_parameters():
            layer = re.search(r"\.(\d+)\.", name)
            if (int(layer[1]) < recipe.frozen_layers) if layer else name.startswith("embeddings"):
                parameter.requires_grad_(False)
    return model


def has_heads(config: PreTrainedConfig, heads: dict[str, Any]) -> bool:
    """Return whether a model with ``config`` has the heads that the config keys ``heads`` describe."""
    return all(getattr(config, key) == value for key, value in heads.items())


def _extend_heads(model: GraphModel, heads: dict[str, Any]) -> GraphModel:
    """Return a model with the config keys ``heads``. Weights that ``model`` lacks are new."""
    if has_heads(model.config, heads):
        return model
    model.config.update(heads)
    extended = type(model)(model.config)
    weights = extended.state_dict()
    for name, weight in model.state_dict().items():
        weights[name][tuple(map(slice, weight.shape))] = weight
    return extended


def _create_model(recipe: Recipe, examples: datasets.Dataset, settings: dict[str, Any]) -> GraphModel:
    model_class = MODEL_CLASSES[str(recipe.model)][0]
    pairs = []
    if recipe.model == "dhg":
        labels = examples["link_labels" if settings.get("opinions", True) else "polarity_labels"][:]
        settings = {"link_priors": compute_link_priors(labels)} | settings
        if settings.get("edges") == "pmi":
            sentences = zip(examples["input_ids"][:], examples["word_pieces"][:], strict=True)
            pairs = find_positive_pmi_pairs([ids[start] for start, _ in pieces] for ids, pieces in sentences)
            settings["pmi_pairs"] = len(pairs)
    if recipe.vectors:
        table = build_word_table(recipe.vectors, recipe.general_vectors)
        model: GraphModel = DhgForAspectSentiment(DhgConfig(word_vectors=list(table.shape), **settings))
        model.encoder.weight.data.copy_(table)
    else:
        with translate_load_errors(str(recipe.encoder)):
            model = model_class.from_encoder(str(recipe.encoder), revision=recipe.revision, **settings)
    if pairs:
        model.get_buffer("pmi_pairs").copy_(torch.tensor(pairs))
    return model


def compute_link_priors(link_labels: list[list[int]]) -> list[float]:
    """Return the proportion of words linked to each sentiment node, where opinions are marked if any are."""
    marked = [labels for labels in link_labels if NO_LINK in labels] or link_labels
    counts = Counter(label for labels in marked for label in labels)
    return [(counts[polarity] + 1) / (counts.total() + 1) for polarity in range(3)]


def find_positive_pmi_pairs(sentences: Iterable[list[int]]) -> list[int]:
    """Return the keys of the word pairs that share a sliding window more often than by chance."""
    windows = [
        sorted(set(ids[start : start + PMI_WINDOW]))
        for ids in sentences
        for start in range(max(len(ids) - PMI_WINDOW, 0) + 1)
    ]
    word_counts = Counter(word for window in windows for word in window)
    pair_counts = Counter(pair for window in windows for pair in combinations(window, 2))
    pairs = [
        (a, b)
        for (a, b), count in pair_counts.items()
        if count * len(windows) > word_counts[a] * word_counts[b]
    ]
    return sorted(key for a, b in pairs for key in (a * PAIR_KEY_BASE + b, b * PAIR_KEY_BASE + a))
