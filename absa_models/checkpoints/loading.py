"""Locating and loading a checkpoint by bundled name, Hub id or directory."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx2
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, LocalEntryNotFoundError
from safetensors import SafetensorError
from transformers import AutoConfig
from transformers.utils import (
    CONFIG_NAME,
    PROCESSOR_NAME,
    SAFE_WEIGHTS_INDEX_NAME,
    SAFE_WEIGHTS_NAME,
    cached_file,
    logging,
)

from ..errors import AbsaError, InputError, InputTypeError, ModelLoadError
from ..models.modeling_base import GraphModel
from ..models.parsing import PARSER_FILE
from ..models.processing_base import GraphProcessor
from ..models.processing_hig2cn import Hig2cnProcessor
from ..models.registry import MODEL_CLASSES
from ..utils import fingerprint_files, is_hub_id, read_json_object
from . import packing

PRETRAINED_DIRECTORY = Path(__file__).parents[1] / "pretrained"
BUNDLED_PARSER_PATH = PRETRAINED_DIRECTORY / PARSER_FILE
CLOZE_MODEL = "FacebookAI/roberta-base"


def list_bundled_models() -> list[str]:
    """Return the names of the models that come with the package."""
    return sorted(path.parent.name for path in PRETRAINED_DIRECTORY.glob(f"*/{packing.WEIGHTS_FILE}"))


def get_bundled_path(name: str) -> Path:
    """Return a bundled model's directory. Unlike its name, this cannot conflict with a user's directory."""
    return PRETRAINED_DIRECTORY / name


class Checkpoint:
    """A packed or standard checkpoint. Only its configuration is read until a part is requested.

    Args:
        name: A bundled model's name, a Hub id or a directory. A path object is always a directory.
        **hub_options: ``revision``, ``token``, ``cache_dir`` and ``local_files_only``, as in transformers.

    Attributes:
        name: The name to show to users.
        source: The absolute path of the directory, or the Hub id.
        packed: Whether the weights are in the packed format.
        model_type: ``"dhg"`` or ``"hig2cn"``.

    Raises:
        InputError: ``name`` is unknown or ambiguous, or the checkpoint is damaged or of another model type.
        ModelLoadError: A file is missing or cannot be downloaded.
    """

    def __init__(self, name: str | os.PathLike[str], **hub_options: Any) -> None:
        self.source, self.hub_options = _resolve_source(name), hub_options
        is_bundled = Path(self.source).parent == PRETRAINED_DIRECTORY.resolve()
        self.name = Path(self.source).name if is_bundled else os.fspath(name)
        self.packed = Path(self.source, packing.WEIGHTS_FILE).exists()
        if self.packed and hub_options.get("revision"):
            raise InputError(f"{self.name!r} is not on the Hub, so it has no revisions.")
        with translate_load_errors(self.name):
            if not cached_file(self.source, CONFIG_NAME, **hub_options):
                raise FileNotFoundError(f"it has no {CONFIG_NAME}.")
            self.config = AutoConfig.from_pretrained(self.source, trust_remote_code=False, **hub_options)
        self.model_type = self.config.model_type
        if self.model_type not in MODEL_CLASSES:
            raise InputError(f"{self.name!r} is a {self.model_type} model, not a DHG or HIG2CN checkpoint.")

    def find_file(self, filename: str) -> Path | None:
        """Return the local path of an optional file, downloading it if necessary, or ``None``."""
        if Path(self.source).is_absolute():
            return path if (path := Path(self.source, filename)).is_file() else None
        try:
            return Path(hf_hub_download(self.source, filename, **self.hub_options))
        except EntryNotFoundError:  # not in the repository, or offline and not in the cache
            return None

    def load_model(self) -> GraphModel:
        """Return the model, in float32 on the CPU."""
        with translate_load_errors(self.name):
            if self.packed:
                model = packing.unpack_model(Path(self.source), **self.hub_options)
                model.load_processor = self.load_processor  # type: ignore[method-assign]
                return model
            model, report = MODEL_CLASSES[self.model_type][0].from_pretrained(
                self.source, dtype=torch.float32, output_loading_info=True, **self.hub_options
            )
            if report["missing_keys"]:
                raise ValueError(f"its weights lack {len(report['missing_keys'])} tensors")
            return model

    def load_processor(self) -> GraphProcessor:
        """Return the processor."""
        with translate_load_errors(self.name):
            if not self.packed:
                return MODEL_CLASSES[self.model_type][1].from_pretrained(self.source, **self.hub_options)
            processor = packing.unpack_processor(Path(self.source), **self.hub_options)
        if isinstance(processor, Hig2cnProcessor):
            processor.hub_options = self.hub_options
        return processor

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the weights, the settings and the parser."""
        with translate_load_errors(self.name):
            if self.packed:
                filenames = [packing.WEIGHTS_FILE, packing.ENCODER_FILE]
            elif self.find_file(SAFE_WEIGHTS_NAME) or not (index := self.find_file(SAFE_WEIGHTS_INDEX_NAME)):
                filenames = [SAFE_WEIGHTS_NAME]
            else:
                filenames = sorted(set(read_json_object(index)["weight_map"].values()))
            filenames += [CONFIG_NAME, PROCESSOR_NAME] + ([] if self.packed else [PARSER_FILE])
            paths = [str(cached_file(self.source, filename, **self.hub_options)) for filename in filenames]
            if self.packed:
                paths.append(str(packing.find_parser(Path(self.source))))
            return fingerprint_files(paths)


