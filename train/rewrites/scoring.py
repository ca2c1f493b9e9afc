"""Robustness scores of a target classifier on rewrites in the `CHECK` vocabulary."""

from collections.abc import Callable, Iterable, Mapping
from statistics import fmean
from typing import Any

from ..corpora.records import Offsets, Record, get_offsets
from .lexicon import CHECK
from .rules import REWRITE_TYPES, Rewrite, rewrite


def rewrite_scores(
    records: Iterable[Record],
    classify: Callable[[list[tuple[str, list[Offsets]]]], Iterable[Any]],
    *,
    seed: int = 0,
) -> dict[str, float]:
    """Score a classifier on targets and their rewrites in the `CHECK` vocabulary.

    Args:
        records: Labelled records. Targets that no rule can rewrite are left out.
        classify: Takes ``(text, [(start, end)])`` pairs, and gives an `Analysis` or its dict for each,
            as `TargetClassifier.pipe` does.
        seed: Seed for the choice of words.

    Returns:
        Percentages, each with its number of targets under ``NAME_count``. ``all_right``: the original and
        all its rewrites are right. ``all_right_reversed``: the same, over just the targets whose own opinion
        could be reversed. ``original`` and each of `REWRITE_TYPES`: plain accuracy.
        A score without targets is 0.
    """
    groups = [
        [Rewrite("original", record, target), *rewrites]
        for record in records
        for target in record["aspects"]
        if (rewrites := rewrite(record, target, CHECK, seed=seed))
    ]
    items = [(index, item) for index, group in enumerate(groups) for item in group]
    predictions = classify([(item.record["text"], [get_offsets(item.target)]) for _, item in items])
    outcomes: list[dict[str, bool]] = [{} for _ in groups]
    for (index, item), prediction in zip(items, predictions, strict=True):
        (aspect,) = (prediction if isinstance(prediction, Mapping) else prediction.to_dict())["aspects"]
        outcomes[index][item.rule] = aspect["polarity"] == item.target["polarity"]
    correct = {
        "all_right": [all(outcome.values()) for outcome in outcomes],
        "all_right_reversed": [all(outcome.values()) for outcome in outcomes if "reverse_target" in outcome],
        **{
            rule: [outcome[rule] for outcome in outcomes if rule in outcome]
            for rule in ("original", *REWRITE_TYPES)
        },
    }
    scores = {name: 100 * fmean(values or [0]) for name, values in correct.items()}
    return scores | {f"{name}_count": len(values) for name, values in correct.items()}
