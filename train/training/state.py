"""A run's output directory: its progress, saved so that a killed process loses only the last few steps."""

import shutil
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from accelerate import Accelerator

from absa_models.checkpoints import TRAINING_FILE, DataCredit, read_training_metadata, write_json_object
from absa_models.errors import InputError

from ..evaluation.evaluator import EpochResult

# A finished run deletes these subdirectories. The last two hold token ids, which reveal the texts.
RESUME_DIRECTORY = "resume"
FEATURES_DIRECTORY = "cached-features"
LABELS_DIRECTORY = "soft-labels"


@dataclass
class TrainingState:
    """The content of a run's ``training.json``.

    Attributes:
        settings: The recipe's `Recipe.settings`, the number of ``processes`` and a hash of the ``data``.
        step: The number of optimizer steps at the last save.
        before: The dev results of the ``start`` model. Their ``epoch`` is 0 if that model may be selected.
        epochs: The dev results after each epoch.
        data_credits: The benchmarks behind the model.
        finished: Whether the checkpoint is final.
    """

    settings: dict[str, Any]
    step: int = 0
    before: EpochResult | None = None
    epochs: list[EpochResult] = field(default_factory=list)
    data_credits: list[DataCredit] = field(default_factory=list)
    finished: bool = False

    @classmethod
    def read(cls, directory: Path) -> Self:
        """Read the state of the run in ``directory``, or raise `InputError` if there is none."""
        metadata: Any = read_training_metadata(directory)
        if "settings" not in metadata:
            raise InputError(
                f"{directory} has no {TRAINING_FILE}. Give the output directory of a training run."
            )
        return cls(**{key.name: metadata[key.name] for key in fields(cls) if key.name in metadata})

    @property
    def best(self) -> EpochResult:
        """The dev results of the selected model: the best so far, and of equals the latest."""
        candidates = [self.before] if self.before and "epoch" in self.before else []
        return max(reversed([*candidates, *self.epochs]), key=lambda result: result["score"])

    def write(self, directory: Path) -> None:
        """Write ``training.json`` atomically."""
        write_json_object(directory / TRAINING_FILE, asdict(self))


def read_or_create_state(output_directory: Path, settings: dict[str, Any]) -> TrainingState:
    """Return the state of the run in ``output_directory``, or a new one if there is none.

    Raises:
        InputError: The directory holds other files, or a run with other ``settings``.
    """
    if output_directory.is_file():
        raise InputError(f"output must be a directory, but {output_directory} is a file.")
    if not (output_directory / TRAINING_FILE).exists():
        if any(path.name != FEATURES_DIRECTORY for path in output_directory.glob("*")):
            raise InputError(
                f"{output_directory} is not empty and holds no training run. Choose another output."
            )
        return TrainingState(settings)
    state = TrainingState.read(output_directory)
    if changed := [key for key, value in settings.items() if state.settings.get(key, value) != value]:
        raise InputError(
            f"{output_directory} holds a run with different {', '.join(changed)}. "
            "Choose another output, or delete it."
        )
    return state


def save_state(accelerator: Accelerator, output_directory: Path, state: TrainingState) -> None:
    """Save weights, optimizer and random state. They are valid once ``training.json`` names their step."""
    directory = output_directory / RESUME_DIRECTORY / str(state.step)
    accelerator.save_state(str(directory))
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        state.write(output_directory)
        for older in set(directory.parent.iterdir()) - {directory}:
            shutil.rmtree(older)
    accelerator.wait_for_everyone()


def load_state(accelerator: Accelerator, output_directory: Path, state: TrainingState) -> None:
    """Restore the last saved step, if there is one."""
    if state.step:
        accelerator.load_state(str(output_directory / RESUME_DIRECTORY / str(state.step)))


def finish_run(output_directory: Path, state: TrainingState) -> None:
    """Mark a run as finished, and delete the files that only an unfinished run needs."""
    state.finished = True
    state.write(output_directory)
    for name in (RESUME_DIRECTORY, FEATURES_DIRECTORY, LABELS_DIRECTORY):
        shutil.rmtree(output_directory / name, ignore_errors=True)
