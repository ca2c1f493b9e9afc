"""Analysis of tables of reviews: one result record for each input row."""

from .analysis import AnalysisStoppedError, analyze_file, analyze_reviews, read_texts
from .distributed import RayAnalyzer
from .readers import INPUT_FORMATS, inspect_table, read_table
from .readers.columns import is_same_name, quote_names
from .readers.table import SURROGATE_PATTERN, MalformedRow, Table, get_file_format
from .records import (
    FORMAT_VERSION,
    ResultRecord,
    get_mentions,
    upgrade_record,
)
from .result_files.manifest import read_origin
from .result_files.reading import is_results_file, read_results
from .result_files.writing import OUTPUT_FORMATS, write_results
from .summary import Summary

__all__ = [
    "FORMAT_VERSION",
    "INPUT_FORMATS",
    "OUTPUT_FORMATS",
    "SURROGATE_PATTERN",
    "AnalysisStoppedError",
    "MalformedRow",
    "RayAnalyzer",
    "ResultRecord",
    "Summary",
    "Table",
    "analyze_file",
    "analyze_reviews",
    "get_file_format",
    "get_mentions",
    "inspect_table",
    "is_results_file",
    "is_same_name",
    "quote_names",
    "read_origin",
    "read_results",
    "read_table",
    "read_texts",
    "upgrade_record",
    "write_results",
]
