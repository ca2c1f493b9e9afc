"""Encodes words as an encoder's subword tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerBase

from .batching import Feature
from .segmentation import Word, join_words

MAX_SUBWORDS = 500
"""Encoders accept 512 positions. A longer input is split or narrowed, never truncated."""


class SubwordEncoder:
    """A private copy of a tokenizer that reads typed special tokens as plain text, and never truncates."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        if not tokenizer.is_fast:
            raise ValueError(
                f"{type(tokenizer).__name__} returns no offsets. Use an encoder with a fast tokenizer."
            )
        self.backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.backend.encode_special_tokens = True
        self.backend.no_truncation()
        self.backend.no_padding()
        self.has_segments = "token_type_ids" in tokenizer.model_input_names
        # A SentencePiece vocabulary also has "<mask>" as an ordinary token, so the flag above is not enough.
        self._replacement_ids = dict.fromkeys(tokenizer.all_special_ids, tokenizer.unk_token_id)

    def __setstate__(self, state: dict[str, object]) -> None:
        """Restore ``encode_special_tokens``, which a pickled `Tokenizer` loses."""
        vars(self).update(state)
        self.backend.encode_special_tokens = True

    def encode_phrase(self, phrase: str, *, prefix: str = " ") -> list[int]:
        """Return the token ids of ``prefix + phrase`` without special tokens, or none for an empty phrase."""
        token_ids = self.backend.encode(prefix + phrase, add_special_tokens=False).ids if phrase else []
        return self._replace_special_ids(token_ids)

    def encode(self, words: Sequence[Word], pair: Sequence[Word] = ()) -> Feature:
        """Return the encoder's inputs for a sentence or a pair, and each word's range of token indices."""
        line, word_offsets = join_words(words)
        # The leading space gives the first word the same tokens as it has elsewhere in a sentence.
        encoding = self.backend.encode(" " + line, " " + join_words(pair)[0] if pair else None)
        input_ids, sequence_ids = encoding.ids, encoding.sequence_ids
        segments = [_find_segment(sequence_ids, 0), _find_segment(sequence_ids, 1)]
        for segment in segments:
            input_ids[segment] = self._replace_special_ids(input_ids[segment])
        shift, offsets = segments[0].start, encoding.offsets[segments[0]]
        starts, ends = [start - 1 for start, _ in offsets], [end - 1 for _, end in offsets]
        feature = Feature(
            input_ids=input_ids,
            attention_mask=[1] * len(input_ids),
            word_pieces=[
                [shift + bisect_right(ends, start), shift + bisect_left(starts, end)]
                for start, end in word_offsets
            ],
        )
        if pair and self.has_segments:
            feature["token_type_ids"] = encoding.type_ids
        return feature

    def _replace_special_ids(self, token_ids: list[int]) -> list[int]:
        return list(map(self._replacement_ids.get, token_ids, token_ids))


def _find_segment(sequence_ids: list[int | None], sequence_id: int) -> slice:
    start = sequence_ids.index(sequence_id) if sequence_id in sequence_ids else 0
    return slice(start, start + sequence_ids.count(sequence_id))
