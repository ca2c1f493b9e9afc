"""What accompanies a trained model: credits for its data, its scores, and its packed form."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from transformers.utils import cached_file

from absa_models.checkpoints import (
    SCORES_FILE,
    TRAINING_FILE,
    Checkpoint,
    DataCredit,
    Scores,
    TrainingMetadata,
    is_public_name,
    is_redacted,
    packing,
    read_scores,
    read_training_metadata,
    redact_scores,
    redact_training_metadata,
    translate_load_errors,
    write_card,
    write_json_object,
)
from absa_models.errors import InputError

from .. import corpora
from ..evaluation.evaluator import Evaluator
from ..recipe import Recipe
from .dataset import load_scored_sets
from .seen_texts import SeenTexts
from .stages import Stage
from .state import TrainingState
from .straight_through import FACTORS_FILE


def collect_data_credits(stage: Stage) -> list[DataCredit]:
    """Return the benchmarks behind a run: its own, and those of the models that it learns from."""
    credits = corpora.get_credits([*stage.recipe.train, *stage.recipe.unlabelled])
    for model in filter(None, (stage.initial_checkpoint, stage.recipe.teacher)):
        credits += _fetch_training_metadata(model).get("data_credits", ())
    return list({credit["name"]: credit for credit in credits}.values())


def _fetch_training_metadata(model: str) -> TrainingMetadata:
    """Return the ``training.json`` of a bundled model, a directory or a Hub model. It may have none."""
    path = Checkpoint(model).find_file(TRAINING_FILE)
    return read_training_metadata(path.parent) if path else {}


def save_scores(checkpoint: Checkpoint, scores: Scores) -> None:
    """Add test scores to the ``scores.json`` of a local model, and to its card unless that was edited."""
    directory = Path(checkpoint.source)
    saved = read_scores(directory)
    for source, values in scores.items():
        name = Path(source).name if Path(source).expanduser().is_absolute() else source
        # A path such as /data/shoes must not pass for the benchmark of that name.
        name = f"./{name}" if is_public_name(name) and not corpora.is_benchmark(source) else name
        saved[name] = {metric: round(value, 4) for metric, value in values.items()}
    write_json_object(directory / SCORES_FILE, redact_scores(saved) if checkpoint.packed else saved)
    write_card(directory)


def pack_run(run_directory: Path, output_directory: Path, *, bits: int | None = None) -> None:
    """Write a run's selected model in the packed format, with its card and redacted metadata.

    Args:
        run_directory: The ``output`` of a run.
        output_directory: A new or empty directory, or a packed model to replace.
        bits: Bits per weight. The default is the ``packed_bits`` that the run was trained through, or 1.

    Raises:
        InputError: The run cannot be packed, or ``output_directory`` holds other files.
    """
    state = TrainingState.read(run_directory)
    recipe, encoder = Recipe.from_settings(state.settings), find_public_encoder(state.settings)
    factors = load_file(run_directory / FACTORS_FILE) if (run_directory / FACTORS_FILE).exists() else None
    bits = bits or (recipe.packed_bits if factors else 1)
    if any(output_directory.glob("*")) and not (output_directory / packing.WEIGHTS_FILE).exists():
        raise InputError(
            f"{output_directory} is not empty and holds no packed model. Choose another directory."
        )
    checkpoint = Checkpoint(run_directory)
    processor = checkpoint.load_processor()
    if getattr(processor, "attributes", 0) and getattr(processor, "cloze_model", None) is None:
        raise InputError(
            f"{run_directory} has its own copy of a cloze model. A packed model needs one with a Hub id."
        )

    model, evaluator = checkpoint.load_model(), Evaluator(load_scored_sets(recipe, "dev"), processor, {})
    public_texts = SeenTexts(benchmark_train=SeenTexts.read(checkpoint).benchmark_train)
    with translate_load_errors(encoder["name"]):
        packing.pack_checkpoint(
            model, processor, output_directory, encoder=encoder, bits=bits, factors=factors
        )
        packed = packing.unpack_model(output_directory)
    (output_directory / SCORES_FILE).unlink(missing_ok=True)  # they describe the replaced weights
    packed.config.temperature = 1.0  # packing shrinks the logits, so the temperature is fitted again
    model.config.temperature = evaluator.evaluate(packed)["temperature"]
    model.config.save_pretrained(output_directory)
    public_texts.write(output_directory)
    write_json_object(output_directory / TRAINING_FILE, redact_training_metadata(asdict(state)))
    write_card(output_directory)


def find_public_encoder(settings: Mapping[str, Any]) -> packing.PublicEncoder:
    """Return the name and exact revision of the encoder that a run with these ``settings`` descends from."""
    if not (name := settings.get("encoder")) and (start := settings.get("start")) and not is_redacted(start):
        if (path := Path(Checkpoint(start).source, packing.ENCODER_FILE)).exists():
            return json.loads(path.read_bytes())
        return find_public_encoder(_fetch_training_metadata(start).get("settings", {}))
    if not name or is_redacted(name):
        raise InputError("The run names no public encoder, and a packed model is a difference from one.")
    snapshot = Path(str(cached_file(name, "config.json", revision=settings["revision"]))).parent
    return {"name": name, "revision": None if Path(name).is_dir() else snapshot.name}
