"""HTML for the page. Templates escape every value, so markup in a review stays text."""

from pathlib import Path
from typing import Any

import gradio as gr
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from absa_models.reviews import SURROGATE_PATTERN
from absa_models.visualization import SIGNS

from .errors import describe_error

STATIC_DIRECTORY = Path(__file__).parent / "static"

_TEMPLATES = Environment(
    loader=FileSystemLoader([Path(__file__).parent / "templates", STATIC_DIRECTORY]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["signs"] = SIGNS
_TEMPLATES.filters |= {"percent": "{:.0%}".format, "thousands": "{:,}".format}


def render_template(name: str, /, **values: Any) -> str:
    """Render templates/``name``.html."""
    return SURROGATE_PATTERN.sub("\ufffd", _TEMPLATES.get_template(f"{name}.html").render(**values))


def render_hint(message: str) -> str:
    """Render a placeholder or a status message."""
    return render_template("notice", message=message, role="status")


def render_error(error: Exception | str) -> str:
    """Render an error in place of the result. Gradio's own pop-up would interpret its text as HTML."""
    message = error if isinstance(error, str) else describe_error(error)
    return render_template("notice", message=message, role="alert")


def read_script(name: str) -> str:
    """Return the source of static/``name``.js."""
    return (STATIC_DIRECTORY / f"{name}.js").read_text(encoding="utf-8")


def create_html(value: str = "", **options: Any) -> gr.HTML:
    """Create an HTML component without Gradio's prose styles."""
    return gr.HTML(value, apply_default_css=False, **options)


def create_stale_notice(name: str, button_label: str) -> None:
    """Create the notice that is visible while the result ``name`` is stale (`events.mark_stale_results`)."""
    message = f"The input has changed since this result. Press “{button_label}” to update it."
    create_html(render_hint(message), elem_id=f"{name}-stale")


def create_frame(title: str, *, sandbox: str, placeholder: str = "", **options: Any) -> gr.HTML:
    """Create a component that shows its value's ``html`` item in a sandboxed frame, or ``placeholder``."""
    template = render_template("frame", title=title, sandbox=sandbox, placeholder=placeholder)
    script = read_script("frame")
    return gr.HTML({}, html_template=template, js_on_load=script, apply_default_css=False, **options)
