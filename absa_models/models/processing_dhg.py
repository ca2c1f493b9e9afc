"""DHG's processor: texts to windows of words, and the model's scores back to mentions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerBase

from .batching import IGNORE_INDEX, Arrays, Feature
from .configuration_base import POLARITIES
from .crf import spans_to_tags
from .decoding_dhg import decode_mentions
from .parsing import Parser
from .processing_base import GraphProcessor, ProcessorBatch
from .pros_cons import apply_heading_polarity
from .segmentation import Word, find_overlapping_words, find_sentences
from .tokenization import MAX_SUBWORDS

WINDOW_WORDS = 96
NO_LINK = len(POLARITIES)
DEFAULT_STYLE = "default"


class DhgProcessor(GraphProcessor):
    """Prepares texts for `DhgForAspectSentiment`, and decodes its outputs.

    Args:
        categories: The names of the model's categories, by index.
        styles: The names of its annotation styles, by index. Only training reads them.

    Example:
        >>> inputs = processor(["Great service but dreadful food!"])
        >>> processor.postprocess(inputs, model(**inputs))[0]["aspects"]
    """

    settings = (*GraphProcessor.settings, "categories", "styles")
    labels = (
        *("aspect_tags", "polarity_labels", "link_labels", "opinion_tags", "pair_labels"),
        *("opinion_polarity_labels", "request_labels", "category_labels", "aspect_styles", "opinion_styles"),
    )

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        parser: Parser,
        *,
        categories: Sequence[str] = (),
        styles: Sequence[str] = (),
        **settings: Any,
    ) -> None:
        super().__init__(tokenizer, parser, **settings)
        self.categories, self.styles = list(categories), list(styles)

    def __call__(self, text: str | Sequence[str]) -> ProcessorBatch:
        """The model's inputs for one text or several: one row per sentence."""
        return self._build_batch([{"text": each} for each in ([text] if isinstance(text, str) else text)])

    def build_features(self, records: Sequence[Mapping[str, Any]], *, labels: bool = False) -> list[Feature]:
        """One feature per sentence, or per window of an overlong one."""
        features = []
        for index, record in enumerate(records):
            words = self._split_words(record["text"])
            whole = self.pretokenized and words
            for sentence in [range(len(words))] if whole else find_sentences(record["text"], words):
                for feature in self._windows(words[sentence.start : sentence.stop], range(len(sentence))):
                    gold = self._build_labels(feature["words"], record) if labels else {}
                    features.append(feature | gold | {"record": index})
        self._add_heads(features)
        return features

    def _windows(self, sentence: list[Word], own: range) -> Iterator[Feature]:
        """Halve ``own`` until it fits with a margin of context. A window reports aspects that touch it."""
        margin = len(own) // 4
        first = max(own.start - margin, 0)
        words = sentence[first : own.stop + margin]
        feature = self.subword_encoder.encode(words) if len(words) <= WINDOW_WORDS else None
        # Batches are bounded by their subwords, so a window may not be mostly words that the tokenizer drops.
        if feature and (len(words) / 2 <= len(feature["input_ids"]) <= MAX_SUBWORDS or len(own) == 1):
            yield feature | {"words": words, "own": (own.start - first, own.stop - first)}
        else:
            yield from self._windows(sentence, own[: len(own) // 2])
            yield from self._windows(sentence, own[len(own) // 2 :])

    def decode_outputs(
        self, records: Sequence[Mapping[str, Any]], features: Sequence[Feature], rows: Sequence[Arrays]
    ) -> list[dict[str, Any]]:
        """Return each record's aspects and implicit mentions, in text order and without overlaps."""
        mentions: list[list[dict[str, Any]]] = [[] for _ in records]
        words: list[list[Word]] = [[] for _ in records]
        for feature, row in zip(features, rows, strict=True):
            text, found = records[feature["record"]]["text"], mentions[feature["record"]]
            own = range(*feature["own"])
            words[feature["record"]] += feature["words"][own.start : own.stop]
            # Two windows may disagree on a mention at their boundary. Both report it, and the first is kept.
            for mention in decode_mentions(text, feature["words"], row, own=own, categories=self.categories):
                if not found or mention["start"] >= found[-1]["end"]:
                    found.append(mention)
        if not self.pretokenized:
            mentions = [*map(apply_heading_polarity, (record["text"] for record in records), words, mentions)]
        return [
            {
                "text": record["text"],
                "aspects": [mention for mention in found if not mention["is_implicit"]],
                "implicit": [mention for mention in found if mention["is_implicit"]],
            }
            for record, found in zip(records, mentions, strict=True)
        ]

    def _build_labels(self, words: Sequence[Word], record: Mapping[str, Any]) -> Feature:
        """Return the labels of one window. Whatever the record does not mark is ignored by the losses."""
        length = len(words)
        marks_aspects, marks_opinions = record.get("marks_aspects", True), record.get("marks_opinions", False)

        def find_words(span: Mapping[str, Any]) -> range:
            return find_overlapping_words(words, span["start"], span["end"])

        opinions = [(span, each) for each in record.get("opinions", ()) if (span := find_words(each))]
        aspects = [(span, each) for each in record["aspects"] if (span := find_words(each))]
        polarities, opinion_polarities, requests, categories = np.full((4, length), IGNORE_INDEX)
        pairs = np.full((length, length), IGNORE_INDEX)
        links = np.full(length, NO_LINK if marks_aspects and marks_opinions else IGNORE_INDEX)
        for span, opinion in opinions:
            opinion_polarities[span] = links[span] = _find_index(POLARITIES, opinion.get("polarity"))
            requests[span] = opinion.get("is_request", IGNORE_INDEX)
            categories[span] = _find_index(self.categories, opinion.get("category"))
        opinion_words = [index for span, _ in opinions for index in span]
        for span, aspect in aspects:
            own_opinions = [index for opinion in aspect.get("opinions", ()) for index in find_words(opinion)]
            polarities[span] = links[span] = polarity = _find_index(POLARITIES, aspect["polarity"])
            links[[index for index in own_opinions if opinion_polarities[index] == IGNORE_INDEX]] = polarity
            categories[span] = _find_index(self.categories, aspect.get("category"))
            if marks_opinions:
                pairs[span.start : span.stop, opinion_words] = 0
                pairs[span.start : span.stop, own_opinions] = 1

        def build_tags(spans: Sequence[tuple[range, Any]], *, is_marked: bool) -> list[int]:
            return (
                spans_to_tags((span for span, _ in spans), length) if is_marked else [IGNORE_INDEX] * length
            )

        return {
            "aspect_tags": build_tags(aspects, is_marked=marks_aspects),
            "polarity_labels": polarities.tolist(),
            "link_labels": links.tolist(),
            "opinion_tags": build_tags(opinions, is_marked=marks_opinions),
            "pair_labels": pairs.tolist(),
            "opinion_polarity_labels": opinion_polarities.tolist(),
            "request_labels": requests.tolist(),
            "category_labels": categories.tolist(),
            "aspect_styles": _find_index(self.styles, record.get("aspect_style"), default=0),
            "opinion_styles": _find_index(self.styles, record.get("opinion_style"), default=0),
        }


def _find_index(names: Sequence[str], name: str | None, *, default: int = IGNORE_INDEX) -> int:
    return names.index(name) if name in names else default
