"""Interactive drawings of the graphs behind a prediction."""

from .graphs import SIGNS, get_style_name
from .rendering import LIBRARY_PLACEHOLDER, SANDBOX, Drawing, draw, get_library_path

__all__ = ["LIBRARY_PLACEHOLDER", "SANDBOX", "SIGNS", "Drawing", "draw", "get_library_path", "get_style_name"]
