"""Saving a checkpoint together with its code, and pushing it to the Hub: privately, in one commit."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi
from transformers import PreTrainedConfig, PreTrainedModel, ProcessorMixin
from transformers.dynamic_module_utils import custom_object_save
from transformers.utils import CONFIG_NAME, PROCESSOR_NAME, PushToHubMixin

HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")
PUSH_OPTIONS = ("repo_id", "private", "token", "commit_message", "create_pr")


class HubMixin:
    """Comes before a transformers base class, whose own uploads are public and leave out the code."""

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload this object with its code. The options are transformers'; ``private`` defaults to true."""
        return CheckpointWriter([self]).push_to_hub(repo_id, **options)

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *, push_to_hub: bool = False, **options: Any
    ) -> Any:
        """Save to a folder. With ``push_to_hub``, then call `push_to_hub`."""
        push = {key: options.pop(key) for key in PUSH_OPTIONS if key in options}
        saved = self._save(Path(save_directory), **options)
        if push_to_hub:
            self.push_to_hub(push.pop("repo_id", Path(save_directory).resolve().name), **push)
        return saved

    def _save(self, folder: Path, **options: Any) -> Any:
        folder.mkdir(parents=True, exist_ok=True)
        return super().save_pretrained(str(folder), **options)  # type: ignore[misc]


@dataclass
class CheckpointWriter(PushToHubMixin):
    """A model, a processor or a config, or several, saved so that they also load without absa-models."""

    parts: Sequence[Any]

    def save_pretrained(self, save_directory: str | os.PathLike[str], **model_options: Any) -> None:
        """Save the parts, copy their source files beside them, and point the Auto classes at those."""
        folder = Path(save_directory)
        for part in self.parts:
            if isinstance(part, PreTrainedModel):
                part.save_pretrained(folder, **model_options)
                _add_code(folder, CONFIG_NAME, AutoConfig=part.config, AutoModel=part)
            else:
                part.save_pretrained(folder)
            if isinstance(part, PreTrainedConfig):
                _add_code(folder, CONFIG_NAME, AutoConfig=part)
            if isinstance(part, ProcessorMixin):
                _add_code(folder, PROCESSOR_NAME, AutoProcessor=part)

    def push_to_hub(self, repo_id: str, *, private: bool | None = True, **options: Any) -> Any:
        """Upload the parts in one commit."""
        private = private is not False
        repo_id = open_repository(HfApi(token=options.get("token")), repo_id, private=private)
        return super().push_to_hub(repo_id, private=private, **options)


def resolve_checkpoint_path(name: str | os.PathLike[str]) -> str:
    """A checkpoint's name, for loading more of it later, when the working directory may have changed."""
    return str(Path(name).resolve() if Path(name).is_dir() else name)


def open_repository(api: HfApi, repo_id: str, *, private: bool, space: bool = False) -> str:
    """Create the repository unless it exists, and return its full id. Its visibility is never changed."""
    kind, sdk = ("space", "gradio") if space else (None, None)
    repo_id = api.create_repo(repo_id, private=private, repo_type=kind, space_sdk=sdk, exist_ok=True).repo_id
    if private and not api.repo_info(repo_id, repo_type=kind).private:
        raise ValueError(
            f"{repo_id} exists and is public, so nothing was uploaded. To upload to it, say so with "
            "--public, or private=False in Python. To keep the upload private, choose another name."
        )
    return repo_id


def _add_code(folder: Path, settings_file: str, **objects: Any) -> None:
    settings = json.loads((folder / settings_file).read_bytes())
    for auto_class, each in objects.items():
        custom_object_save(each, folder)
        module = each.__module__.rpartition(".")[2]
        settings.setdefault("auto_map", {})[auto_class] = f"{module}.{type(each).__name__}"
    (folder / settings_file).write_text(
        json.dumps(settings, indent=2, sort_keys=True) + "\n", encoding="utf-8"
    )
