"""Word splitting and dependency parsing with the spaCy pipeline that a checkpoint contains."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from threading import RLock
from typing import Any, Self

import spacy
import srsly
from spacy.attrs import intify_attr
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Config

from .segmentation import Token, Word, find_sentences, find_words, split_run

PARSER_FILE = "parser.msgpack"
MAX_CACHED_WORDS = 50_000
"""Bounds both the cache of tokenized runs and the growth of spaCy's vocabulary."""

_PLAIN_WORD = re.compile(r"([A-Za-z]+[a-z])([,.!?]?)")


class WordSplitter:
    """Splits texts into words with a spaCy pipeline's tokenizer. It is thread-safe and picklable.

    Args:
        nlp: The pipeline. It is modified, and must not be used elsewhere afterwards.
    """

    def __init__(self, nlp: Language) -> None:
        self.nlp = nlp
        self._lock = RLock()  # closing a memory zone frees the strings of every thread
        self._memory_zone = ExitStack()
        self._max_word_count = 0
        self._special_cases = frozenset(getattr(nlp.tokenizer, "rules", None) or ())
        self._split_run = lru_cache(maxsize=MAX_CACHED_WORDS)(self._split_uncached_run)
        _remove_unused_attributes(nlp)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Restore the result of `to_bytes`."""
        saved = srsly.msgpack_loads(data)
        config = spacy.util.load_config_from_str(saved["config"])
        return cls(spacy.util.load_model_from_config(config).from_bytes(saved["weights"]))

    def to_bytes(self) -> bytes:
        """Serialize the pipeline as MessagePack, without pickles and without the words that it has read."""
        full_config = self.nlp.config.interpolate()  # its other sections contain the training data's paths
        config = Config({section: full_config[section] for section in ("nlp", "components")})
        with self._lock:
            self._memory_zone.close()
            weights = self.nlp.to_bytes(exclude=["config"])
        return srsly.msgpack_dumps({"config": config.to_str(), "weights": weights})

    def __reduce__(self) -> tuple[Callable[[bytes], Self], tuple[bytes]]:
        """Pickle the pipeline, without the lock and the caches."""
        return self.from_bytes, (self.to_bytes(),)

    def split_words(self, text: str, *, lowercase: bool = False, pretokenized: bool = False) -> list[Word]:
        """Split ``text`` into words; if it is ``pretokenized``, only at whitespace."""
        if pretokenized:
            runs = re.finditer(r"\S+", text)
            return [Word(run[0].lower() if lowercase else run[0], *run.span()) for run in runs]
        return find_words(text, lambda run: self._split_run(run, lowercase))

    def _split_uncached_run(self, run: str, lowercase: bool) -> list[Token]:
        return split_run(run, self._tokenize, lowercase=lowercase)

    def _tokenize(self, text: str) -> list[str]:
        # spaCy's affix patterns are slow, and in English they only split the punctuation off a plain word.
        match = _PLAIN_WORD.fullmatch(text) if self.nlp.lang == "en" else None
        if match and self._special_cases.isdisjoint((text, match[1])):
            return [token for token in match.groups() if token]
        with self._use_pipeline() as nlp:
            return [token.text for token in nlp.tokenizer(text)]

    @contextmanager
    def _use_pipeline(self) -> Iterator[Language]:
        """Lock the pipeline, inside a memory zone that is replaced after `MAX_CACHED_WORDS` new words.

        One zone for each call would create the lexeme of each common word again in each call.
        """
        with self._lock:
            vocab: Any = self.nlp.vocab  # spaCy's stubs omit in_memory_zone
            if not vocab.in_memory_zone or len(vocab) > self._max_word_count:
                self._memory_zone.close()
                self._memory_zone.enter_context(self.nlp.memory_zone())
                self._max_word_count = len(vocab) + MAX_CACHED_WORDS
            yield self.nlp


class Parser(WordSplitter):
    """A spaCy pipeline, reduced to its tokenizer and dependency parser. Its results are plain data."""

    def __init__(self, nlp: Language) -> None:
        if "parser" not in nlp.pipe_names:
            raise ValueError(f"The spaCy pipeline has no 'parser' component, only {nlp.pipe_names}.")
        for name in set(nlp.component_names) - {"tok2vec", "transformer", "parser"}:
            nlp.remove_pipe(name)
        super().__init__(nlp)

    @classmethod
    def load(cls, source: str | Path) -> Self:
        """Load a file written by `save`, or any spaCy pipeline by its package name or directory."""
        path = Path(source)
        return cls.from_bytes(path.read_bytes()) if path.is_file() else cls(spacy.load(source))

    def save(self, path: str | Path) -> None:
        """Write the pipeline as one file, which keeps a checkpoint flat."""
        Path(path).write_bytes(self.to_bytes())

    @property
    def fingerprint(self) -> str:
        """A hash of the parser's weights."""
        return sha256(self.nlp.to_bytes(exclude=["vocab", "meta", "config"])).hexdigest()

    def predict_heads(self, sentences: Iterable[Sequence[Word]]) -> list[list[int]]:
        """Return the index of the head of each word of each sentence. A root is its own head."""
        with self._use_pipeline() as nlp:
            docs = nlp.pipe(
                map(self._build_doc, sentences), batch_size=512
            )  # the parser runs on quarters of it
            return [[token.head.i for token in doc] for doc in docs]

    def _build_doc(self, words: Sequence[Word]) -> Doc:
        starts: list[bool | int | None] = [index == 0 for index in range(len(words))]
        return Doc(self.nlp.vocab, words=[word.form for word in words], sent_starts=starts)


def _remove_unused_attributes(nlp: Language) -> None:
    """Keep only the lexical attributes that the pipeline reads: Python computes them for each new word."""
    layers = [layer for _, pipe in nlp.pipeline if hasattr(pipe, "model") for layer in pipe.model.walk()]
    columns = [
        column for layer in layers if layer.name == "extract_features" for column in layer.attrs["columns"]
    ]
    used = set(map(intify_attr, ["NORM", "IS_SPACE", *columns]))
    vocab: Any = nlp.vocab  # spaCy's stubs omit lex_attr_getters
    getters = vocab.lex_attr_getters
    vocab.lex_attr_getters = {attribute: getters[attribute] for attribute in getters if attribute in used}


def find_sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return the offsets (start, end) of each sentence of an English text, as the processors split it."""
    words = _load_english_splitter().split_words(text, lowercase=True)
    return [(words[sentence[0]].start, words[sentence[-1]].end) for sentence in find_sentences(text, words)]


@cache
def _load_english_splitter() -> WordSplitter:
    return WordSplitter(spacy.blank("en"))
