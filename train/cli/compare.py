"""``absa-train compare``."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from absa_models.cli import escape_unprintable, print_status
from absa_models.errors import InputError

from .options import MODEL_HELP, AsJson, Device, Float32, Sources, Split

if TYPE_CHECKING:
    from ..corpora import Record
    from ..evaluation.comparison import Comparison


def run_command(
    first: Annotated[str, Argument(metavar="FIRST", help=MODEL_HELP)],
    second: Annotated[str, Argument(metavar="SECOND", help="Another model of the same type.")],
    sources: Sources,
    split: Split = None,
    examples: Annotated[int, Option(min=0, help="How many better and how many worse texts to print.")] = 5,
    float32: Float32 = False,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Compare two models on the same texts, with 95% intervals of the differences."""
    from absa_models.checkpoints import Checkpoint

    from ..evaluation.scoring import load_scored_set
    from ..training.seen_texts import index_excluded_texts

    checkpoints = [Checkpoint(first), Checkpoint(second)]
    first_type, second_type = (checkpoint.model_type for checkpoint in checkpoints)
    if first_type != second_type:
        raise InputError(f"The models must have the same type, got {first_type} and {second_type}.")
    excluded, sets = index_excluded_texts(checkpoints, split), {}
    for source in sources:
        sets[source], seen_count = load_scored_set(source, split, first_type, excluded)
        if seen_count:
            print_status(f"{source}: {seen_count} texts that a model was trained on are left out.")
    comparisons = compare_models(first, second, sets, device=device, fast=not float32)
    print(
        json.dumps(comparisons, indent=1)
        if as_json
        else format_comparisons(comparisons, ("First", "Second"), examples)
    )


def compare_models(
    first: str, second: str, sets: Mapping[str, Sequence["Record"]], **options: Any
) -> dict[str, "Comparison"]:
    """Compare two models on each of ``sets``. ``options`` are those of ``from_pretrained``."""
    from ..evaluation.comparison import compare_predictions
    from ..evaluation.scoring import load_analyzer, predict_records

    predictions: dict[str, list[Any]] = {name: [] for name in sets}
    for model in (first, second):
        analyzer = load_analyzer(model, **options)
        for name, records in sets.items():
            predictions[name].append(predict_records(analyzer, records))
    model_type = analyzer.model_type
    return {
        name: compare_predictions(model_type, records, *predictions[name]) for name, records in sets.items()
    }


def format_comparisons(
    comparisons: Mapping[str, "Comparison"], titles: tuple[str, str], example_count: int
) -> str:
    """Return a table of differences, and some changed texts, for each data set."""
    from absa_models.checkpoints import METRIC_TITLES

    from ..tables import format_table

    sections = []
    for name, comparison in comparisons.items():
        better, worse = (
            [each for each in comparison["changed"] if each["is_better"] == flag] for flag in (True, False)
        )
        counts = f"{comparison['texts']} texts, {len(better)} better, {len(worse)} worse"
        sections.append(f"{escape_unprintable(name)}: {counts}")
        rows = [
            {
                "Metric": METRIC_TITLES[metric],
                titles[0]: values["first"],
                titles[1]: values["second"],
                "Difference": f"{values['difference']:+.2f}",
                "95% interval": f"{values['low']:+.2f} to {values['high']:+.2f}",
            }
            for metric, values in comparison["metrics"].items()
        ]
        sections.append(format_table(rows))
        for change in (*better[:example_count], *worse[:example_count]):
            mentions = zip(
                ("Labels", *titles), (change["gold"], change["first"], change["second"]), strict=True
            )
            lines = [f"{'Better' if change['is_better'] else 'Worse'}: {change['text']}"]
            lines += [f"  {title + ':':8}{'; '.join(each) or 'nothing'}" for title, each in mentions]
            sections.append("\n".join(map(escape_unprintable, lines)))
    return "\n\n".join(sections)
