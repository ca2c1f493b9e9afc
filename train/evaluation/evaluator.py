"""Score a model on the dev sets of a run, after each epoch."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NotRequired, TypedDict

from absa_models.errors import InputError
from absa_models.models import GraphModel, GraphProcessor, TorchRunner

from ..corpora import Record
from . import metrics
from .calibration import fit_temperature

type RecordSets = Mapping[str, Sequence[Record]]


class EpochResult(TypedDict):
    """A model's results on the dev sets.

    Attributes:
        score: The mean of each dev set's selection metric.
        sets: The metrics of each dev set.
        temperature: The temperature that calibrates the model on the dev sets.
        test: The metrics of each test set, if the recipe sets ``score_test``. They select nothing.
        epoch: The number of the epoch.
    """

    score: float
    sets: dict[str, metrics.Metrics]
    temperature: float
    test: NotRequired[dict[str, metrics.Metrics]]
    epoch: NotRequired[int]


class Evaluator:
    """Labelled records whose features are built once.

    Raises:
        InputError: ``dev_sets`` have nothing to score.
    """

    def __init__(self, dev_sets: RecordSets, processor: GraphProcessor, test_sets: RecordSets) -> None:
        self.processor = processor
        self.dev_sets, self.test_sets = (
            {
                name: (records, processor.build_features(records, labels=True))
                for name, records in sets.items()
            }
            for sets in (dev_sets, test_sets)
        )
        if not any(features for _, features in self.dev_sets.values()):
            raise InputError("There is no dev data to select an epoch by. Add labelled texts, or set dev.")

    def evaluate(self, model: GraphModel) -> EpochResult:
        """Score ``model`` in PyTorch, on its own device."""
        model_type, runner = model.config.model_type, TorchRunner(model.eval(), self.processor.padding)
        dev, test = (
            {
                name: (records, self.processor.decode_outputs(records, features, runner(features)))
                for name, (records, features) in sets.items()
            }
            for sets in (self.dev_sets, self.test_sets)
        )
        scores = {name: metrics.compute_scores(model_type, *lists) for name, lists in dev.items()}
        result = EpochResult(
            score=fmean(each[metrics.get_selection_metric(model_type, each)] for each in scores.values()),
            sets=scores,
            temperature=fit_temperature(
                [pair for lists in dev.values() for pair in metrics.find_matched_pairs(*lists)]
            ),
        )
        if test:
            result["test"] = {
                name: metrics.compute_scores(model_type, *lists) for name, lists in test.items()
            }
        return result
