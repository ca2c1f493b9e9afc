"""The categories of the bundled DHG models."""

import json
from importlib.resources import files

CATEGORIES: dict[str, list[str]] = json.loads(files(__package__).joinpath("categories.json").read_bytes())
"""Each category's name, and the topics that it covers."""
