"""HIG2CN's processor: targets to sentences with cloze attributes, and the model's scores to polarities."""

import copy
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from transformers import PreTrainedTokenizerBase

from .batching import Arrays, Feature
from .cloze import ClozeInput, ClozePredictor
from .configuration_base import POLARITIES
from .hub_mixin import HUB_OPTIONS, resolve_checkpoint_path
from .parsing import Parser
from .processing_base import (
    TOKENIZER_FILES,
    GraphProcessor,
    ProcessorBatch,
    build_span_record,
    decode_polarity,
    find_files,
)
from .segmentation import Word, join_words
from .targets import Target, TargetContextExtractor, TargetError, find_targets
from .tokenization import MAX_SUBWORDS

CONTEXT_WINDOW_WORDS = 48
CLOZE_DIRECTORY = "cloze"
OPENING_MARK, CLOSING_MARK = Word("«", 0, 0), Word("»", 0, 0)


class Hig2cnProcessor(GraphProcessor):
    """Prepares targets for `Hig2cnForTargetSentiment`, and decodes its outputs.

    Args:
        cloze_model: The Hub id or directory of the frozen masked language model, which loads on first use.
            ``None`` means the ``cloze`` directory of the checkpoint.
        cloze_revision: Its revision.
        attributes: K, the number of attributes per target.
        mark_target: Not in the paper: the encoder reads the target between marks, which distinguishes two
            mentions of one word. The marks are not graph nodes.

    Example:
        >>> inputs = processor("Great service but dreadful food!", targets=["food"], domain="restaurant")
        >>> processor.postprocess(inputs, model(**inputs))[0]["aspects"]
    """

    settings = (*GraphProcessor.settings, "cloze_model", "cloze_revision", "attributes", "mark_target")
    labels = ("labels",)

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        parser: Parser,
        *,
        cloze_model: str | None = None,
        cloze_revision: str | None = None,
        attributes: int = 5,
        mark_target: bool = False,
        **settings: Any,
    ) -> None:
        super().__init__(tokenizer, parser, **settings)
        self.cloze_model, self.cloze_revision, self.attributes = cloze_model, cloze_revision, attributes
        self.mark_target = mark_target
        self.checkpoint = ""
        self.hub_options: dict[str, Any] = {}
        self._can_reload_cloze = True

    def __getstate__(self) -> dict[str, Any]:
        """Omit the Hub token, and the cloze model if it can be loaded again without one."""
        state = vars(self) | {"hub_options": dict(self.hub_options)}
        if not isinstance(state["hub_options"].pop("token", None), str) and self._can_reload_cloze:
            state.pop("cloze", None)  # so that use does not change the pickle
        return state

    @cached_property
    def cloze(self) -> ClozePredictor:
        """The cloze model, which loads on first access."""
        if self.cloze_model is None:
            subfolder = Path(self.hub_options.get("subfolder") or "", CLOZE_DIRECTORY).as_posix()
            find_files(
                self.checkpoint, TOKENIZER_FILES, options := self.hub_options | {"subfolder": subfolder}
            )
            return ClozePredictor.from_pretrained(self.checkpoint, **options)
        overrides = {"revision": self.cloze_revision, "subfolder": ""}
        return ClozePredictor.from_pretrained(self.cloze_model, **self.hub_options | overrides)

    @property
    def padding(self) -> dict[str, int]:
        """The model's inputs, each with the value that pads it."""
        return super().padding | {"target_mask": 0, "attribute_ids": -1, "token_type_ids": 0}

    def __call__(self, text: str, targets: Sequence[Target], domain: str | None = None) -> ProcessorBatch:
        """Return the model's inputs for one text: one row per mention of a target."""
        return self._build_batch([build_target_record(text, targets, domain)])

    def build_features(self, records: Sequence[Mapping[str, Any]], *, labels: bool = False) -> list[Feature]:
        """Return one feature per item of each record's ``aspects``; with ``labels``, except conflicts."""
        features, cloze_inputs = [], []
        for index, record in enumerate(records):
            text, domain = record["text"], join_words(self._split_words(record.get("domain") or ""))[0]
            extractor = TargetContextExtractor(text, self._split_words(text), one_sentence=self.pretokenized)
            for aspect in record["aspects"]:
                if labels and aspect["polarity"] not in POLARITIES:
                    continue
                feature, cloze_input = self._encode_window(extractor, aspect["start"], aspect["end"])
                feature["record"] = index
                if labels:
                    feature["labels"] = POLARITIES.index(aspect["polarity"])
                features.append(feature)
                cloze_inputs.append(cloze_input._replace(domain=domain))
        self._add_heads(features)
        predictions = self.cloze(cloze_inputs, self.attributes) if self.attributes else [[] for _ in features]
        for feature, attributes in zip(features, predictions, strict=True):
            rows = [self.subword_encoder.encode_phrase(word) for word, _ in attributes] or [[]]
            width = max(1, *map(len, rows))
            feature["attributes"] = attributes
            feature["attribute_ids"] = [row + [-1] * (width - len(row)) for row in rows]
        return features

    def _encode_window(
        self, extractor: TargetContextExtractor, start: int, end: int
    ) -> tuple[Feature, ClozeInput]:
        """Encode the target's sentence, narrowed until it fits the encoder."""
        for max_distance in (CONTEXT_WINDOW_WORDS, CONTEXT_WINDOW_WORDS // 4, 2, 0):
            before, target, after = extractor.get_context_window(start, end, max_distance=max_distance)
            feature = self._encode_pair(before, target, after)
            if len(feature["input_ids"]) <= MAX_SUBWORDS:
                feature["words"], feature["span"] = [*before, *target, *after], (start, end)
                feature["target_mask"] = [0] * len(before) + [1] * len(target) + [0] * len(after)
                return feature, ClozeInput(before, target, after)
        raise TargetError(f"The target at {(start, end)} is too long for the encoder. Use a shorter span.")

    def _encode_pair(self, before: Sequence[Word], target: Sequence[Word], after: Sequence[Word]) -> Feature:
        """Encode Equation 1's input: the sentence and the target as a pair."""
        if not self.mark_target:
            return self.subword_encoder.encode([*before, *target, *after], pair=target)
        marked = [*before, OPENING_MARK, *_prepend_space(target), CLOSING_MARK, *_prepend_space(after)]
        feature = self.subword_encoder.encode(marked, pair=target)
        del feature["word_pieces"][len(before) + 1 + len(target)], feature["word_pieces"][len(before)]
        return feature

    def decode_outputs(
        self, records: Sequence[Mapping[str, Any]], features: Sequence[Feature], rows: Sequence[Arrays]
    ) -> list[dict[str, Any]]:
        """Return the predictions for each record's targets, in the order requested."""
        results: list[dict[str, Any]] = [{"text": record["text"], "aspects": []} for record in records]
        for feature, row in zip(features, rows, strict=True):
            result = results[feature["record"]]
            span = build_span_record(result["text"], *feature["span"])
            attributes = [word for word, _ in feature["attributes"]]
            result["aspects"].append(span | decode_polarity(row["logits"][None]) | {"attributes": attributes})
        return results

    def load_auxiliary_models(self) -> list[ClozePredictor]:
        """Load and return the cloze model, unless ``attributes`` is 0."""
        return [self.cloze] if self.attributes else []

    def include_auxiliary_models(self) -> None:
        """From now on, save a copy of the cloze model instead of its name, for offline loading."""
        self.load_auxiliary_models()
        self._can_reload_cloze &= self.cloze_model is None
        self.cloze_model = self.cloze_revision = None

    def _save(self, directory: Path, /, **options: Any) -> Any:
        """Save the processor, with a copy of the cloze model unless that has a Hub id."""
        saved = copy.copy(self)
        if not self.cloze_model or Path(self.cloze_model).is_absolute() or Path(self.cloze_model).is_dir():
            saved.cloze_model = saved.cloze_revision = None
            for cloze in self.load_auxiliary_models():
                cloze.network.model.save_pretrained(directory / CLOZE_DIRECTORY)
                cloze.tokenizer.save_pretrained(directory / CLOZE_DIRECTORY)
        return GraphProcessor._save(saved, directory, **options)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, **kwargs: Any) -> Self:  # type: ignore[override]
        """Load the processor of a standard checkpoint, by its Hub id or directory."""
        processor = super().from_pretrained(pretrained_model_name_or_path, **kwargs)
        processor.checkpoint = resolve_checkpoint_path(pretrained_model_name_or_path)
        processor.hub_options = {key: kwargs[key] for key in HUB_OPTIONS if key in kwargs}
        return processor


def _prepend_space(words: Sequence[Word]) -> list[Word]:
    return [*(word._replace(separator=" ") for word in words[:1]), *words[1:]]


def build_target_record(text: str, targets: Sequence[Target], domain: str | None = None) -> dict[str, Any]:
    """Return the record that requests each mention of ``targets`` in ``text``."""
    spans = [{"start": start, "end": end} for start, end in find_targets(text, targets)]
    return {"text": text, "domain": domain, "aspects": spans}
