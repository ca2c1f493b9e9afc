"""The texts of a run: its corpora, their rewrites, the texts for its teacher to label, and its dev sets."""

import random
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from absa_models.reviews import read_texts

from .. import corpora
from ..corpora import Record
from ..corpora.records import make_record
from ..recipe import Recipe
from ..rewrites import training_rewrites


class TrainingData(NamedTuple):
    """A recipe's records with labels, and those for its teacher to label."""

    labelled: list[Record]
    unlabelled: list[Record]


class SourcePool:
    """A recipe's training sources, without the texts that a dev or test set contains."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self._review_files = [
            name
            for name in recipe.unlabelled
            if name not in recipe.train
            and not corpora.is_benchmark(name)
            and Path(name).expanduser().is_file()
        ]
        names = [name for name in (*recipe.train, *recipe.unlabelled) if name not in self._review_files]
        self._held_out = corpora.index_held_out_texts(names, [*recipe.dev, *recipe.held_out])

    @cached_property
    def labelled(self) -> dict[str, list[Record]]:
        """The records of each source in ``train``, within its cap."""
        return {name: self._sample_source(name) for name in dict.fromkeys(self.recipe.train)}

    def collect_records(self) -> TrainingData:
        """Return all training records, in the order of the recipe's sources."""
        recipe = self.recipe
        labelled = [record for name in recipe.train for record in self.labelled[name]]
        rewrites = _sample_records([*training_rewrites(labelled)], recipe.rewrites) if recipe.rewrites else []
        # Of a source that is also in train, the teacher gets the texts that its cap left out.
        labelled_texts = {record["text"] for record in labelled}
        unlabelled = [
            make_record(record["text"], domain=record["domain"], marks_aspects=False)
            for name in recipe.unlabelled
            for record in (self._load_source if name in recipe.train else self._sample_source)(name)
            if record["text"] not in labelled_texts
        ]
        return TrainingData([*labelled, *rewrites], unlabelled)

    def shuffle_records(self) -> TrainingData:
        """Return the training records shuffled and cut to ``limit``, with ``domain_dropout`` applied."""
        rng = random.Random(0)  # not the recipe's seed, so that runs share their cached features

        def shuffle(records: list[Record]) -> list[Record]:
            rng.shuffle(records)
            return [
                {**record, "domain": ""} if rng.random() < self.recipe.domain_dropout else record
                for record in records[: self.recipe.limit]
            ]

        return TrainingData(*map(shuffle, self.collect_records()))

    def _load_source(self, name: str) -> list[Record]:
        if name in self._review_files:
            records = [make_record(text, marks_aspects=False) for text in read_texts(name)]
        else:
            records = corpora.load(name, "train")
        return corpora.remove_held_out_texts(name, records, self._held_out)

    def _sample_source(self, name: str) -> list[Record]:
        records = self._load_source(name)
        if name in self.recipe.polarity_only:
            records = [{**record, "marks_aspects": False} for record in records if record["aspects"]]
        records = _sample_records(records, self.recipe.caps.get(name, len(records)))
        return [_assign_styles(record, name, self.recipe) for record in records]


def load_scored_sets(recipe: Recipe, split: str) -> dict[str, list[Record]]:
    """Return a split of each source that a recipe is scored on, omitting empty ones."""
    sets = {
        name: corpora.load_for_scoring(name, split, recipe.train)[: recipe.limit]
        for name in recipe.dev or recipe.train
    }
    return {name: records for name, records in sets.items() if records}


def _assign_styles(record: Record, source: str, recipe: Recipe) -> Record:
    def find_style(styles: Mapping[str, str]) -> str | None:
        return styles.get(f"{source}@{record['domain']}", styles.get(source))

    record = record.copy()
    if style := find_style(recipe.aspect_styles):
        record["aspect_style"] = style
    if style := find_style(recipe.opinion_styles):
        record["opinion_style"] = style
    return record


def _sample_records(records: list[Record], count: int) -> list[Record]:
    return random.Random(0).sample(records, count) if count < len(records) else records
