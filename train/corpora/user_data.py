"""A user's own data: a file, a dataset directory or a dataset on the Hub."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from absa_models.errors import InputError
from absa_models.reviews import (
    INPUT_FORMATS,
    Table,
    get_file_format,
    inspect_table,
    is_results_file,
    read_results,
)
from absa_models.utils import is_hub_id

from .benchmarks import BENCHMARKS
from .detokenization import merge_records
from .pyabsa import iter_atepc_records, read_apc_records
from .records import Record, has_labels
from .semeval import iter_semeval_records
from .tables import is_unlabelled, iter_row_records, iter_table_records
from .validation import ValidationReport

_SPLIT_ALIASES = {"train": "train", "test": "test"} | dict.fromkeys(
    ("validation", "valid", "val", "dev"), "dev"
)
_APC_SUFFIXES = {".seg", ".apc", ".raw", ".dat", ".txt"}
_SUFFIXES = {*INPUT_FORMATS, *_APC_SUFFIXES, ".xml", ".atepc"}
_REMEDIES = {
    "encoding": " Save it as UTF-8.",
    "header": " Put the column names in its first row.",
    "sheet": " Save the labels as a workbook with one sheet.",
}


def read_splits(source: str | Path) -> dict[str, list[Record]]:
    """Return the validated records of each split that a source has. A single file is all ``"train"``.

    Raises:
        InputError: The data has errors.
        FileNotFoundError: ``source`` does not exist.
    """
    path = Path(source).expanduser()
    if path.is_file():
        report = ValidationReport(path)
        return {"train": _validate_records(_read_file(path, report), report)}
    if path.is_dir() or (isinstance(source, str) and _is_dataset_id(source)):
        return _read_dataset(str(path) if path.is_dir() else str(source))
    raise FileNotFoundError(
        f"{str(source)!r} is not a file, a directory, a Hub dataset id (owner/name) or one of the "
        f"benchmarks: {', '.join(BENCHMARKS)}."
    )


def _is_dataset_id(source: str) -> bool:
    """Return whether to query the Hub. A mistyped file name or benchmark name is not sent to it."""
    prefixes = {name.split("/")[0] for name in BENCHMARKS}
    return (
        is_hub_id(source)
        and get_file_format(Path(source)) not in _SUFFIXES
        and source.split("/")[0] not in prefixes
    )


def _read_file(path: Path, report: ValidationReport) -> Iterable[Record]:
    name, suffix = path.name.lower(), get_file_format(path)
    if name.endswith((".xml", ".xml.gold")):
        return iter_semeval_records(path, report)
    if suffix in {*INPUT_FORMATS} - _APC_SUFFIXES:
        # Results in JSON Lines are already nested, and may have gained keys such as marks_opinions.
        if suffix != ".jsonl" and is_results_file(path):
            return iter_row_records(read_results(path), report)
        return iter_table_records(_open_table(path), report)
    if "atepc" in name:
        return iter_atepc_records(path, report)
    if suffix in _APC_SUFFIXES:
        return read_apc_records(path, report)
    raise InputError(f"Cannot read {path.name!r}. Save it as one of {', '.join(sorted(_SUFFIXES))}.")


def _open_table(path: Path) -> Table:
    """Open a labelled table. Training has no reader options, so an error's remedy is to change the file."""
    try:
        return inspect_table(path)
    except InputError as error:
        raise InputError(f"{path}: {error}{_REMEDIES.get(error.parameter or '', '')}") from error


def _load_dataset(source: str) -> dict[str, Any]:
    import datasets

    try:
        if any(Path(source, name).is_file() for name in ("dataset_dict.json", "state.json")):
            loaded = datasets.load_from_disk(source)
        elif Path(source).is_dir():
            with TemporaryDirectory() as cache_directory:  # the shared cache would keep a copy of the texts
                loaded = datasets.load_dataset(source, cache_dir=cache_directory, keep_in_memory=True)
        else:
            loaded = datasets.load_dataset(source)
    except (datasets.exceptions.DatasetsError, RuntimeError, ValueError) as error:
        raise InputError(f"Cannot load the dataset {source!r}: {error.__cause__ or error}") from error
    return loaded if isinstance(loaded, dict) else {"train": loaded}


def _decode_class_labels(dataset: Any) -> Any:
    """Replace the integers of each `ClassLabel` column by their names. There, -1 means no label."""
    for column, feature in dataset.features.items():
        if hasattr(feature, "int2str"):
            names = list(map(dict(enumerate(feature.names)).get, dataset[column]))
            dataset = dataset.remove_columns(column).add_column(column, names)
    return dataset


def _read_dataset(source: str) -> dict[str, list[Record]]:
    splits: dict[str, list[Record]] = {}
    for name, dataset in _load_dataset(source).items():
        table = inspect_table(_decode_class_labels(dataset))
        report = ValidationReport(f"{source} ({name} split)")
        if name not in _SPLIT_ALIASES:
            report.add_warning("row 1", "a split not named train, validation or test is left out")
        elif name != "train" and is_unlabelled(table):
            report.add_warning("row 1", "a split without labels is left out")
        else:
            records = _validate_records(iter_table_records(table, report), report)
            splits.setdefault(_SPLIT_ALIASES[name], []).extend(records)
            continue
        report.warn()
    if not splits:
        raise InputError(
            f"{source} has no labelled split named train, validation or test. Rename its splits."
        )
    return splits


def _validate_records(rows: Iterable[Record], report: ValidationReport) -> list[Record]:
    records = merge_records(rows)
    report.raise_errors()
    if not any(map(has_labels, records)):
        raise InputError(
            f"{report.source} holds no labelled aspect. Each needs a text, a term and a polarity."
        )
    for record in records:
        location = repr(record["text"][:60])
        if any(aspect["polarity"] == "conflict" for aspect in record["aspects"]):
            report.add_warning(
                location, "aspects labelled conflict, or with several polarities, teach no polarity"
            )
        if any(left["end"] > right["start"] for left, right in pairwise(record["aspects"])):
            report.add_warning(location, "some aspects overlap, and extraction can learn only one of them")
    report.warn()
    return records
