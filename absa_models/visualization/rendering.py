"""Render an explanation's graphs as one HTML page."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..errors import InputError, InputTypeError
from ..utils.extras import require_extra
from ..utils.files import write_atomically
from .graphs import GRAPH_BUILDERS, POLARITY_SIGNS, SIGNS

LIBRARY_PLACEHOLDER = "/* vis-network */"
SANDBOX = "allow-scripts allow-downloads"

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


@dataclass(frozen=True)
class Drawing:
    """An interactive drawing. A notebook displays it, and `save` writes it as one file that works offline.

    Attributes:
        html_without_library: The page with `LIBRARY_PLACEHOLDER` instead of the vis-network source, for a
            server that sends the library once.
        height: The height of the frame in a notebook, in pixels.
    """

    html_without_library: str = field(repr=False)
    height: int

    @property
    def html(self) -> str:
        """The self-contained page."""
        library = get_library_path().read_text(encoding="utf-8")
        return self.html_without_library.replace(LIBRARY_PLACEHOLDER, library, 1)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to ``path``, as UTF-8."""
        with write_atomically(Path(path).expanduser()) as temporary_path:
            temporary_path.write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        style = f"width: 100%; height: {self.height}px; border: 0"
        source = escape(self.html)
        return f'<iframe title="Graph" sandbox="{SANDBOX}" style="{style}" srcdoc="{source}"></iframe>'


def draw(explanation: Mapping[str, Any], *, height: int = 620, title: str | None = None) -> Drawing:
    """Draw the graphs behind a prediction.

    Args:
        explanation: The result of `AspectAnalyzer.explain` or `TargetClassifier.explain`.
        height: The height of the frame in a notebook, in pixels.
        title: The page's heading, such as the model's name. By default ``"DHG"`` or ``"HIG2CN"``.

    Returns:
        The drawing, to display or save.

    Raises:
        TypeError: ``explanation`` is not the result of ``explain``.
        ValueError: ``explanation`` has no graph.
        ImportError: The ``viz`` extra is not installed.

    Example:
        >>> draw(analyzer.explain("Great service but dreadful food!")).save("graph.html")
    """
    if not isinstance(explanation, Mapping) or explanation.get("model") not in GRAPH_BUILDERS:
        raise InputTypeError(f"explanation must be the result of explain(...), got {explanation!r:.60}.")
    if not explanation["graphs"]:
        raise InputError(
            "explanation has no graph, because the model read no words.", parameter="explanation"
        )
    require_extra("viz", "pyvis")
    model_type = explanation["model"]
    html = _TEMPLATES.get_template("graph.html").render(
        model_type=model_type,
        title=title or model_type.upper(),
        graphs=GRAPH_BUILDERS[model_type](explanation),
        signs=SIGNS if model_type == "dhg" else POLARITY_SIGNS,
        library=LIBRARY_PLACEHOLDER,
        threshold=explanation.get("threshold"),
    )
    return Drawing(html, int(height))


@cache
def get_library_path() -> Path:
    """Return the path of the copy of vis-network that pyvis includes."""
    return Path(str(files("pyvis") / "templates/lib/vis-9.1.2/vis-network.min.js"))