def _resolve_source(name: str | os.PathLike[str]) -> str:
    if not isinstance(name, str | os.PathLike):
        raise InputTypeError(f"A model's name must be a string or a path, got {type(name).__name__}.")
    directory, bundled_names = Path(name).expanduser().resolve(), list_bundled_models()
    if name in bundled_names:
        bundled = get_bundled_path(str(name)).resolve()
        if directory != bundled and (directory / CONFIG_NAME).exists():
            raise InputError(
                f"{name!r} is both a bundled model and a checkpoint in the working directory. "
                f"Give './{name}' for the directory, or {str(bundled)!r} for the bundled model."
            )
        return str(bundled)
    if name != "" and directory.is_dir():
        return str(directory)
    if isinstance(name, str) and is_hub_id(name):
        return name
    raise InputError(
        f"There is no model {os.fspath(name)!r}. Give a bundled model ({', '.join(bundled_names)}), "
        "a Hub id such as 'owner/name', or a checkpoint's directory."
    )


@contextmanager
def hide_progress_bars() -> Iterator[None]:
    """Hide the bars that transformers draws as it loads and saves weights. Downloads still show theirs."""
    hook = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)


@contextmanager
def translate_load_errors(name: str) -> Iterator[None]:
    """Silence transformers' load reports, and report a failure to load ``name`` with its cause.

    Raises:
        ModelLoadError: A file is missing, unreadable or cannot be downloaded.
        InputError: A file is damaged.
    """
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        with hide_progress_bars():
            yield
    except AbsaError:
        raise
    except (OSError, httpx2.TransportError) as error:
        raise ModelLoadError(f"Could not get the files of {name!r}. {_describe_cause(error)}") from error
    except (SafetensorError, ValueError, KeyError, RuntimeError) as error:
        if isinstance(error, torch.OutOfMemoryError | torch.AcceleratorError) or _is_allocation_error(error):
            raise
        raise InputError(
            f"Could not read {name!r}; if it is damaged, copy or download it again. The cause: {error}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)


def _is_allocation_error(error: Exception) -> bool:
    """PyTorch reports a failed CPU allocation or memory mapping as a plain `RuntimeError`."""
    return os.strerror(errno.ENOMEM) in str(error) or "DefaultCPUAllocator" in str(error)


def _describe_cause(error: Exception) -> str:
    """Return the error's message, with a remedy if a download failed. transformers chains the Hub's error."""
    cause = error.__cause__ or error
    if isinstance(cause, LocalEntryNotFoundError | httpx2.TransportError):
        return f"A model downloads on first use: check your connection to the Hub. The cause: {error}"
    if isinstance(cause, HfHubHTTPError) and cause.response.status_code in (401, 403, 404):
        return f"Check the name, and your token if the model is private. The cause: {error}"
    return f"The cause: {error}"
