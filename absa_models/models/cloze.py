"""HIG2CN's domain- and target-constrained cloze test (section 4 of the paper)."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
from spacy.lang.en.stop_words import STOP_WORDS
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM, PreTrainedModel, PreTrainedTokenizerBase

from .batching import Arrays, Feature, Runner, TorchRunner
from .hub_mixin import load_tokenizer
from .segmentation import Word, join_words
from .tokenization import MAX_SUBWORDS, SubwordEncoder

CANDIDATE_COUNT = 500


class ClozeInput(NamedTuple):
    """A sentence, split around its target."""

    before: list[Word]
    target: list[Word]
    after: list[Word]
    domain: str = ""


class MaskPredictor(nn.Module):
    """A frozen masked language model that predicts only the one mask of each row."""

    def __init__(self, model: PreTrainedModel, mask_id: int) -> None:
        super().__init__()
        self.model = model.requires_grad_(False).eval()
        self.mask_id = mask_id
        # The head over the vocabulary costs half as much as the encoder, so it gets only the mask's state.
        model.base_model.register_forward_hook(self._select_mask_state, with_kwargs=True)

    def _select_mask_state(
        self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any], output: Any
    ) -> None:
        is_mask = (args[0] if args else kwargs["input_ids"]) == self.mask_id
        output.last_hidden_state = (output.last_hidden_state * is_mask[..., None]).sum(1, keepdim=True)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> dict[str, Tensor]:
        """Return the most probable ids for each row's mask and their probabilities, [B, CANDIDATE_COUNT]."""
        logits = self.model(input_ids=input_ids, attention_mask=attention_mask).logits[:, 0]
        probabilities, ids = logits.float().softmax(-1).topk(min(CANDIDATE_COUNT, logits.shape[-1]))
        return {"ids": ids, "probabilities": probabilities}


class ClozePredictor:
    """Predicts the words that could replace a target, with a masked language model."""

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self.tokenizer, self.subword_encoder = tokenizer, SubwordEncoder(tokenizer)
        self.network = MaskPredictor(model, tokenizer.mask_token_id)
        self.padding = {"input_ids": tokenizer.pad_token_id, "attention_mask": 0}
        self.runner: Runner = TorchRunner(self.network, self.padding)
        self._words: dict[int, str] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Replace the runner, which may hold an ONNX session, and omit the cache."""
        return vars(self) | {"runner": TorchRunner(self.network, self.padding), "_words": {}}

    @classmethod
    def from_pretrained(cls, name: str, **hub_options: Any) -> Self:
        """Load a masked language model by its Hub id or directory.

        Raises:
            ValueError: The model has no trained masked-LM head.
        """
        model, loading_info = AutoModelForMaskedLM.from_pretrained(
            name, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **hub_options
        )
        if loading_info["missing_keys"]:  # a newly initialized head would predict random words
            raise ValueError(
                f"{name!r} has no trained masked-LM head. Use a model such as 'FacebookAI/roberta-base'."
            )
        return cls(model, load_tokenizer(name, **hub_options))

    def __call__(
        self, inputs: Sequence[ClozeInput], k: int, *, constrained: bool = True
    ) -> list[list[tuple[str, float]]]:
        """Return the ``k`` most probable words for each input, with their probabilities."""
        rows = self.runner([self.build_features(each, constrained=constrained) for each in inputs])
        return [self.decode(row, k) for row in rows]

    def build_features(self, cloze_input: ClozeInput, *, constrained: bool = True) -> Feature:
        """Encode ``domain . target . sentence``, or only the sentence, with one mask for the whole target."""
        before, target, after, domain = cloze_input
        encode, tokenizer = self.subword_encoder.encode_phrase, self.tokenizer
        constraints = [domain, join_words(target)[0]] if constrained else []
        prompt = encode(" ".join(f"{each} ." for each in constraints if each))[: MAX_SUBWORDS // 2]
        max_context_length = (MAX_SUBWORDS - len(prompt)) // 2
        # Joining from the target's last word keeps the space after the target only if the text has one.
        line, offsets = join_words([target[-1], *after])
        input_ids = [
            tokenizer.cls_token_id,
            *prompt,
            *encode(join_words(before)[0])[-max_context_length:],
            tokenizer.mask_token_id,
            *encode(line[offsets[0][1] :], prefix="")[:max_context_length],
            tokenizer.sep_token_id,
        ]
        return {"input_ids": input_ids, "attention_mask": [1] * len(input_ids)}

    def decode(self, row: Arrays, k: int) -> list[tuple[str, float]]:
        """Return the first ``k`` distinct words among the candidates, with their probabilities."""
        predictions: dict[str, float] = {}
        for token_id, probability in zip(row["ids"].tolist(), row["probabilities"].tolist(), strict=True):
            if len(predictions) == k:
                break
            if word := self._decode_word(token_id):
                predictions.setdefault(word, probability)
        return list(predictions.items())

    def _decode_word(self, token_id: int) -> str:
        """Return the token in lower case, or "" if it is a stop word, punctuation or only part of a word."""
        if token_id not in self._words:
            word = self.subword_encoder.backend.decode([token_id]).strip()
            is_word = (
                len(word) > 1 and word.isalpha() and self.subword_encoder.encode_phrase(word) == [token_id]
            )
            self._words[token_id] = word.lower() if is_word and word.lower() not in STOP_WORDS else ""
        return self._words[token_id]
