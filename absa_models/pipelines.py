"""The ``aspect-sentiment`` and ``target-sentiment`` tasks of `transformers.pipeline`.

`absa_models.models` imports this module to register the tasks, so the analyzers and the checkpoint loader,
which depend on that package, are imported on first use.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakSet

import torch
from torch.utils.data import Dataset
from transformers import AutoConfig, AutoModel, AutoProcessor, Pipeline, pipelines
from transformers.utils import CONFIG_NAME

from . import inference
from .errors import InputError, InputTypeError
from .inference.validation import check_text, is_data_frame
from .models.hub_mixin import HUB_OPTIONS, CheckpointWriter, HubMixin
from .results import Analysis

PRETRAINED_DIRECTORY = Path(__file__).parent / "pretrained"


class AnalyzerPipeline(HubMixin, Pipeline):
    """An analyzer behind the pipeline interface. It does its own batching, so `_forward` takes a stream."""

    _load_tokenizer = _load_processor = _load_feature_extractor = False  # type: ignore[assignment]
    _load_image_processor = _load_video_processor = False  # type: ignore[assignment]

    model_type: ClassVar[str]
    options: ClassVar[tuple[str, ...]] = ()

    def __init__(self, model: Any, processor: Any = None, *, fast: bool = True, **kwargs: Any) -> None:
        if model.config.model_type != self.model_type:
            raise InputError(
                f"This task is for {self.model_type} models, not {model.config.model_type}. "
                "Use 'aspect-sentiment' with a dhg model, and 'target-sentiment' with a hig2cn model.",
                parameter="model",
            )
        if isinstance(device := kwargs.get("device"), str | torch.device):
            inference.resolve_device(device)  # transformers would fall back to the CPU without a message
        if isinstance(processor, str | os.PathLike):
            processor = AutoProcessor.from_pretrained(processor)
        kwargs.pop("local_files_only", None)  # pipeline() has used it, but also passes it here
        super().__init__(model, processor=processor or model.load_processor(), **kwargs)
        analyzer_class: Any = inference.ANALYZER_CLASSES[self.model_type]
        self.analyzer = analyzer_class(model, self.processor)
        # A model that the caller passed may be in training, and each version would be converted and cached.
        is_loaded_by_name = model in ModelLoader.loaded_models
        ModelLoader.loaded_models.discard(model)
        if fast and is_loaded_by_name and (self.device.type, model.dtype) == ("cpu", torch.float32):
            self.analyzer.speed_up()
        else:
            self.analyzer.to(self.device)

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:  # type: ignore[override]
        """Return one `Analysis.to_dict` for one input, a list for a list or tuple, or a lazy iterator."""
        if is_data_frame(inputs):
            raise InputTypeError(
                f"The pipeline would read the column names of a {type(inputs).__name__}. "
                "Pass the texts, such as frame['text'], or the rows, such as frame.to_dict('records')."
            )
        options = self._preprocess_params | self._sanitize_parameters(**options)[0]
        is_single = isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable | Dataset)
        items: Any = [inputs] if is_single else inputs
        rows: Any = (self.preprocess(each, **options) for each in items)
        results = map(self.postprocess, self._forward(rows))
        return next(results) if is_single else list(results) if isinstance(inputs, list | tuple) else results

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if unknown := options.keys() - self.options:
            raise InputTypeError(
                f"This pipeline has no option {min(unknown)!r}. It takes {list(self.options)}."
            )
        return options, {}, {}

    def preprocess(self, row: Any, **options: Any) -> dict[str, Any]:  # type: ignore[override]
        """Return a text, or a mapping with ``text``, as a row. A mapping overrides the call's options."""
        row = options | (dict(row) if isinstance(row, Mapping) else {"text": row})
        if "text" not in row:
            raise InputError(f"A row needs the key 'text'. This one has {list(row)}.", parameter="inputs")
        check_text(row["text"])
        return row

    def postprocess(self, analysis: Analysis) -> dict[str, Any]:  # type: ignore[override]
        """Return the analysis as plain data."""
        return analysis.to_dict()

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload the model and its processor."""
        return self.model.push_to_hub(repo_id, processor=self.processor, **options)

    def _save(self, directory: Path, /, **options: Any) -> None:
        # The base class omits the processor, and makes the directory require trust_remote_code.
        CheckpointWriter([self.model, self.processor]).save_pretrained(directory, **options)


class AspectSentimentPipeline(AnalyzerPipeline):
    """Finds the mentions of texts, with DHG.

    Example:
        >>> pipeline("aspect-sentiment")("Great service but dreadful food!")["aspects"][0]["term"]
        'service'
    """

    model_type = "dhg"

    def _forward(self, rows: Iterable[dict[str, Any]]) -> Iterator[Analysis]:  # type: ignore[override]
        return self.analyzer.pipe(map(itemgetter("text"), rows))


class TargetSentimentPipeline(AnalyzerPipeline):
    """Classifies the sentiment of given targets, with HIG2CN.

    Example:
        >>> pipeline("target-sentiment")("Dreadful food!", targets=["food"])["aspects"][0]["polarity"]
        'negative'
    """

    model_type = "hig2cn"
    options = ("targets", "domain")

    def preprocess(self, row: Any, **options: Any) -> dict[str, Any]:  # type: ignore[override]
        """Return the row, which must have ``targets``."""
        if "targets" not in (row := super().preprocess(row, **options)):
            raise InputError(
                "Name the targets: pipe(text, targets=['food']), or a 'targets' key in each row.",
                parameter="targets",
            )
        return row

    def _forward(self, rows: Iterable[dict[str, Any]]) -> Iterator[Analysis]:  # type: ignore[override]
        for domain, group in groupby(rows, key=lambda row: row.get("domain")):
            yield from self.analyzer.pipe(map(itemgetter("text", "targets"), group), domain=domain)


class ModelLoader:
    """The model class of both tasks: `AutoModel`, extended to the bundled models."""

    loaded_models: ClassVar[WeakSet[Any]] = WeakSet()

    @classmethod
    def from_pretrained(cls, name: str, **options: Any) -> Any:
        """Load a model for `transformers.pipeline`."""
        from .checkpoints.loading import Checkpoint, list_bundled_models

        if name in list_bundled_models() or Path(name).parent == PRETRAINED_DIRECTORY:
            hub_options = {key: options[key] for key in HUB_OPTIONS if options.get(key)}
            model = Checkpoint(name, **hub_options).load_model()
        else:
            model = AutoModel.from_pretrained(name, **options)
        cls.loaded_models.add(model)
        return model


def _resolve_bundled_name(name: Any) -> Any:
    """Return the directory of a bundled model, and any other name unchanged."""
    from .checkpoints.loading import list_bundled_models

    # A local checkpoint of that name stays usable for other tasks. ModelLoader reports the conflict.
    is_bundled = name in list_bundled_models() and not Path(name, CONFIG_NAME).exists()
    return str(PRETRAINED_DIRECTORY / name) if is_bundled else name


def _accept_bundled_names(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(name: Any, *args: Any, **kwargs: Any) -> Any:
        return function(_resolve_bundled_name(name), *args, **kwargs)

    return call


class _PipelineConfig(AutoConfig):
    from_pretrained = staticmethod(_accept_bundled_names(AutoConfig.from_pretrained))


def _register_tasks() -> None:
    for task, pipeline_class, default_model in [
        ("aspect-sentiment", AspectSentimentPipeline, "dhg-small"),
        ("target-sentiment", TargetSentimentPipeline, "hig2cn-base"),
    ]:
        default = {"model": (str(PRETRAINED_DIRECTORY / default_model), None)}
        pipelines.PIPELINE_REGISTRY.register_pipeline(
            task, pipeline_class, pt_model=ModelLoader, default=default, type="text"
        )
    # pipeline() looks a model's name up on the Hub before it consults the task, and has no hook for that.
    # Only its own module is patched, and only the bundled names, which are not Hub ids, are affected.
    namespace = vars(pipelines)
    namespace["AutoConfig"] = _PipelineConfig
    for name in namespace.keys() & {"resolve_revision", "find_adapter_config_file"}:
        namespace[name] = _accept_bundled_names(namespace[name])


_register_tasks()
