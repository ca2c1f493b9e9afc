"""Load any data source by name, and pool several without their dev and test texts."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from absa_models.errors import InputError

from .benchmarks import BENCHMARKS, COPIES, load_benchmark
from .deduplication import TextIndex
from .download import get_data_directory
from .records import SPLITS, Record, hash_to_unit_interval, select_split
from .user_data import read_splits

_USER_DEV_PROPORTION = 0.15


def is_benchmark(source: str | Path) -> bool:
    """Return whether ``source`` is the name of a benchmark. A `Path` never is.

    Raises:
        InputError: ``source`` is both a benchmark's name and a path outside ``ABSA_DATA_DIR``.
    """
    if source not in BENCHMARKS:
        return False
    data_directory = get_data_directory()
    if Path(source).exists() and not (data_directory and data_directory.resolve() == Path.cwd()):
        raise InputError(
            f"{source!r} names both a benchmark and the path {Path(source).resolve()}. Write './{source}' "
            "for the path. For the benchmark, rename the path or use another working directory."
        )
    return True


def load(source: str | Path, split: str) -> list[Record]:
    """Return one split of a source. A split that the source lacks is empty.

    Args:
        source: A name in `BENCHMARKS`, a file, a dataset directory or a Hub dataset id. If a user's data has
            no dev split, about 15% of its texts, and at least one of two or more, become the dev split.
        split: ``"train"``, ``"dev"`` or ``"test"``.

    Raises:
        ValueError: The data has errors. The message names their rows.
        OSError: The source does not exist or cannot be downloaded.
    """
    if split not in SPLITS:
        raise InputError(f"There is no split {split!r}.", parameter="split", candidates=SPLITS)
    if is_benchmark(source):
        return load_benchmark(str(source), split)
    splits = read_splits(source)
    if split == "test" or "dev" in splits:
        return splits.get(split, [])
    records = splits.get("train", [])
    hashes = sorted({hash_to_unit_interval(record["text"]) for record in records})
    proportion = min(max(_USER_DEV_PROPORTION, hashes[0]), hashes[-2]) if len(hashes) > 1 else -1.0
    return select_split(records, split, dev=proportion)


def read(source: str | Path) -> list[Record]:
    """Return the records of all splits of a source. `load` describes ``source`` and the errors."""
    if is_benchmark(source):
        return [record for split in SPLITS for record in load(source, split)]
    return [record for records in read_splits(source).values() for record in records]


def load_for_scoring(source: str, split: str, trained_on: Sequence[str]) -> list[Record]:
    """Like `load`, except that the dev split of a file outside ``trained_on`` is the whole file."""
    path = Path(source).expanduser()
    training_paths = [Path(each).expanduser().resolve() for each in trained_on]
    is_separate_file = path.is_file() and path.resolve() not in training_paths
    return read(source) if is_separate_file and split == "dev" else load(source, split)


def index_held_out_texts(names: Sequence[str], held_out: Sequence[str] = ()) -> TextIndex:
    """Return the index of the dev and test texts in use, which no training text may match.

    Args:
        names: The sources to train on. Their dev and test splits are in use.
        held_out: Further sources whose dev and test splits are in use. All of a single file is in use.
    """
    in_use = {*names, *held_out}
    copies = {name for group in COPIES if in_use.intersection(group) for name in group} - in_use
    splits = [load_for_scoring(name, split, names) for name in sorted(in_use) for split in ("dev", "test")]
    splits += [load_benchmark(name, "test") for name in copies]
    return TextIndex.from_texts(record["text"] for records in splits for record in records)


def remove_held_out_texts(source: str, records: Sequence[Record], held_out: TextIndex) -> list[Record]:
    """Return the ``records`` of ``source`` that match no ``held_out`` text. A warning counts the others."""
    kept = held_out.remove_matches(records)
    if removed_count := len(records) - len(kept):
        warnings.warn(
            f"{source}: {removed_count} of {len(records)} training texts match a dev or test text, and are "
            "left out.",
            stacklevel=2,
        )
    return kept


def training_pool(names: Sequence[str], held_out: Sequence[str] = ()) -> list[Record]:
    """Return the train splits of ``names``, without the texts that match a dev or test text in use.

    `index_held_out_texts` describes the arguments, and `load` the errors.
    """
    index = index_held_out_texts(names, held_out)
    return [record for name in names for record in remove_held_out_texts(name, load(name, "train"), index)]
