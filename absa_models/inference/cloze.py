"""The cloze test as a public interface."""

import os
from typing import Any, Self

import spacy

from ..checkpoints.loading import CLOZE_MODEL, translate_load_errors
from ..errors import InputError
from ..models.cloze import ClozeInput, ClozePredictor
from ..models.parsing import WordSplitter
from ..models.processing_hig2cn import CONTEXT_WINDOW_WORDS
from ..models.segmentation import join_words
from ..models.targets import Target, TargetContextExtractor, find_targets
from .devices import Device, resolve_device, translate_memory_errors
from .targets import translate_target_errors
from .validation import MAX_ATTRIBUTES, check_domain, check_text


class ClozeTest:
    """Predicts, with a masked language model, which words could replace a target.

    Example:
        >>> cloze = ClozeTest.from_pretrained("google-bert/bert-base-uncased")
        >>> text = "Speaking of the browser, it too has problems."
        >>> [word for word, _ in cloze(text, target="browser", domain="laptop", k=4)]
        ['laptop', 'browser', 'internet', 'web']
    """

    def __init__(self, cloze: ClozePredictor, *, lowercase: bool = False) -> None:
        self.cloze, self.lowercase = cloze, lowercase
        self._splitter = WordSplitter(spacy.blank("en"))

    @classmethod
    def from_pretrained(
        cls,
        name: str | os.PathLike[str] = CLOZE_MODEL,
        *,
        device: Device | None = None,
        **hub_options: Any,
    ) -> Self:
        """Load a masked language model by Hub id or directory. Options and errors are the analyzers'."""
        device = resolve_device(device)
        with translate_load_errors(os.fspath(name)):
            cloze = ClozePredictor.from_pretrained(os.fspath(name), **hub_options)
        with translate_memory_errors():
            cloze.network.to(device)
        return cls(cloze)

    def __call__(
        self, text: str, target: Target, *, domain: str | None = None, k: int = 5, constrained: bool = True
    ) -> list[tuple[str, float]]:
        """Return the ``k`` most probable words for the target's first occurrence, with their probabilities.

        Args:
            text: The review. Only the target's sentence is read.
            target: A phrase, or offsets (start, end).
            domain: The subject of the review, such as ``"laptop"``.
            k: The number of words, from 1 to 50.
            constrained: Put the domain and the target before the sentence.

        Raises:
            InputTypeError: An argument has the wrong type.
            InputError: The target is not in the text, or an argument exceeds its limit.
        """
        check_domain(domain)
        if not isinstance(k, int) or not 1 <= k <= MAX_ATTRIBUTES:
            raise InputError(f"k must be an integer from 1 to {MAX_ATTRIBUTES}, got {k!r}.", parameter="k")
        hint = join_words(self._splitter.split_words(domain or "", lowercase=self.lowercase))[0]
        cloze_input = self._extract_context(text, target)._replace(domain=hint)
        with translate_memory_errors():
            return self.cloze([cloze_input], k, constrained=constrained)[0]

    def get_context_span(self, text: str, target: Target) -> tuple[int, int]:
        """Return the offsets (start, end) of the part of ``text`` that the test reads for ``target``."""
        context = self._extract_context(text, target)
        words = [*context.before, *context.target, *context.after]
        return words[0].start, words[-1].end

    def _extract_context(self, text: str, target: Target) -> ClozeInput:
        check_text(text)
        extractor = TargetContextExtractor(text, self._splitter.split_words(text, lowercase=self.lowercase))
        with translate_target_errors():
            span = find_targets(text, [target])[0]
            return ClozeInput(*extractor.get_context_window(*span, max_distance=CONTEXT_WINDOW_WORDS))
