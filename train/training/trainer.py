"""The one training loop, for both models."""

import os
import random
import sys
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import datasets
import torch
from accelerate import Accelerator, PartialState
from accelerate.utils import (
    DistributedDataParallelKwargs,
    InitProcessGroupKwargs,
    LoggerType,
    parse_flag_from_env,
    set_seed,
)
from datasets.fingerprint import Hasher
from tqdm.auto import tqdm

from absa_models.checkpoints import Checkpoint, write_card
from absa_models.errors import InputError
from absa_models.models import (
    IGNORE_INDEX,
    DhgProcessor,
    Feature,
    GraphModel,
    GraphProcessor,
    collate_features,
)

from ..evaluation.evaluator import EpochResult, Evaluator
from ..recipe import Recipe
from .dataset import SourcePool, load_scored_sets
from .distillation import collate_soft_labels, compute_soft_loss, label_records
from .features import build_examples, build_length_grouped_batches
from .heads import configure_heads
from .initialization import build_model, build_processor, has_heads
from .packaging import collect_data_credits, find_public_encoder
from .seen_texts import SeenTexts
from .stages import Stage, resolve_stages
from .state import LABELS_DIRECTORY, TrainingState, finish_run, load_state, read_or_create_state, save_state
from .straight_through import PackedWeights

# The other processes wait while the main one builds features and runs the teacher.
PROCESS_GROUP_TIMEOUT = timedelta(hours=12)


class _Batch(NamedTuple):
    """Rows of the examples with hard labels, or of those with soft labels."""

    examples: datasets.Dataset
    indices: list[int]


def train(recipe: Recipe) -> TrainingState:
    """Run a recipe, or resume it, and leave the model that is best on dev data in ``recipe.output``.

    Returns:
        The state of the last stage. Only the main process has its dev results.

    Raises:
        InputError: The recipe, its data or its output directory is invalid, or the loss diverged.
    """
    states = [_train_stage(stage) for stage in resolve_stages(recipe)]
    PartialState().destroy_process_group()
    return states[-1]


def _train_stage(stage: Stage) -> TrainingState:
    recipe, output_directory = stage.recipe, Path(stage.recipe.output)
    accelerator = _create_accelerator(recipe)
    with accelerator.main_process_first():  # it may download, and fill caches
        pool = SourcePool(recipe)
        data = pool.shuffle_records()
    dev_sets = load_scored_sets(recipe, "dev")
    settings = recipe.settings | {"processes": accelerator.num_processes, "data": Hasher.hash(repr(data))}
    state = read_or_create_state(output_directory, settings)
    accelerator.wait_for_everyone()
    if state.finished:
        return state

    processor = build_processor(recipe, accelerator.device)
    heads = configure_heads(stage, data.labelled, processor) if isinstance(processor, DhgProcessor) else {}
    # The evaluator comes first, since build_examples may quantize the cloze model.
    test_sets = load_scored_sets(recipe, "test") if recipe.score_test else {}
    evaluator = Evaluator(dev_sets, processor, test_sets) if accelerator.is_main_process else None
    with accelerator.main_process_first():
        examples = [build_examples(data.labelled, processor, recipe, accelerator.device)]
    set_seed(recipe.seed)
    model = build_model(stage, examples[0], heads)
    if evaluator and not state.step:
        state.before = evaluator.evaluate(model.to(accelerator.device)) if recipe.start else None
        # The starting model is a candidate, unless it has untrained heads or must be trained for packing.
        if (
            state.before
            and has_heads(Checkpoint(str(recipe.start)).config, heads)
            and not recipe.packed_proportion
        ):
            state.before["epoch"] = 0
        state.data_credits = collect_data_credits(stage)
        output_directory.mkdir(parents=True, exist_ok=True)
        state.write(output_directory)
        processor.save_pretrained(output_directory)
        SeenTexts.collect(pool.labelled, dev_sets, stage.initial_checkpoint).write(output_directory)
        if state.before and "epoch" in state.before:
            _save_model(model, state.before, output_directory)
    if recipe.teacher and data.unlabelled:
        with accelerator.main_process_first():
            examples.append(
                label_records(data.unlabelled, recipe.teacher, processor, output_directory / LABELS_DIRECTORY)
            )

    accelerator.init_trackers("absa-models", config={key: str(value) for key, value in settings.items()})
    _fit(recipe, accelerator, model, processor, examples, evaluator, state)
    examples.clear()  # Windows cannot delete a memory-mapped file
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        write_card(output_directory)
        finish_run(output_directory, state)
    for tracker in accelerator.trackers:  # end_training would also destroy the process group
        tracker.finish()
    accelerator.wait_for_everyone()
    return state


