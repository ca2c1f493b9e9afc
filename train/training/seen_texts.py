"""Hashes of the labelled texts that a model has seen, with which evaluation leaves those texts out."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save

from absa_models.checkpoints import Checkpoint, is_redacted, read_training_metadata
from absa_models.errors import InputError
from absa_models.utils import write_atomically

from .. import corpora
from ..corpora import TextIndex
from ..evaluation.evaluator import RecordSets
from ..recipe import Recipe
from .dataset import SourcePool, load_scored_sets
from .stages import get_first_stage_directory

SEEN_TEXTS_FILE = "trained_texts.safetensors"


@dataclass(frozen=True)
class SeenTexts:
    """The texts behind a model, including those behind the models that it continued from.

    Attributes:
        benchmark_train: Training texts from benchmarks. Only these may leave the run's directory.
        user_train: Training texts from other sources.
        user_dev: Texts from other sources that selected the epoch.
    """

    benchmark_train: TextIndex = field(default_factory=TextIndex)
    user_train: TextIndex = field(default_factory=TextIndex)
    user_dev: TextIndex = field(default_factory=TextIndex)

    @classmethod
    def collect(cls, train_sets: RecordSets, dev_sets: RecordSets, initial_checkpoint: str | None) -> Self:
        """Index the texts of a run, and add those of the model that it continues from."""

        def index_texts(sets: RecordSets, *, benchmarks: bool) -> TextIndex:
            selected = [records for name, records in sets.items() if corpora.is_benchmark(name) == benchmarks]
            return TextIndex.from_texts(record["text"] for records in selected for record in records)

        inherited = cls.read(Checkpoint(initial_checkpoint)) if initial_checkpoint else cls()
        return cls(
            inherited.benchmark_train | index_texts(train_sets, benchmarks=True),
            inherited.user_train | index_texts(train_sets, benchmarks=False),
            inherited.user_dev | index_texts(dev_sets, benchmarks=False),
        )

    @classmethod
    def read(cls, checkpoint: Checkpoint) -> Self:
        """Read a local model's `SEEN_TEXTS_FILE`. If a run lacks it, load the run's data again."""
        directory = Path(checkpoint.source)
        if (path := directory / SEEN_TEXTS_FILE).exists():
            return cls(
                **{name: TextIndex(frozenset(hashes.tolist())) for name, hashes in load_file(path).items()}
            )
        settings = read_training_metadata(directory).get("settings", {})
        if checkpoint.packed or "train" not in settings or any(map(is_redacted, settings["train"])):
            return cls()
        # Unlabelled texts are not indexed, so their files need not exist.
        recipe = Recipe.from_settings(settings | {"unlabelled": []})
        first_stage = get_first_stage_directory(directory)
        initial_checkpoint = str(first_stage) if recipe.after and first_stage.is_dir() else recipe.start
        try:
            with warnings.catch_warnings(action="ignore"):
                return cls.collect(
                    SourcePool(recipe).labelled, load_scored_sets(recipe, "dev"), initial_checkpoint
                )
        except (OSError, InputError) as error:
            warnings.warn(f"The texts that {directory} was trained on are unknown: {error}", stacklevel=2)
            return cls()

    def write(self, directory: Path) -> None:
        """Write `SEEN_TEXTS_FILE`."""
        arrays = {name: np.array(sorted(index.hashes), np.uint64) for name, index in vars(self).items()}
        with write_atomically(directory / SEEN_TEXTS_FILE) as temporary_path:
            temporary_path.write_bytes(save(arrays))


def index_excluded_texts(
    checkpoints: Iterable[Checkpoint], split: str | None, *, exclude_dev: bool = False
) -> TextIndex:
    """Return the texts on which models must not be scored.

    Args:
        checkpoints: The models.
        split: The split to score. Nothing is excluded from ``"train"``, which is chosen on purpose.
        exclude_dev: Also exclude users' texts that selected an epoch.
    """
    index = TextIndex()
    for seen in map(SeenTexts.read, checkpoints if split != "train" else ()):
        index |= seen.benchmark_train | seen.user_train | (seen.user_dev if exclude_dev else TextIndex())
    return index
