"""The leak filter, which keeps training texts and scored texts apart."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

from .records import Record, normalize_text

# Lengths in letters and digits. Shorter sentences, such as "Great food!", recur by chance.
_MIN_CONTAINED_LENGTH = 20
_MIN_SHARED_LENGTH = 40
# A sentence in this many texts, and in this proportion of a source, is boilerplate and identifies no text.
_MIN_BOILERPLATE_COUNT = 4
_MIN_BOILERPLATE_PROPORTION = 0.01


def _split_sentences(text: str) -> set[str]:
    keys = map(normalize_text, re.split(r"(?<=[.!?])\s+", text))
    return {key for key in keys if len(key) >= _MIN_CONTAINED_LENGTH}


def _hash_key(key: str) -> int:
    """Return an even 64-bit hash. An index stores it for a text, and the next integer for a sentence."""
    return int.from_bytes(blake2b(key.encode(), digest_size=8).digest()) & ~1


@dataclass(frozen=True)
class TextIndex:
    """Hashes of some texts, which match their copies, their sentences and the reviews that quote them."""

    hashes: frozenset[int] = frozenset()

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> Self:
        """Build the index of ``texts``."""
        hashes = set()
        for text in set(texts):
            key = normalize_text(text)
            hashes |= {_hash_key(key), *(_hash_key(each) + 1 for each in _split_sentences(text) - {key})}
        return cls(frozenset(hashes))

    def __or__(self, other: Self) -> Self:
        """Return the index of the texts of both."""
        return type(self)(self.hashes | other.hashes)

    def remove_matches(self, records: Sequence[Record]) -> list[Record]:
        """Return the ``records`` of one source whose text matches none of the index."""
        keys = [normalize_text(record["text"]) for record in records]
        shared = [{*filter(self._has_sentence, _split_sentences(record["text"]))} for record in records]
        text_counts = Counter(
            each for sentences in dict(zip(keys, shared, strict=True)).values() for each in sentences
        )
        boilerplate_count = max(_MIN_BOILERPLATE_COUNT, _MIN_BOILERPLATE_PROPORTION * len(records))
        return [
            record
            for record, key, sentences in zip(records, keys, shared, strict=True)
            if self.hashes.isdisjoint((key_hash := _hash_key(key), key_hash + 1))
            and all(text_counts[sentence] >= boilerplate_count for sentence in sentences)
        ]

    def _has_sentence(self, sentence: str) -> bool:
        key_hash = _hash_key(sentence)
        return key_hash in self.hashes or (
            len(sentence) >= _MIN_SHARED_LENGTH and key_hash + 1 in self.hashes
        )
