"""Uploading a model, or the demo, to the Hub. Each is one commit, so a repository is never half updated."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx2
from huggingface_hub import HfApi, SpaceHardware, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import validate_repo_id

from . import __version__
from .checkpoints import Checkpoint
from .errors import InputError
from .exporting import create_checkpoint_writer, write_standard_checkpoint
from .models.hub_mixin import RepositoryNotPrivateError, commit_files, create_repository, fetch_visibility

ZERO_GPU = "zero-a10g"
REQUIRED_SPACE_FILES = (
    "README.md",
    "app.py",
    "requirements.txt",
    "app/__init__.py",
    "absa_models/__init__.py",
)
# An allowlist, because a clone also collects what must stay private: data, results, runs and .env files.
SPACE_FILE_PATTERNS = (
    *REQUIRED_SPACE_FILES,
    "LICENSE",
    *(
        f"{package}/**/*.{extension}"
        for package in ("absa_models", "app")
        for extension in ("py", "pyi", "css", "html", "js", "svg")
    ),
    *(f"absa_models/pretrained/**/*.{extension}" for extension in ("json", "md", "msgpack", "safetensors")),
    "absa_models/categories.json",
    "absa_models/checkpoints/public_names.txt",
    "absa_models/checkpoints/templates/*.md",
    "app/static/sample_reviews.csv",
    "assets/demo.png",
    "assets/report.png",
    "assets/sample_reviews.csv",
    "docs/*.md",
)


class Published(NamedTuple):
    """The repository that received an upload."""

    repo_id: str
    url: str
    visibility: str

    @property
    def private(self) -> bool:
        """Whether only its owner can see and use the repository."""
        return self.visibility == "private"


def publish(
    name: str | os.PathLike[str], repo_id: str, *, private: bool = True, token: str | None = None
) -> Published:
    """Upload a model with its processor, parser, code and card, and delete an earlier upload's stale files.

    Args:
        name: A bundled model's name, a Hub id or a directory.
        repo_id: The repository, which is created if it does not exist.
        private: Unless this is false, a new repository is private and an existing public one is rejected.
        token: A token with write access. The default is ``HF_TOKEN``, or that of ``hf auth login``.

    Raises:
        ValueError: An argument is invalid, there is no token, or the repository is not private.
        OSError: The Hub is unreachable or rejects the upload.
    """
    api = _create_client(repo_id, token)
    checkpoint = Checkpoint(name, token=token)
    writer = create_checkpoint_writer(checkpoint, include_cloze_model=False)
    with _translate_upload_errors(repo_id), TemporaryDirectory() as staging:
        repo_id, directory = create_repository(api, repo_id, private=private), Path(staging)
        write_standard_checkpoint(writer, checkpoint, directory, name=repo_id)
        return _upload(api, repo_id, None, directory, directory.rglob("*"), writer.list_replaced_patterns())


def publish_space(
    clone: str | os.PathLike[str],
    repo_id: str,
    *,
    private: bool = True,
    hardware: str | None = None,
    token: str | None = None,
) -> Published:
    """Upload the demo as a Gradio Space. The errors are those of `publish`.

    Args:
        clone: The directory of a clone of this project.
        repo_id: The Space, which is created if it does not exist.
        private: Unless this is false, a new Space is private, and a public or protected one is rejected.
        hardware: The hardware of a new Space. ``"zero-a10g"`` is ZeroGPU, which a free account can use.
        token: As for `publish`.
    """
    api, root = _create_client(repo_id, token), Path(clone).expanduser().resolve()
    if missing := [name for name in REQUIRED_SPACE_FILES if not (root / name).is_file()]:
        raise InputError(
            f"A Space is made from a clone of absa-models, and {root} has no {missing[0]}. "
            "Run this in a clone, or give the clone's directory."
        )
    if hardware not in (None, *(names := [flavor.value for flavor in SpaceHardware])):
        raise InputError(f"There is no hardware {hardware!r}.", parameter="hardware", candidates=names)
    with _translate_upload_errors(repo_id):
        try:
            repo_id = create_repository(
                api, repo_id, private=private, repo_type="space", space_sdk="gradio", space_hardware=hardware
            )
        except HfHubHTTPError as error:
            if error.response.status_code != 402 or hardware == ZERO_GPU:
                raise
            raise InputError(
                "The Hub requires a paid plan for this hardware. A free account can use only ZeroGPU.",
                parameter="hardware",
                candidates=[ZERO_GPU],
            ) from error
        return _upload(api, repo_id, "space", root, list_space_files(root), ["absa_models/*", "app/*"])


def list_space_files(root: Path) -> set[Path]:
    """Return the files of a clone that a Space gets. None is hidden, or a link out of the clone."""
    return {
        path
        for pattern in SPACE_FILE_PATTERNS
        for path in root.glob(pattern)
        if path.resolve().is_relative_to(root.resolve())
        and not any(part.startswith(".") for part in path.relative_to(root).parts)
    }


def _create_client(repo_id: str, token: str | None) -> HfApi:
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise InputError(str(error), parameter="repo_id") from error
    if not (token or get_token()):
        raise InputError("Publishing needs a token with write access. Run `hf auth login`, or set HF_TOKEN.")
    return HfApi(token=token, library_name="absa-models", library_version=__version__)


def _upload(
    api: HfApi,
    repo_id: str,
    repo_type: str | None,
    root: Path,
    paths: Iterable[Path],
    replaced_patterns: Sequence[str],
) -> Published:
    commit = commit_files(
        api,
        repo_id,
        root,
        paths,
        replaced_patterns=replaced_patterns,
        repo_type=repo_type,
        commit_message=f"Upload with absa-models {__version__}",
    )
    return Published(repo_id, str(commit.repo_url), fetch_visibility(api, repo_id, repo_type))


@contextmanager
def _translate_upload_errors(repo_id: str) -> Iterator[None]:
    try:
        yield
    except RepositoryNotPrivateError as error:
        raise InputError(str(error), parameter="private") from error
    except HfHubHTTPError as error:
        remedy = ""
        if (status := error.response.status_code) in (401, 403):
            remedy = "Check that your token has write access to it. "
        elif status == 402:
            remedy = "It exceeds what your account's plan allows. "
        elif status == 429 or status >= 500:
            remedy = "Try again later. "
        raise OSError(f"The Hub rejected the upload to {repo_id}. {remedy}The cause: {error}") from error
    except httpx2.TransportError as error:
        raise OSError(f"Could not reach the Hub. Check your connection. The cause: {error}") from error
