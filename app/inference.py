"""Inference on typed text. Each request is one short `spaces.GPU` call with plain data in and out."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypedDict

import spaces

from absa_models import AspectAnalyzer, TargetClassifier
from absa_models.errors import InputError
from absa_models.inference import (
    DhgExplanation,
    Hig2cnExplanation,
    check_domain,
    find_targets,
)
from absa_models.results import AnalysisRecord

from .limits import MAX_K, MAX_TARGETS, validate_review
from .model_registry import ModelRegistry

GPU_SECONDS = 10

Offsets = tuple[int, int]


class Explanations(TypedDict):
    """Both models' explanations of one text. ``hig2cn`` is ``None`` if it classified no span."""

    dhg: DhgExplanation
    hig2cn: Hig2cnExplanation | None


class ClozeWord(TypedDict):
    """One prediction of the cloze test."""

    word: str
    probability: float


class ClozeResult(TypedDict):
    """The predictions of both cloze tests, and the sentence that they read."""

    before: str
    target: str
    after: str
    plain: list[ClozeWord]
    constrained: list[ClozeWord]


class Inference:
    """Validates a request and then runs it. Invalid input raises `InputError` or `InputTypeError`.

    The public methods' parameter names and docstrings are those of the API's endpoints.
    """

    def __init__(self, models: ModelRegistry) -> None:
        self.models = models

        # ZeroGPU pickles the arguments, so these reach the models through the closure, not through `self`.
        def analyze(text: str, dhg: str) -> Any:
            return models.load_analyzer("dhg", dhg)(text).to_dict()

        def classify(text: str, spans: list[Offsets], domain: str, hig2cn: str) -> Any:
            return models.load_analyzer("hig2cn", hig2cn)(text, spans, domain=domain).to_dict()

        def explain(text: str, spans: list[Offsets], domain: str, dhg: str, hig2cn: str) -> Explanations:
            analyzers = models.load_analyzer("dhg", dhg), models.load_analyzer("hig2cn", hig2cn)
            return _explain_text(*analyzers, text, spans, domain)

        def cloze(text: str, span: Offsets, domain: str, k: int, hig2cn: str) -> ClozeResult:
            return _run_cloze_tests(models.load_analyzer("hig2cn", hig2cn), text, span, domain, k)

        self._analyze, self._classify = _wrap_for_gpu(analyze), _wrap_for_gpu(classify)
        self._explain, self._cloze = _wrap_for_gpu(explain), _wrap_for_gpu(cloze)

    def analyze_text(self, text: str, model: str = "") -> AnalysisRecord:
        """Find a review's mentions, with their polarity, category and opinion words (DHG)."""
        return self._analyze(validate_review(text), self.models.resolve_name("dhg", model))

    def classify_targets(
        self, text: str, targets: list[str], domain: str = "", model: str = ""
    ) -> AnalysisRecord:
        """Return the polarity and cloze attributes of each occurrence of the targets (HIG2CN)."""
        text = validate_review(text)
        check_domain(domain)
        has_too_many = isinstance(targets, list) and len(targets) > MAX_TARGETS
        if has_too_many or len(spans := find_targets(text, targets)) > MAX_TARGETS:
            raise InputError(f"The demo classifies at most {MAX_TARGETS} mentions of targets at a time.")
        return self._classify(text, spans, domain, self.models.resolve_name("hig2cn", model))

    def explain_text(
        self, text: str, target: str = "", domain: str = "", dhg: str = "", hig2cn: str = ""
    ) -> Explanations:
        """Return both models' predictions and graphs. HIG2CN classifies the target and DHG's aspects."""
        spans = find_phrase(validate_review(text), target)[:MAX_TARGETS] if target else []
        return self.explain_spans(text, spans, domain, dhg, hig2cn)

    def explain_spans(
        self, text: str, spans: list[Offsets], domain: str, dhg: str, hig2cn: str
    ) -> Explanations:
        """Like `explain_text`, for targets that are given as offsets."""
        check_domain(domain)
        names = self.models.resolve_name("dhg", dhg), self.models.resolve_name("hig2cn", hig2cn)
        return self._explain(validate_review(text), spans, domain, *names)

    def run_cloze(self, text: str, target: str, domain: str = "", k: int = 5, model: str = "") -> ClozeResult:
        """Return the k most probable replacements of the target, by the plain and the constrained test."""
        text = validate_review(text)
        check_domain(domain)
        if not isinstance(k, int) or not 1 <= k <= MAX_K:
            raise InputError(f"k must be an integer from 1 to {MAX_K}, got {k!r:.20}.")
        span = find_phrase(text, target)[0]
        return self._cloze(text, span, domain, k, self.models.resolve_name("hig2cn", model))


def find_phrase(text: str, target: str) -> list[Offsets]:
    """Return the offsets of each occurrence of ``target``. The library's error suggests offsets."""
    try:
        return find_targets(text, [target])
    except InputError:
        raise InputError(f"“{target!s:.60}” is not in the text as whole words.", parameter="target") from None


def _explain_text(
    analyzer: AspectAnalyzer,
    classifier: TargetClassifier,
    text: str,
    requested: Sequence[Offsets],
    domain: str,
) -> Explanations:
    dhg = analyzer.explain(text)
    predicted = [(aspect["start"], aspect["end"]) for aspect in dhg["aspects"][:MAX_TARGETS]]
    merged = None
    for span in (
        dict.fromkeys([*requested, *predicted]) if classifier.supports_language(dhg["language"]) else ()
    ):
        try:
            explanation = classifier.explain(text, span, domain=domain)
        except InputError:  # a predicted aspect that is too long for HIG2CN must not fail the request
            if span in requested:
                raise
            continue
        if merged is None:
            merged = explanation
        else:
            merged["aspects"] += explanation["aspects"]
            merged["graphs"] += explanation["graphs"]
    return {"dhg": dhg, "hig2cn": merged}


def _run_cloze_tests(
    classifier: TargetClassifier, text: str, span: Offsets, domain: str, k: int
) -> ClozeResult:
    def predict_words(**options: Any) -> list[ClozeWord]:
        predictions = classifier.cloze(text, span, k=k, **options)
        return [{"word": word, "probability": probability} for word, probability in predictions]

    start, end = classifier.cloze.get_context_span(text, span)
    return {
        "before": text[start : span[0]],
        "target": text[slice(*span)],
        "after": text[span[1] : end],
        "plain": predict_words(constrained=False),
        "constrained": predict_words(domain=domain),
    }


def _wrap_for_gpu[**Arguments, Result](task: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Apply `spaces.GPU`, and pass an `InputError` back as a string, because ZeroGPU drops its message."""

    @spaces.GPU(duration=GPU_SECONDS)
    @wraps(task)
    def run_task(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result | str:
        try:
            return task(*arguments, **options)
        except InputError as error:
            return str(error)

    def call_task(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if isinstance(result := run_task(*arguments, **options), str):
            raise InputError(result)
        return result

    return call_task
