"""The models that the demo offers. A visitor can name only these, never a path or a Hub id."""

from pathlib import Path
from threading import Lock
from typing import Any

from spaces.config import Config

from absa_models.checkpoints import Checkpoint, get_bundled_path, list_bundled_models, read_card
from absa_models.errors import InputError
from absa_models.inference import ANALYZER_CLASSES
from absa_models.models import identify_language
from absa_models.reviews.report import load_theme_encoder


class ModelRegistry:
    """The bundled models and the operator's, by model type and name. The defaults load at once.

    Args:
        dhg: The default DHG: a bundled model's name, a Hub id or a directory.
        hig2cn: The same for HIG2CN.

    Raises:
        InputError: A model is unknown or of the other type.
    """

    def __init__(self, *, dhg: str | None = None, hig2cn: str | None = None) -> None:
        bundled = [Checkpoint(get_bundled_path(name)) for name in list_bundled_models()]
        self._checkpoints: dict[str, dict[str, Checkpoint]] = {}
        for model_type, name in {"dhg": dhg, "hig2cn": hig2cn}.items():
            default = Checkpoint(name or get_bundled_path(ANALYZER_CLASSES[model_type].default_model))
            if default.model_type != model_type:
                raise InputError(
                    f"ABSA_{model_type.upper()}_MODEL names {name!r}, a {default.model_type} model."
                )
            checkpoints = [default, *(each for each in bundled if each.model_type == model_type)]
            self._checkpoints[model_type] = {_get_public_name(each): each for each in checkpoints}
        self._analyzers: dict[tuple[str, str, bool], Any] = {}
        self._lock = Lock()
        for model_type in self._checkpoints:
            self.load_analyzer(model_type)
        if Config.zero_gpu:
            self._load_all_models()

    def list_names(self, model_type: str) -> list[str]:
        """Return the names of the models of ``model_type``, the default first."""
        return list(self._checkpoints[model_type])

    def resolve_name(self, model_type: str, name: str | None) -> str:
        """Return ``name``, or the default if it is empty. Raises `InputError` if it is not offered."""
        names = self.list_names(model_type)
        if name and name not in names:
            raise InputError(f"There is no such {model_type.upper()} model here.", candidates=names)
        return name or names[0]

    def load_analyzer(self, model_type: str, name: str | None = None, *, for_files: bool = False) -> Any:
        """Return a cached analyzer. Files use their own copy, so typed text never waits for its parser."""
        key = (model_type, name := self.resolve_name(model_type, name), for_files)
        if key not in self._analyzers:
            with self._lock:
                if key not in self._analyzers:
                    device = "cpu" if for_files and Config.zero_gpu else None
                    source = self._checkpoints[model_type][name].source
                    self._analyzers[key] = ANALYZER_CLASSES[model_type].from_pretrained(source, device=device)
        return self._analyzers[key]

    def read_card(self, model_type: str, name: str) -> str:
        """Return the model's card as Markdown."""
        return read_card(self._checkpoints[model_type][self.resolve_name(model_type, name)])

    def _load_all_models(self) -> None:
        """At launch, ZeroGPU moves loaded models to the GPU and deletes their files from the Hub cache."""
        for model_type in self._checkpoints:
            for name in self.list_names(model_type):
                self.load_analyzer(model_type, name)
        for name in self.list_names("dhg"):
            self.load_analyzer("dhg", name, for_files=True)
        load_theme_encoder()
        identify_language("Das Essen war kalt.")  # otherwise each forked call would load its classifier


def _get_public_name(checkpoint: Checkpoint) -> str:
    """Return the name that visitors see: for a directory, its base name only."""
    if not (path := Path(checkpoint.source)).is_absolute():
        return checkpoint.name
    has_conflict = path.name in list_bundled_models() and path != get_bundled_path(path.name).resolve()
    return f"{path.name} (custom)" if has_conflict else path.name
