"""Score a finished model through the public API."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from absa_models import Analysis, AspectAnalyzer, TargetClassifier
from absa_models.checkpoints import Checkpoint
from absa_models.errors import InputError
from absa_models.inference import ANALYZER_CLASSES

from .. import corpora
from ..corpora import Record, TextIndex
from ..corpora.records import SPLITS, get_offsets, has_labels, remap_offsets
from . import metrics
from .calibration import compute_calibration_error

type Analyzer = AspectAnalyzer | TargetClassifier


class ScoredSet(NamedTuple):
    """The records to score, and how many more were left out because the model has seen them."""

    records: list[Record]
    seen_count: int


def load_analyzer(name: str | Path, **options: Any) -> Analyzer:
    """Load a model of either type, with the ``options`` of ``from_pretrained``."""
    analyzer: Any = ANALYZER_CLASSES[Checkpoint(name).model_type].from_pretrained(name, **options)
    return analyzer


def load_scored_set(source: str, split: str | None, model_type: str, seen_texts: TextIndex) -> ScoredSet:
    """Load the records on which to score a model.

    Args:
        source: As for `corpora.load`.
        split: A split. The default is the test split, or all of a single file.
        model_type: DHG is scored only on texts whose aspects are all marked.
        seen_texts: The texts to leave out.

    Raises:
        InputError: No record is left to score.
    """
    is_whole_file = split is None and Path(source).expanduser().is_file()
    if not (records := corpora.read(source) if is_whole_file else corpora.load(source, split or "test")):
        others = [each for each in SPLITS if corpora.load(source, each)]
        raise InputError(f"{source} has no {split or 'test'} split.", parameter="split", candidates=others)
    if not (records := select_scorable_records(records, model_type)):
        raise InputError(f"{source} has no labels to score this model by. DHG needs every aspect marked.")
    if not (unseen := seen_texts.remove_matches(records)):
        raise InputError(f"All {len(records)} texts of {source} were used in training. Score other texts.")
    return ScoredSet(unseen, len(records) - len(unseen))


def select_scorable_records(records: Sequence[Record], model_type: str) -> list[Record]:
    """Return the records that can score a model type, or none if they have no label for it."""
    if model_type != "dhg":
        return list(records) if any(record["aspects"] for record in records) else []
    marked = [record for record in records if record["marks_aspects"]]
    return marked if any(map(has_labels, marked)) else []


def predict_records(analyzer: Analyzer, records: Sequence[Record]) -> list[metrics.Item]:
    """Return a model's predictions for labelled records. HIG2CN is given their targets and domains."""
    if isinstance(analyzer, AspectAnalyzer):
        return [analysis.to_dict() for analysis in analyzer.pipe(record["text"] for record in records)]
    analyses: dict[int, Analysis] = {}
    for domain in {record["domain"] for record in records}:
        selected = {index: record for index, record in enumerate(records) if record["domain"] == domain}
        pairs = [(record["text"], [*map(get_offsets, record["aspects"])]) for record in selected.values()]
        analyses.update(zip(selected, analyzer.pipe(pairs, domain=domain), strict=True))
    return [analyses[index].to_dict() for index in range(len(records))]


def compute_all_scores(model_type: str, gold: Sequence[Record], predicted: metrics.Items) -> metrics.Metrics:
    """Add DHG's triplet F1, where opinions are marked, and the calibration error to `compute_scores`."""
    scores = metrics.compute_scores(model_type, gold, predicted)
    marked = [pair for pair in zip(gold, predicted, strict=True) if pair[0]["marks_opinions"]]
    if model_type == "dhg" and marked:
        scores["triplet_f1"] = metrics.compute_triplet_f1(*zip(*marked, strict=True))
    return scores | {"calibration_error": compute_calibration_error(gold, predicted)}


def change_case(record: Record, case: str) -> Record:
    """Return ``record`` in ``"lower"`` or ``"upper"`` case. Letters that change length, such as ß, stay."""
    convert = str.lower if case == "lower" else str.upper
    text = "".join(convert(each) if len(convert(each)) == 1 else each for each in record["text"])
    return remap_offsets(record, text, lambda offsets: offsets)
