"""Benchmark corpora and users' own data, all read into one record type."""

from .benchmarks import BENCHMARKS
from .credits import get_credits
from .deduplication import TextIndex
from .download import get_benchmark_file
from .loading import (
    index_held_out_texts,
    is_benchmark,
    load,
    load_for_scoring,
    read,
    remove_held_out_texts,
    training_pool,
)
from .records import Record

__all__ = [
    "BENCHMARKS",
    "Record",
    "TextIndex",
    "get_benchmark_file",
    "get_credits",
    "index_held_out_texts",
    "is_benchmark",
    "load",
    "load_for_scoring",
    "read",
    "remove_held_out_texts",
    "training_pool",
]
