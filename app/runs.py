"""Finished analyses of files. Their records stay on disk, so a report can be rebuilt without the model."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from secrets import token_urlsafe
from tempfile import TemporaryDirectory
from typing import NamedTuple

import gradio as gr

from absa_models.errors import InputError
from absa_models.reviews import ResultRecord, Summary, write_results

from .limits import FILE_LIFETIME_MINUTES

MAX_NAME_PART_CHARACTERS = 19  # three parts of 4-byte characters stay within a 255-byte file name


class Provenance(NamedTuple):
    """What was analyzed, and with which model."""

    source: str
    text_column: str
    model: str

    def __str__(self) -> str:
        return " · ".join(self)

    def get_file_name(self, suffix: str) -> str:
        """Return the name of a download."""
        parts = (re.sub(r"\W+", "-", part)[:MAX_NAME_PART_CHARACTERS].strip("-") for part in self)
        return "_".join(parts) + suffix


@dataclass(frozen=True)
class Run:
    """One analysis of a table. ``results_path`` has its records, as JSON Lines."""

    provenance: Provenance
    summary: Summary
    results_path: Path


class RunStore:
    """Runs by unguessable id. Their files are in Gradio's cache for ``component``, which expires them."""

    def __init__(self, component: gr.DownloadButton) -> None:
        self._component = component
        self._runs: dict[str, Run] = {}

    def add_run(self, records: Sequence[ResultRecord], provenance: Provenance) -> str:
        """Store ``records``, forget expired runs, and return the new run's id."""
        path = self.write_file(provenance.get_file_name(".jsonl"), partial(write_results, records))
        live_runs = {run_id: run for run_id, run in self._runs.items() if run.results_path.exists()}
        run_id = token_urlsafe()
        self._runs = live_runs | {run_id: Run(provenance, Summary.from_records(records), path)}
        return run_id

    def get_run(self, run_id: str) -> Run:
        """Return a run. Raises `InputError` if it has expired."""
        if (run := self._runs.get(run_id)) is None or not run.results_path.exists():
            raise InputError(f"Results are deleted after {FILE_LIFETIME_MINUTES} minutes. Analyze again.")
        return run

    def write_file(self, name: str, write: Callable[[Path], object]) -> Path:
        """Call ``write`` with a new path that ends in ``name``, and return the path of the cached file."""
        with TemporaryDirectory() as directory:
            write(path := Path(directory, name))
            return Path(str(self._component.move_resource_to_block_cache(path)))
