"""The two analyzers: text in, `Analysis` out."""

import os
import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import torch
from transformers import PreTrainedConfig, PreTrainedModel

from ..checkpoints.loading import Checkpoint, get_bundled_path, translate_load_errors
from ..errors import InputError, InputTypeError
from ..models.batching import Runner, TorchRunner
from ..models.modeling_base import GraphModel
from ..models.processing_base import GraphProcessor
from ..models.processing_dhg import DhgProcessor
from ..models.processing_hig2cn import Hig2cnProcessor, build_target_record
from ..models.targets import Target
from ..results import Analysis
from ..runtime.fingerprints import fingerprint_code
from ..runtime.onnx_runner import EXAMPLE_TEXTS, quantize_cloze_model
from .backend import Backend
from .cloze import ClozeTest
from .devices import Device, resolve_device, translate_memory_errors
from .explanations import DhgExplanation, Hig2cnExplanation, explain_dhg, explain_hig2cn
from .frames import build_mention_frame
from .parallel import count_spare_cores
from .streaming import Batch, InputRecord, decode_batch, prepare_batch, stream_batches
from .targets import translate_target_errors
from .validation import check_count, check_domain, check_iterable, check_text

if TYPE_CHECKING:
    import pandas

THREADS_PER_WORKER = 4  # one process prepares text about as fast as this many threads run dhg-small


class UnsupportedLanguageWarning(UserWarning):
    """A text was not analyzed, because it is clearly in another language than the model's."""


