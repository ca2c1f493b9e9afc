"""DHG's outputs for one window of words to mentions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .batching import Arrays
from .crf import BEGIN, tags_to_spans, viterbi_decode
from .processing_base import build_span_record, decode_polarity
from .segmentation import Word

BEGIN_BIASES = {"aspect_potentials": 0.5, "opinion_potentials": 1.0}
"""Added to the log potential of starting a span, in a model with mention heads.

The probability of a mention is spread over many possible spans, so the single best tag sequence often has
none of them. The values balance complaint recall and precision on dev data.
"""


def decode_mentions(
    text: str, words: Sequence[Word], outputs: Arrays, *, own: range, categories: Sequence[str]
) -> list[dict[str, Any]]:
    """Decode the mentions that touch the word indices ``own``, in text order.

    An opinion that is paired with no aspect is an implicit mention, if the model was trained on mentions.
    """
    has_mention_heads = "request_logits" in outputs
    is_biased = has_mention_heads * (np.arange(3) == BEGIN)
    aspects, opinions = (
        _decode_spans(outputs[name] + bias * is_biased, words) if name in outputs else []
        for name, bias in BEGIN_BIASES.items()
    )

    def locate(span: slice) -> dict[str, Any]:
        return build_span_record(text, words[span.start].start, words[span.stop - 1].end)

    def decode_category(*spans: slice) -> str | None:
        if not categories:
            return None
        probabilities = sum(outputs["category_probabilities"][span].mean(0) for span in spans)
        return categories[int(np.argmax(probabilities))]

    def decode_opinion(span: slice, mention: Mapping[str, Any], *, is_only: bool) -> dict[str, Any]:
        if not has_mention_heads:
            return locate(span) | {"polarity": None, "category": None}
        if is_only:
            return locate(span) | {"polarity": mention["polarity"], "category": mention["category"]}
        polarity = decode_polarity(outputs["polarity_logits"][span])["polarity"]
        return locate(span) | {"polarity": polarity, "category": decode_category(span)}

    def decode_mention(span: slice, paired: Sequence[slice], *, is_implicit: bool) -> dict[str, Any]:
        mention = locate(span) | decode_polarity(outputs["polarity_logits"][span])
        mention["category"] = decode_category(span, *paired)
        is_request = has_mention_heads and any(
            outputs["request_logits"][each].mean() > 0 for each in ([span] if is_implicit else paired)
        )
        return mention | {
            "opinions": [decode_opinion(each, mention, is_only=len(paired) == 1) for each in paired],
            "is_implicit": is_implicit,
            "is_request": is_request and mention["polarity"] == "negative",
        }

    def is_pair(aspect: slice, opinion: slice) -> bool:
        return _overlaps(aspect, opinion) or outputs["pair_logits"][aspect, opinion].mean() > 0

    pairs = [(aspect, [each for each in opinions if is_pair(aspect, each)]) for aspect in aspects]
    unpaired = [each for each in opinions if not any(each in paired for _, paired in pairs)]
    spans = [*pairs, *((each, []) for each in unpaired if has_mention_heads)]
    return [
        decode_mention(span, paired, is_implicit=span not in aspects)
        for span, paired in sorted(spans, key=lambda pair: pair[0].start)
        if _overlaps(span, own)
    ]


def _overlaps(first: slice, second: slice | range) -> bool:
    return first.start < second.stop and second.start < first.stop


def _decode_spans(potentials: np.ndarray, words: Sequence[Word]) -> list[slice]:
    """Return the tagged spans that contain a letter, digit or emoji, without punctuation at their ends."""
    spans = []
    for span in tags_to_spans(viterbi_decode(potentials[: len(words)])):
        if any(words[index].has_content for index in span):
            kept = [index for index in span if words[index].form.strip(",.;:!?\u2026")]
            spans.append(slice(kept[0], kept[-1] + 1))
    return spans