def _create_accelerator(recipe: Recipe) -> Accelerator:
    if unknown := sorted({*recipe.log_with} - {*LoggerType.list()}):
        raise InputError(f"log_with has unknown trackers: {unknown}.", candidates=LoggerType.list())
    accelerator = Accelerator(
        mixed_precision=choose_precision(recipe.mixed_precision),
        gradient_accumulation_steps=recipe.gradient_accumulation,
        log_with=[*recipe.log_with] or None,
        project_dir=recipe.output,
        kwargs_handlers=[
            DistributedDataParallelKwargs(broadcast_buffers=False),
            InitProcessGroupKwargs(timeout=PROCESS_GROUP_TIMEOUT),
        ],
    )
    if len(accelerator.log_with) < len({*recipe.log_with} - {"all"}):
        raise InputError(f"Not every tracker of log_with={recipe.log_with} is installed.")
    return accelerator


def _fit(
    recipe: Recipe,
    accelerator: Accelerator,
    model: GraphModel,
    processor: GraphProcessor,
    examples: list[datasets.Dataset],
    evaluator: Evaluator | None,
    state: TrainingState,
) -> None:
    output_directory, processes = Path(recipe.output), accelerator.num_processes
    batches_per_step = processes * recipe.gradient_accumulation
    batches = _plan_batches(recipe, examples, batches_per_step)
    step_count = len(batches) // batches_per_step

    wrapped, optimizer = accelerator.prepare(model, _build_optimizer(recipe, model))
    accelerator.unwrap_model(wrapped, keep_fp32_wrapper=False)  # dev scores are in users' precision
    set_seed(recipe.seed, device_specific=True)
    load_state(accelerator, output_directory, state)
    packed_weights: PackedWeights | None = None

    def substitute_weights() -> AbstractContextManager[None]:
        return packed_weights.substitute() if packed_weights else nullcontext()

    bar = tqdm(total=step_count, initial=state.step, desc="Training", disable=not evaluator, mininterval=2)
    for batch in batches[state.step * batches_per_step :][accelerator.process_index :: processes]:
        if not packed_weights and state.step >= step_count * (1 - recipe.packed_proportion):
            with accelerator.main_process_first():
                encoder = find_public_encoder(recipe.settings)
                packed_weights = PackedWeights(model, encoder, recipe.packed_bits, output_directory)
        for group in optimizer.param_groups:
            group["lr"] = group["peak_lr"] * _compute_lr_multiplier(recipe, (state.step + 0.5) / step_count)
        with accelerator.accumulate(wrapped.train()):
            with substitute_weights():
                with accelerator.autocast():
                    progress = 1.0 if recipe.start or recipe.after else state.step / step_count
                    features = [batch.examples[index] for index in batch.indices]
                    loss = _compute_loss(wrapped, features, processor, accelerator.device, progress)
                accelerator.backward(loss)
            if accelerator.sync_gradients:
                accelerator.clip_grad_norm_(wrapped.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
        if not accelerator.sync_gradients:
            continue

        if not loss.isfinite():
            raise InputError(f"The loss became {loss.item()}. Lower the learning rates, and start a new run.")
        state.step += 1
        bar.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        bar.update()
        accelerator.log({"loss": loss.item()}, step=state.step)
        ends_epoch = state.step % (step_count // recipe.epochs) == 0
        if ends_epoch and evaluator:
            with substitute_weights():
                result = evaluator.evaluate(model)
            _record_epoch(model, result, state, output_directory)
            accelerator.log({"dev_score": result["score"]}, step=state.step)
        if ends_epoch or state.step % recipe.save_every == 0:
            save_state(accelerator, output_directory, state)
    bar.close()


def _plan_batches(recipe: Recipe, examples: list[datasets.Dataset], multiple: int) -> list[_Batch]:
    """Return the batches of all epochs in order. Each epoch has a ``multiple`` of batches."""
    lengths = [[len(ids) for ids in dataset["input_ids"][:]] for dataset in examples]
    batches = []
    for seed in range(1000 * recipe.seed, 1000 * recipe.seed + recipe.epochs):
        epoch = [
            _Batch(dataset, indices)
            for dataset, own_lengths in zip(examples, lengths, strict=True)
            for indices in build_length_grouped_batches(
                own_lengths, batch_size=recipe.batch_size, multiple=multiple, seed=seed
            )
        ]
        if len(examples) > 1:
            random.Random(seed).shuffle(epoch)
        batches += epoch
    return batches


def _compute_loss(
    model: Any, features: list[Feature], processor: GraphProcessor, device: torch.device, progress: float
) -> torch.Tensor:
    """Return the model's own loss on a batch, or the distillation loss if the batch has soft labels."""
    batch = collate_features(features, processor.padding | dict.fromkeys(processor.labels, IGNORE_INDEX))
    inputs = {name: tensor.to(device) for name, tensor in batch.items()}
    if "soft_labels" in features[0]:
        return compute_soft_loss(model(**inputs), collate_soft_labels(features, device), inputs["heads"] >= 0)
    return model(**inputs, **{"progress": progress} if isinstance(processor, DhgProcessor) else {}).loss


def _record_epoch(
    model: GraphModel, result: EpochResult, state: TrainingState, output_directory: Path
) -> None:
    """Add an epoch's dev results to ``state``, and write the model as the checkpoint if they are the best."""
    result["epoch"] = len(state.epochs) + 1
    state.epochs.append(result)
    tqdm.write(f"Epoch {result['epoch']}: dev score {result['score']:.2f}", sys.stderr)
    if state.best is result:
        _save_model(model, result, output_directory)


def _save_model(model: GraphModel, result: EpochResult, output_directory: Path) -> None:
    model.config.temperature = result["temperature"]
    model.save_pretrained(output_directory)
    model.config.temperature = 1.0


def choose_precision(choice: str) -> str:
    """Resolve ``auto`` to what ``accelerate launch`` was told, or else to bfloat16 if it is supported."""
    if choice != "auto":
        return choice
    if (launched := os.environ.get("ACCELERATE_MIXED_PRECISION", "no")) != "no":
        return launched
    if torch.cuda.is_available() and not parse_flag_from_env("ACCELERATE_USE_CPU"):
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "no"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported() else "no"


def _build_optimizer(recipe: Recipe, model: GraphModel) -> torch.optim.Optimizer:
    """Return AdamW with one learning rate for the encoder and one for the new layers. Only matrices decay."""
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            rate = recipe.encoder_learning_rate if name.startswith("encoder.") else recipe.graph_learning_rate
            groups.setdefault((rate, recipe.weight_decay * (parameter.ndim > 1)), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": each, "peak_lr": rate, "weight_decay": decay} for (rate, decay), each in groups.items()],
        fused=True,
    )


def _compute_lr_multiplier(recipe: Recipe, progress: float) -> float:
    """Return the proportion of the peak learning rate: a linear warm-up, then a linear decay."""
    if progress < recipe.warmup:
        return progress / recipe.warmup
    return (1 - progress) / (1 - recipe.warmup) if recipe.decay else 1.0
