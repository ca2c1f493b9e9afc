"""Merging the terms or phrases of a theme that mean the same."""

from collections import Counter
from itertools import combinations

from .embeddings import Embed
from .normalization import extract_content_words, stem_word

TERM_SIMILARITY = 0.7  # "fabric" and "material" have a cosine of 0.76, "breakfast" and "dinner" 0.59
OPINION_SIMILARITY = 0.84  # antonyms are close too: "thin" and "thick" have 0.82, "tiny" and "small" 0.91
_MAX_EMBEDDED_WORDS = 40
_MAX_COMPARED_WORDS = 6

Stems = frozenset[str]


def merge_labels(
    counts: Counter[str], embed: Embed, min_similarity: float, *, merge_longer: bool = True
) -> dict[str, str]:
    """Map each label to the label that stands for its group, the most frequent label first.

    Labels are compared word by word, because whole phrases with opposite meanings have nearly equal
    embeddings ("too small" and "too big").

    Args:
        counts: The frequency of each lower-case label.
        embed: The function that embeds words.
        min_similarity: The cosine from which two frequent words are synonyms.
        merge_longer: Whether a label joins a label that has a subset of its words and is at least as
            frequent, as "keeps crashing" joins "crashes". A negated label joins only a negated one.
    """
    synonyms = _find_synonyms(counts, embed, min_similarity)
    stems: dict[str, Stems] = {}
    stem_counts: Counter[Stems] = Counter()
    spellings: dict[Stems, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], len(label), label)):
        words = map(stem_word, extract_content_words(label))
        stems[label] = frozenset(synonyms.get(stem, stem) for stem in words) or frozenset([label])
        stem_counts[stems[label]] += counts[label]
        spellings.setdefault(stems[label], label)

    leaders: dict[Stems, Stems] = {}
    for key in sorted(stem_counts, key=len):
        sizes = range(len(key) - 1, 0, -1) if merge_longer and len(key) <= _MAX_COMPARED_WORDS else ()
        subsets = (frozenset(subset) for size in sizes for subset in combinations(sorted(key), size))
        candidates = (
            subset
            for subset in subsets
            if stem_counts[subset] >= stem_counts[key]
            and subset != {"not"}
            and ("not" in subset) == ("not" in key)
        )
        best = max(candidates, key=lambda subset: (len(subset), stem_counts[subset]), default=None)
        leaders[key] = leaders[best] if best else key
    return {label: spellings[leaders[key]] for label, key in stems.items()}


def _find_synonyms(counts: Counter[str], embed: Embed, min_similarity: float) -> dict[str, str]:
    """Map the stems of the most frequent words to the stem of a more frequent synonym."""
    word_counts: Counter[str] = Counter()
    for label, count in counts.items():
        for word in set(extract_content_words(label)) - {"not"}:
            word_counts[word] += count
    words = sorted(word_counts, key=lambda word: (-word_counts[word], word))[:_MAX_EMBEDDED_WORDS]
    vectors = embed(words)
    cosines = vectors @ vectors.T
    synonyms: dict[str, str] = {}
    leader_indices: list[int] = []
    for index, word in enumerate(words):
        if stem_word(word) not in synonyms:
            leader = next((each for each in leader_indices if cosines[index, each] >= min_similarity), index)
            synonyms[stem_word(word)] = stem_word(words[leader])
            if leader == index:
                leader_indices.append(index)
    return synonyms
