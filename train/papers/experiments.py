"""The papers' experiments: their data, their variants, and the scores that they publish."""

from dataclasses import dataclass, field
from typing import NamedTuple

SETS = ("laptop14", "rest14", "rest15")


class Run(NamedTuple):
    """One training run of a table."""

    data_set: str
    row: str
    seed: int


class Variant:
    """A variant of a model: its recipe overrides, and each metric's published scores for `SETS`."""

    def __init__(self, *overrides: str, **published_scores: tuple[float, float, float]) -> None:
        self.overrides = overrides
        self.published_scores = {
            metric: dict(zip(SETS, each, strict=True)) for metric, each in published_scores.items()
        }


@dataclass(frozen=True)
class Paper:
    """A paper's experiments.

    Attributes:
        seeds: The number of runs that it averages.
        sets: Each set's recipe overrides, in the order to run them.
        rows: Its variants, by name. The others are compared with ``full``.
        metrics: What to report, with a title for each.
    """

    seeds: int
    sets: dict[str, list[str]]
    rows: dict[str, Variant]
    metrics: dict[str, str]


@dataclass(frozen=True)
class ExperimentSuite:
    """Rows of a paper to run together, and the ``sets`` and ``seeds`` of the short schedule."""

    paper: str
    rows: list[str]
    short_sets: list[str] = field(default_factory=lambda: ["rest15"])
    short_seeds: int = 1


_HIG2CN_ABLATIONS = {
    name: Variant(f"config.variant={name}", accuracy=accuracy, macro_f1=macro_f1)
    for name, (accuracy, macro_f1) in {
        "no_attribute": ((81.05, 86.48, 85.06), (77.34, 80.65, 71.51)),
        "no_syntax": ((81.33, 86.57, 85.24), (77.69, 80.56, 71.74)),
        "no_semantics": ((81.70, 86.85, 85.67), (78.19, 81.26, 73.05)),
        "no_hig2cn": ((81.03, 86.63, 84.87), (77.44, 80.81, 71.57)),
        "no_context_gating": ((81.59, 86.93, 85.98), (77.97, 81.34, 73.70)),
        "no_target_gating": ((81.78, 87.02, 86.04), (77.84, 81.16, 73.82)),
    }.items()
}
_ATTRIBUTES = {f"k{k}": Variant(f"processor.attributes={k}") for k in (0, 1, 3, 7, 9, 11)}
_LAYERS = {f"l{layers}": Variant(f"config.layers={layers}") for layers in (0, 1, 2, 4, 5)}

PAPERS = {
    "hig2cn": Paper(
        seeds=3,
        sets={name: [f"train=asgcn/{name}"] for name in ("rest15", "laptop14", "rest14")},
        rows={
            "full": Variant(accuracy=(82.18, 87.50, 86.53), macro_f1=(78.70, 82.05, 75.71)),
            "bert_spc": Variant(
                "config.variant=bert_spc",
                "processor.attributes=0",
                accuracy=(78.47, 84.94, 83.40),
                macro_f1=(73.67, 78.00, 65.00),
            ),
            **_HIG2CN_ABLATIONS,
            **_ATTRIBUTES,
            **_LAYERS,
        },
        metrics={
            "accuracy": "Accuracy, at the epoch chosen on dev data",
            "macro_f1": "Macro-F1, at the epoch chosen on dev data",
            "best_test_accuracy": "Accuracy at the best test epoch (optimistic: chosen on test data)",
            "best_test_macro_f1": "Macro-F1 at the best test epoch (optimistic: chosen on test data)",
        },
    ),
    "dhg": Paper(
        seeds=5,
        sets={
            "rest15": ["train=imn/res15", "vectors=res15"],
            "laptop14": ["train=imn/lap14", "vectors=lap14", "general_vectors=en_core_web_lg"],
            "rest14": [
                "train=imn/res14",
                "vectors=res14",
                "general_vectors=en_core_web_lg",
                "config.iterations=3",
            ],
        },
        rows={
            "full": Variant(
                f_all=(59.61, 68.91, 58.37),
                f_a=(80.12, 84.82, 70.93),
                acc_s=(74.51, 80.91, 82.53),
                f_s=(70.48, 71.37, 68.30),
                dev=(57.40, 62.81, 66.01),
            ),
            "no_dhg": Variant("config.iterations=0", f_all=(58.28, 67.77, 57.96), dev=(56.08, 61.34, 65.32)),
            "pmi": Variant("config.edges=pmi", f_all=(57.56, 66.93, 56.88), dev=(55.31, 60.93, 64.98)),
        },
        metrics={
            "f_all": "F-all, at the epoch chosen on dev data",
            "f_a": "F-a",
            "acc_s": "acc-s",
            "f_s": "F-s",
            "dev": "F-all on dev data",
            "multi_aspect_f_all": "F-all on the sentences with several aspects",
            "no_aspect_accuracy": "Sentences without an aspect in which none is found, in percent",
        },
    ),
}

SUITES = {
    "hig2cn": ExperimentSuite("hig2cn", ["full", "bert_spc"], [*PAPERS["hig2cn"].sets], 3),
    "hig2cn-ablations": ExperimentSuite("hig2cn", ["full", *_HIG2CN_ABLATIONS]),
    "hig2cn-attributes": ExperimentSuite("hig2cn", ["full", *_ATTRIBUTES]),
    "hig2cn-layers": ExperimentSuite("hig2cn", ["full", *_LAYERS]),
    "dhg": ExperimentSuite("dhg", ["full", "no_dhg"], [*PAPERS["dhg"].sets], 3),
    "dhg-ablations": ExperimentSuite("dhg", ["full", "no_dhg", "pmi"]),
}
