"""From results to one offline page that says what to fix first, and what reviewers praise and ask for."""

from .builder import Report, build_report
from .dates import DATE_ORDERS
from .embeddings import load_theme_encoder
from .facets import ROLES, find_candidate_columns
from .matching import assign_themes, iter_records_with_themes
from .themes import Theme
from .themes_file import load_themes, read_themes, write_themes

__all__ = [
    "DATE_ORDERS",
    "ROLES",
    "Report",
    "Theme",
    "assign_themes",
    "build_report",
    "find_candidate_columns",
    "iter_records_with_themes",
    "load_theme_encoder",
    "load_themes",
    "read_themes",
    "write_themes",
]
