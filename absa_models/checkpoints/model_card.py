"""Model cards, written from what a checkpoint's folder records.

A card is public, and a run's ``training.json`` is not: it names the files that the model was trained on.
"""

import json
import os
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .loading import list_bundled_models
from .packing import ENCODER_FILE

CARD_FILE = "README.md"
TRAINING_FILE = "training.json"
SCORES_FILE = "scores.json"
REDACTED_NAME = "(private)"
THIS_FOLDER = "path/to/this/folder"
METRIC_TITLES = {
    "f_all": "Strict F1",
    "f_a": "Aspect F1",
    "acc_s": "Polarity accuracy",
    "f_s": "Polarity F1",
    "triplet_f1": "Triplet F1",
    "accuracy": "Accuracy",
    "macro_f1": "Macro-F1",
    "calibration_error": "Calibration error",
}

_PLAIN_NAME = re.compile(r"\w[\w -]*(/[\w-]+)?")
_USE_SECTION = re.compile(r"^## Use\n.*?(?=^## |\Z)", re.MULTILINE | re.DOTALL)
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def write_card(folder: str | os.PathLike[str]) -> None:
    """Write the README.md of a standard or packed checkpoint."""
    Path(folder, CARD_FILE).write_text(render_card(Path(folder)), encoding="utf-8")


def render_card(folder: Path) -> str:
    """A card from the folder's settings and, if they are there, ``training.json`` and ``scores.json``."""
    if not (config := _read(folder / "config.json")):
        raise ValueError(f"{folder} has no config.json. Give the folder of a checkpoint.")
    processor, training = _read(folder / "processor_config.json"), redact_training_metadata(folder)
    recipe, credits = training["settings"], training["data_credits"]
    scores = redact_scores(folder)
    metrics = list(dict.fromkeys(metric for each in scores.values() for metric in each))
    sources: dict[tuple[str, str], list[str]] = {}
    for credit in credits:
        sources.setdefault((credit["credit"], credit["terms"]), []).append(credit["name"])
    return _TEMPLATES.get_template("card.md").render(
        family=config["model_type"],
        name=folder.resolve().name if (folder / ENCODER_FILE).exists() else THIS_FOLDER,
        exported="auto_map" in config and any(folder.glob("modeling_*.py")),
        config=config,
        processor=processor,
        cloze_model=_public(processor.get("cloze_model"), folder),
        recipe=recipe,
        training=training,
        private=REDACTED_NAME,
        headings=[METRIC_TITLES.get(metric, metric) for metric in metrics],
        scores=[[name, *(_figure(each.get(metric)) for metric in metrics)] for name, each in scores.items()],
        sources=sources,
        restricted=[credit["name"] for credit in credits if not credit["commercial"]],
    )


def replace_usage_section(card: str, *, family: str, name: str) -> str:
    """The card with its "Use" section rewritten for an export that is loaded as ``name``."""
    use = _TEMPLATES.get_template("use.md").render(family=family, name=name, exported=True)
    return _USE_SECTION.sub(lambda _: use + "\n", card, count=1)


def redact_training_metadata(folder: Path) -> dict[str, Any]:
    """What a card needs of ``training.json``, in the same form, with `REDACTED_NAME` for every path."""
    training, packed = _read(folder / TRAINING_FILE), _read(folder / ENCODER_FILE)
    recipe = training.get("settings", {})
    if packed:
        recipe |= {"encoder": packed["name"], "revision": packed["revision"]}
    credits = {credit["name"]: credit for credit in training.get("data_credits", ())}
    models = {key: _public(recipe.get(key), folder) for key in ("encoder", "start", "teacher")}
    data = {
        key: list(dict.fromkeys(name if name in credits else REDACTED_NAME for name in recipe.get(key, ())))
        for key in ("train", "unlabelled")
    }
    return {
        "settings": models | data | {"revision": recipe.get("revision")},
        "before": {"score": training["before"]["score"]} if training.get("before") else None,
        "epochs": [{key: epoch[key] for key in ("epoch", "score")} for epoch in training.get("epochs", ())],
        "data_credits": list(credits.values()),
    }


def redact_scores(folder: Path) -> dict[str, dict[str, float]]:
    """``scores.json``, with a number in place of each file's name."""
    return {
        name if _PLAIN_NAME.fullmatch(name) else f"Own test set {number}": scores
        for number, (name, scores) in enumerate(_read(folder / SCORES_FILE).items(), 1)
    }


def _public(model: str | None, folder: Path) -> str | None:
    """A shipped name or Hub id as it is, and `REDACTED_NAME` for what may be a folder."""
    if not model or model in list_bundled_models():
        return model
    # "runs/first" looks like a Hub id. A run's folder usually lies below the place where that was typed.
    local = any((place / model).exists() for place in (Path.cwd(), *folder.resolve().parents))
    return model if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) and not local else REDACTED_NAME


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}" if 0 < value < 1 else str(round(value, 1))


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}
