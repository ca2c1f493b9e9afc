"""Writing any checkpoint as a standard one, which transformers loads with or without this package."""

import os
import shutil
from pathlib import Path
from typing import Any

from transformers.utils import CONFIG_NAME

from .checkpoints import (
    CARD_FILE,
    SCORES_FILE,
    TRAINING_FILE,
    Checkpoint,
    fetch_metadata_directory,
    hide_progress_bars,
    read_scores,
    read_training_metadata,
    redact_scores,
    redact_training_metadata,
    translate_load_errors,
)
from .checkpoints.model_card import PLACEHOLDER_PATH, render_exported_card
from .errors import OutputExistsError
from .models.hub_mixin import CheckpointWriter
from .utils import write_json_object


def export(name: str | os.PathLike[str], folder: str | os.PathLike[str], **hub_options: Any) -> None:
    """Write a model as a directory that loads without a network or a cache.

    Args:
        name: A bundled model's name, a Hub id or a directory.
        folder: The output directory, which must be new or empty.
        **hub_options: ``revision``, ``token``, ``cache_dir`` and ``local_files_only``, for reading ``name``.

    Raises:
        FileExistsError: ``folder`` is a file or is not empty.
        ValueError: ``name`` is unknown, or its files are damaged.
        OSError: A file could not be downloaded or written.
    """
    directory = Path(folder).expanduser()
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise OutputExistsError(
            f"{directory} exists, and an export overwrites nothing. Give a new or empty directory."
        )
    checkpoint = Checkpoint(name, **hub_options)
    writer = create_checkpoint_writer(checkpoint, include_cloze_model=True)
    # On Windows, files moved out of a TemporaryDirectory would keep its owner-only access list.
    staging = directory / "unfinished"
    staging.mkdir(parents=True)
    try:
        write_standard_checkpoint(writer, checkpoint, staging, name=PLACEHOLDER_PATH)
        # Nothing loads without the config. It moves last, so that a partial export cannot be loaded.
        for path in sorted(staging.iterdir(), key=lambda path: path.name == CONFIG_NAME):
            path.rename(directory / path.name)
    finally:
        shutil.rmtree(staging)


def create_checkpoint_writer(checkpoint: Checkpoint, *, include_cloze_model: bool) -> CheckpointWriter:
    """Load the model and its processor. A cloze model that has no Hub id is always included."""
    processor = checkpoint.load_processor()
    if include_cloze_model or not getattr(processor, "cloze_model", None):
        with translate_load_errors(checkpoint.name):
            processor.include_auxiliary_models()
    return CheckpointWriter([checkpoint.load_model(), processor])


def write_standard_checkpoint(
    writer: CheckpointWriter, checkpoint: Checkpoint, directory: Path, *, name: str
) -> None:
    """Write the weights, the code, redacted metadata, and a card whose examples load ``name``."""
    with hide_progress_bars():
        writer.save_pretrained(directory)
    for path in directory.rglob("*.safetensors"):  # safetensors writes owner-only files
        shutil.copymode(directory / CONFIG_NAME, path)

    # With the metadata, a later card or a model that is fine-tuned from this one keeps the credits.
    source = fetch_metadata_directory(checkpoint)
    if training := read_training_metadata(source):
        write_json_object(directory / TRAINING_FILE, redact_training_metadata(training))
    if scores := read_scores(source):
        write_json_object(directory / SCORES_FILE, redact_scores(scores))
    card = render_exported_card(source, directory, name=name)
    (directory / CARD_FILE).write_text(card, encoding="utf-8", newline="\n")
