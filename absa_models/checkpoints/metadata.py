"""A checkpoint's ``training.json`` and ``scores.json``, and the rule that removes private names from them.

A run's own copies name the files that it read. Everything that leaves the run's directory, which is the
card, an export, an upload and a packed model, is redacted first.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from ..utils import read_json_object
from .loading import list_bundled_models

TRAINING_FILE = "training.json"
SCORES_FILE = "scores.json"
METRIC_TITLES = {
    "f_all": "Strict F1",
    "f_a": "Aspect F1",
    "acc_s": "Polarity accuracy",
    "f_s": "Polarity F1",
    "triplet_f1": "Triplet F1",
    "complaint_recall": "Complaint recall",
    "complaint_precision": "Complaint precision",
    "category_f1": "Category F1",
    "request_f1": "Request F1",
    "accuracy": "Accuracy",
    "macro_f1": "Macro-F1",
    "calibration_error": "Calibration error",
}

_PUBLIC_NAMES = frozenset(
    re.sub("#.*", "", Path(__file__).with_name("public_names.txt").read_text(encoding="utf-8")).split()
)
# These hold no name of a file or a repository. Every other string is redacted, so a new key is safe.
_VERBATIM_KEYS = frozenset({"model", "mixed_precision", "revision", "cloze_revision", "data", "config"})
# The keys of these mappings are field names. Those of any other, such as caps, are names of data sources.
_RECORD_KEYS = frozenset({"settings", "processor", "before", "epochs"})

type Scores = dict[str, dict[str, float]]
"""The metrics of each test set."""


class DataCredit(TypedDict):
    """A benchmark's authors and terms. ``commercial`` is true only if a stated licence allows such use."""

    name: str
    credit: str
    terms: str
    commercial: bool


class DevResult(TypedDict):
    """The mean dev score after one epoch, or before training, with the metrics of each dev set."""

    score: float
    epoch: NotRequired[int]
    sets: NotRequired[Scores]
    temperature: NotRequired[float]


class TrainingMetadata(TypedDict, total=False):
    """The content of ``training.json``. ``settings`` holds the recipe's keys."""

    settings: dict[str, Any]
    step: int
    before: DevResult | None
    epochs: list[DevResult]
    data_credits: list[DataCredit]
    finished: bool


def is_public_name(name: str) -> bool:
    """Return whether ``name`` is a benchmark, a bundled model or a known public model.

    A benchmark may be followed by ``@domain``. ``public_names.txt`` lists the names.
    """
    name = re.sub(r"@[\w -]+$", "", name)
    return name in _PUBLIC_NAMES or name in list_bundled_models()


def is_redacted(name: str) -> bool:
    """Return whether ``name`` is the placeholder of a private name."""
    return re.fullmatch(r"\(private( \d+)?\)", name) is not None


def redact_training_metadata(training: Mapping[str, Any]) -> TrainingMetadata:
    """Return a copy of ``training.json``'s content with ``(private N)`` for each name that is not public."""
    placeholders: dict[str, str] = {}

    def redact_name(name: str) -> str:
        if not name or is_public_name(name):
            return name
        return placeholders.setdefault(name, f"(private {len(placeholders) + 1})")

    def redact_record(record: Mapping[str, Any]) -> dict[str, Any]:
        return {key: redact_value(key, value) for key, value in record.items()}

    def redact_value(key: str, value: Any) -> Any:
        if key in _VERBATIM_KEYS or key == "data_credits":  # only benchmarks have credits
            return value
        if isinstance(value, list | tuple):
            return [redact_value(key, item) for item in value]
        if isinstance(value, Mapping):
            if key in _RECORD_KEYS:
                return redact_record(value)
            return {redact_name(name): item for name, item in value.items()}
        return redact_name(value) if isinstance(value, str) else value

    return cast(TrainingMetadata, redact_record(training))


def redact_scores(scores: Scores) -> Scores:
    """Return ``scores`` with ``Own test set N`` for each name that is not public."""
    return {
        name if is_public_name(name) else f"Own test set {number}": metrics
        for number, (name, metrics) in enumerate(scores.items(), 1)
    }


def read_training_metadata(directory: Path) -> TrainingMetadata:
    """Return the content of the directory's ``training.json``, or an empty mapping if it has none."""
    return cast(TrainingMetadata, read_json_object(directory / TRAINING_FILE))


def read_scores(directory: Path) -> Scores:
    """Return the content of the directory's ``scores.json``, or an empty mapping if it has none."""
    return read_json_object(directory / SCORES_FILE)