class Analyzer[Processor: GraphProcessor]:
    """The base class of both analyzers.

    Args:
        model: A model in memory, which runs in PyTorch on its own device, or a checkpoint.
        processor: The model's processor.
    """

    model_type: ClassVar[str]
    default_model: ClassVar[str]

    def __init__(self, model: GraphModel | Checkpoint, processor: Processor) -> None:
        self.processor = processor
        self._has_warned = False
        self._set_model(model)

    @classmethod
    def from_pretrained(
        cls,
        name: str | os.PathLike[str] | None = None,
        *,
        device: Device | None = None,
        fast: bool = True,
        threads: int | None = None,
        **hub_options: Any,
    ) -> Self:
        """Load a model.

        Args:
            name: A bundled model's name, a Hub id or a checkpoint directory. By default `default_model`.
            device: By default CUDA if it is available, and otherwise the CPU.
            fast: On a CPU, run an int8 copy of the model, which the first load converts and caches.
            threads: The number of threads of that copy. By default, PyTorch's.
            **hub_options: ``revision``, ``token``, ``cache_dir`` and ``local_files_only``.

        Raises:
            InputError: The model is unknown, damaged or of the other type, or the device is not available.
            ModelLoadError: The model's files could not be downloaded.
            DeviceMemoryError: The model does not fit in the GPU's free memory.
        """
        check_count(threads, parameter="threads", minimum=1)
        device = resolve_device(device)
        checkpoint = Checkpoint(get_bundled_path(cls.default_model) if name is None else name, **hub_options)
        cls._check_model_type(checkpoint)
        processor: Any = checkpoint.load_processor()
        analyzer = cls(checkpoint, processor)
        with translate_load_errors(checkpoint.name):
            processor.load_auxiliary_models()
        if fast and device.type == "cpu":
            analyzer.speed_up(threads)
        else:
            analyzer.to(device)
        return analyzer

    @property
    def model(self) -> GraphModel:
        """The `PreTrainedModel`. Once it is changed or replaced, it runs in PyTorch until `speed_up`."""
        return self._backend.model

    @model.setter
    def model(self, model: GraphModel) -> None:
        self._set_model(model)

    @property
    def config(self) -> PreTrainedConfig:
        """The model's configuration. Reading it loads no weights."""
        return self._backend.config

    @property
    def language(self) -> str | None:
        """The model's language, or ``None`` for any. A text that is clearly in another gets no mentions."""
        return self.processor.language

    @language.setter
    def language(self, language: str | None) -> None:
        self.processor.language = language

    @property
    def runner(self) -> Runner:
        """The forward pass, from features to the model's outputs."""
        return self._backend.runner

    @property
    def fingerprint(self) -> str:
        """A string that changes with the weights, the settings, the backend and the library's code."""
        code = fingerprint_code("models/*.py", "runtime/*.py", "inference/streaming.py")
        return f"{self._backend.fingerprint_weights()}-{type(self.runner).__name__}-{self.language}-{code}"

    def speed_up(self, threads: int | None = None) -> None:
        """Run an int8 copy of the model as it is now, on ``threads`` CPU threads (by default PyTorch's)."""
        check_count(threads, parameter="threads", minimum=1)
        threads = threads or torch.get_num_threads()
        for predictor in self.processor.load_auxiliary_models():
            quantize_cloze_model(predictor, threads=threads)
        records = [build_target_record(text, ["soup"]) for text in EXAMPLE_TEXTS]  # DHG reads only the text
        self._backend.quantize(partial(self.processor.build_features, records), threads=threads)

    @translate_memory_errors()
    def to(self, device: Device) -> Self:
        """Run in PyTorch on ``device``, and return this analyzer. Raises as `from_pretrained` does."""
        device = resolve_device(device)
        for predictor in self.processor.load_auxiliary_models():
            predictor.runner = TorchRunner(predictor.network.to(device), predictor.padding)
        self.model = torch.nn.Module.to(self.model, device)
        return self

    def supports_language(self, language: str | None) -> bool:
        """Whether texts with this `Analysis.language` are analyzed."""
        return self.language is None or language in (None, self.language)

    def __getstate__(self) -> dict[str, Any]:
        """Return only what determines the results, so that `datasets` finds its cache again."""
        copy = self._backend.int8_copy
        state = {name: value for name, value in vars(self).items() if name != "cloze"}
        return state | {"_has_warned": False, "threads": copy.threads if copy else None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore the analyzer, on its device or with its int8 copy."""
        threads = state.pop("threads")
        vars(self).update(state)
        if threads:
            self.speed_up(threads)
        else:
            self.to(self.model.device)  # the processor loads its models on the CPU

    @classmethod
    def _check_model_type(cls, model: GraphModel | Checkpoint) -> None:
        if not isinstance(model, PreTrainedModel | Checkpoint):
            raise InputTypeError(f"model must be a DHG or HIG2CN model, not {type(model).__name__}.")
        if (model_type := model.config.model_type) != cls.model_type:
            other = ANALYZER_CLASSES.get(model_type)
            name = repr(model.name) if isinstance(model, Checkpoint) else "This"
            raise InputError(
                f"{name} is a {model_type} model, not a {cls.model_type} model."
                + (f" Load it with {other.__name__}." if other else ""),
                parameter="model",
                candidates=[cls.default_model],
            )

    def _set_model(self, model: GraphModel | Checkpoint) -> None:
        self._check_model_type(model)
        self._backend = Backend(model, self.processor.padding)

    @translate_memory_errors()
    def _forward(self, batch: Batch) -> Batch:
        return replace(batch, rows=self.runner(batch.features))

    def _decode(self, batch: Batch) -> list[Analysis]:
        unsupported = [language for language in batch.languages if not self.supports_language(language)]
        if unsupported and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"A text in language {unsupported[0]!r} was not analyzed: this model reads only "
                f"{self.language!r}. Such texts get no mentions, and their results give their language.",
                UnsupportedLanguageWarning,
                skip_file_prefixes=(os.path.dirname(__file__),),  # noqa: PTH120
            )
        return decode_batch(self.processor, batch)

    def _predict_record(self, record: InputRecord) -> tuple[Analysis, Batch]:
        batch = self._forward(prepare_batch(self.processor, [record]))
        return self._decode(batch)[0], batch

    def _predict_records(self, records: Iterable[InputRecord], *, workers: int) -> Iterator[Analysis]:
        prepare = partial(prepare_batch, self.processor)  # workers do not receive the model
        for batch in stream_batches(records, prepare, self._forward, workers=workers):
            yield from self._decode(batch)


class AspectAnalyzer(Analyzer[DhgProcessor]):
    """Finds what a text praises, criticises or asks for, with DHG.

    Example:
        >>> analyzer = AspectAnalyzer.from_pretrained()
        >>> [(a.term, a.polarity) for a in analyzer("Great service but dreadful food!").aspects]
        [('service', 'positive'), ('food', 'negative')]
    """

    model_type = "dhg"
    default_model = "dhg-small"

    def __call__(self, text: str) -> Analysis:
        """Return the mentions of one text.

        Raises:
            InputTypeError: ``text`` is not a string.
            InputError: It has more than 100,000 characters.
        """
        return self._predict_record(_build_text_record(text))[0]

    def pipe(self, texts: Iterable[str], *, workers: int | None = None) -> Iterator[Analysis]:
        """Lazily yield one `Analysis` per text, in order. An invalid text raises after the earlier results.

        Args:
            texts: Any iterable of strings, which may be infinite.
            workers: The number of processes that prepare the texts of a long stream. With 0, this process
                does. The default depends on the speed of the forward pass. It does not affect the results.
        """
        check_iterable(
            texts,
            remedy="Pass the texts, such as frame['text'] or mapping.values(), or call analyze_frame(frame).",
        )
        check_count(workers, parameter="workers", minimum=0)
        workers = self._choose_worker_count() if workers is None else workers
        return self._predict_records(map(_build_text_record, texts), workers=workers)

    def analyze_frame(
        self, frame: "pandas.DataFrame", text_column: Hashable = "text", *, workers: int | None = None
    ) -> "pandas.DataFrame":
        """Return a frame with one row per mention, whose index holds the label of the mention's text.

        Args:
            frame: A pandas frame. A row with a missing text or without mentions adds no row to the result.
            text_column: The column of texts.
            workers: As for `pipe`.

        Returns:
            The columns ``term``, ``start``, ``end``, ``polarity``, ``confidence``, ``opinions`` (a list of
            strings), ``category``, ``is_implicit`` and ``is_request``.

        Raises:
            InputError: The column does not exist, or a text is too long. Nothing was analyzed.
            InputTypeError: A cell is not a string. Nothing was analyzed.
        """
        return build_mention_frame(frame, text_column, partial(self.pipe, workers=workers))

    def explain(self, text: str) -> DhgExplanation:
        """Return the analysis of one text and the graph of each sentence, as JSON-ready data."""
        analysis, batch = self._predict_record(_build_text_record(text))
        return explain_dhg(analysis, batch.features, batch.rows, self.config)

    def _choose_worker_count(self) -> int:
        if copy := self._backend.int8_copy:
            return min(copy.threads // THREADS_PER_WORKER, count_spare_cores())
        return 0 if self.model.device.type == "cpu" else count_spare_cores()


class TargetClassifier(Analyzer[Hig2cnProcessor]):
    """Classifies the sentiment of given targets, with HIG2CN.

    Example:
        >>> classifier = TargetClassifier.from_pretrained()
        >>> classifier("Great service but dreadful food!", targets=["food"]).aspects[0].polarity
        'negative'
    """

    model_type = "hig2cn"
    default_model = "hig2cn-base"

    def __call__(self, text: str, targets: Sequence[Target], *, domain: str | None = None) -> Analysis:
        """Return one aspect per occurrence of each target, in the order of ``targets``.

        Args:
            text: The review.
            targets: Phrases, which match whole words in any letter case, or offsets (start, end).
            domain: The subject of the review, such as ``"laptop"``. It guides the cloze test.

        Raises:
            InputTypeError: An argument has the wrong type.
            InputError: A target is not in the text, or an argument exceeds its limit.
        """
        return self._predict_record(_build_target_record(text, targets, domain))[0]

    def pipe(
        self, pairs: Iterable[tuple[str, Sequence[Target]]], *, domain: str | None = None
    ) -> Iterator[Analysis]:
        """Lazily yield one `Analysis` per pair of (text, targets), in order."""
        check_iterable(
            pairs, remedy="Pass pairs, such as zip(frame['text'], frame['targets']) or mapping.items()."
        )
        records = (_build_target_record(*_unpack_pair(pair), domain) for pair in pairs)
        return self._predict_records(records, workers=0)  # preparing is mostly the cloze model's forward pass

    def explain(self, text: str, target: Target, *, domain: str | None = None) -> Hig2cnExplanation:
        """Return the analysis of one target and the graph of each occurrence, as JSON-ready data."""
        analysis, batch = self._predict_record(_build_target_record(text, [target], domain))
        return explain_hig2cn(analysis, batch.features, batch.rows, self.config)

    @cached_property
    def cloze(self) -> ClozeTest:
        """The cloze test that gives this classifier its attributes."""
        return ClozeTest(self.processor.cloze, lowercase=self.processor.lowercase)


ANALYZER_CLASSES: dict[str, type[AspectAnalyzer] | type[TargetClassifier]] = {
    AspectAnalyzer.model_type: AspectAnalyzer,
    TargetClassifier.model_type: TargetClassifier,
}


def _build_text_record(text: str) -> InputRecord:
    check_text(text)
    return {"text": text}


def _build_target_record(text: str, targets: Sequence[Target], domain: str | None) -> InputRecord:
    check_text(text)
    check_domain(domain)
    with translate_target_errors():
        return build_target_record(text, targets, domain)


def _unpack_pair(pair: object) -> tuple[str, Sequence[Target]]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputTypeError(f"pipe takes pairs of (text, targets), not {pair!r:.60}.")
    return pair[0], pair[1]
