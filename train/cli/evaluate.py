"""``absa-train evaluate``."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NotRequired, TypedDict

from typer import Argument, Option

from absa_models.cli import print_status
from absa_models.errors import InputError

from .options import MODEL_HELP, AsJson, Device, Float32, Sources, Split

if TYPE_CHECKING:
    from ..evaluation.calibration import CoverageRow


class SetResult(TypedDict):
    """What ``--json`` prints for one data set. ``left_out`` counts the texts that were used in training."""

    texts: int
    left_out: int
    scores: dict[str, float]
    coverage: NotRequired[list["CoverageRow"]]
    rewrites: NotRequired[dict[str, float]]
    cases: NotRequired[dict[str, dict[str, float]]]


def run_command(
    model: Annotated[str, Argument(metavar="MODEL", help=MODEL_HELP)],
    sources: Sources,
    split: Split = None,
    coverage: Annotated[bool, Option("--coverage", help="Also score only confident predictions.")] = False,
    rewrites: Annotated[bool, Option("--rewrites", help="Also score HIG2CN on rewritten texts.")] = False,
    cases: Annotated[
        bool, Option("--cases", help="Also score the texts in lower and in upper case.")
    ] = False,
    float32: Float32 = False,
    device: Device = None,
    errors: Annotated[Path | None, Option(metavar="FILE", help="Write every error to a .jsonl file.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Let --errors replace any file.")] = False,
    as_json: AsJson = False,
    save: Annotated[
        bool, Option("--save", help="Add the scores to the model's scores.json and card.")
    ] = False,
) -> None:
    """Score a model on labelled data, without the texts that it was trained on."""
    from absa_models import TargetClassifier
    from absa_models.checkpoints import Checkpoint

    from ..evaluation import calibration, error_file, metrics, scoring
    from ..rewrites import rewrite_scores
    from ..training.packaging import save_scores
    from ..training.seen_texts import index_excluded_texts

    checkpoint = Checkpoint(model)
    model_type = checkpoint.model_type
    if rewrites and model_type != "hig2cn":
        raise InputError("--rewrites scores given targets, so it needs a HIG2CN model.")
    if save and not Path(checkpoint.source).is_dir():
        raise InputError(f"--save needs a model in a directory. Run: absa export {model} DIRECTORY")
    if save and split not in (None, "test"):
        raise InputError("--save records test scores only. Omit --split.")
    if errors:
        error_file.check_destination(errors, sources, overwrite=overwrite)
    excluded = index_excluded_texts([checkpoint], split, exclude_dev=save)
    sets = {source: scoring.load_scored_set(source, split, model_type, excluded) for source in sources}
    analyzer = scoring.load_analyzer(model, device=device, fast=not float32)

    results, error_lists = {}, {}
    for source, (gold, seen_count) in sets.items():
        if seen_count:
            print_status(
                f"{source}: {seen_count} of {len(gold) + seen_count} texts were used in training, "
                "and are left out."
            )
        predicted = scoring.predict_records(analyzer, gold)
        scores = scoring.compute_all_scores(model_type, gold, predicted)
        result = results[source] = SetResult(texts=len(gold), left_out=seen_count, scores=scores)
        error_lists[source] = metrics.list_errors(gold, predicted)
        if coverage:
            result["coverage"] = calibration.compute_accuracy_by_coverage(gold, predicted)
        if rewrites and isinstance(analyzer, TargetClassifier):
            result["rewrites"] = rewrite_scores(gold, analyzer.pipe)
        for case in ("lower", "upper") if cases else ():
            records = [scoring.change_case(record, case) for record in gold]
            scores = scoring.compute_all_scores(
                model_type, records, scoring.predict_records(analyzer, records)
            )
            result.setdefault("cases", {})[case] = scores

    print(json.dumps(results, indent=1) if as_json else _format_results(results))
    if errors:
        error_file.write_errors(errors, error_lists)
    if save:
        save_scores(checkpoint, {source: result["scores"] for source, result in results.items()})


def _format_results(results: Mapping[str, SetResult]) -> str:
    from absa_models.checkpoints import METRIC_TITLES

    from ..evaluation.metrics import MENTION_METRICS
    from ..tables import format_table

    aspect_rows, mention_rows, coverage_rows, rewrite_rows = [], [], [], []
    for source, result in results.items():
        variants = {f"{source}, {case} case": scores for case, scores in result.get("cases", {}).items()}
        for name, scores in ({source: result["scores"]} | variants).items():
            aspect_row: dict[str, object] = {"Data": name, "Texts": result["texts"]}
            mention_row = aspect_row.copy()
            for metric in filter(scores.__contains__, METRIC_TITLES):
                row = mention_row if metric in MENTION_METRICS else aspect_row
                row[METRIC_TITLES[metric]] = f"{scores[metric]:.{3 if metric == 'calibration_error' else 2}f}"
            aspect_rows.append(aspect_row)
            if scores.keys() & MENTION_METRICS:
                mention_rows.append(mention_row)
        coverage_rows += [
            {"Data": source} | {key.title(): value for key, value in each.items()}
            for each in result.get("coverage", ())
        ]
        rewrite_scores = result.get("rewrites", {})
        rewrite_rows += [
            {"Data": source, "Rewrites": name, "Targets": count, "Accuracy": float(value)}
            for name, value in rewrite_scores.items()
            if (count := rewrite_scores.get(f"{name}_count"))
        ]
    return "\n\n".join(
        format_table(rows) for rows in (aspect_rows, mention_rows, coverage_rows, rewrite_rows) if rows
    )
