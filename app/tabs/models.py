"""The Models tab: select the models that the other tabs use, and read their cards."""

import logging
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import count
from typing import Any

import gradio as gr
from markdown_it import MarkdownIt

from .. import events, rendering
from ..model_registry import ModelRegistry

logger = logging.getLogger(__name__)

LABELS = {
    "dhg": "DHG finds mentions and their sentiment",
    "hig2cn": "HIG2CN classifies a target that you name",
}
EXPANDED_SECTIONS = ("How it works", "Scores", "Limits")

# A card may come from any Hub repository, so it gets no HTML and no images from other hosts.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_MARKDOWN.add_render_rule(
    "link_open",
    lambda renderer, tokens, index, *_: (
        f'<a{renderer.renderAttrs(tokens[index])} target="_blank" rel="noopener">'
    ),
)


def render_card(markdown: str) -> str:
    """Render a model card's sections, without the front matter and without "Use", which may name a path."""
    _, *parts = re.split(r"^## +(.+)\n", markdown, flags=re.MULTILINE)
    sections = [
        {"title": title, "html": _MARKDOWN.render(body), "open": title in EXPANDED_SECTIONS}
        for title, body in zip(parts[::2], parts[1::2], strict=True)
        if title != "Use"
    ]
    if not sections:
        return rendering.render_hint("This model has no card.")
    return rendering.render_template("card", sections=sections)


class ModelsTab:
    """Creates the tab's components. ``radios`` holds the selection for each model type."""

    def __init__(self, models: ModelRegistry) -> None:
        self.models, self.radios, self.cards = models, {}, {}
        with gr.Row(elem_classes="columns"):
            for model_type, label in LABELS.items():
                names = models.list_names(model_type)
                with gr.Column(min_width=300, elem_classes="form-card", elem_id=f"{model_type}-model"):
                    self.radios[model_type] = gr.Radio(
                        names, value=names[0], label=label, elem_id=f"{model_type}-name"
                    )
                    self.cards[model_type] = rendering.create_html(
                        render_card(models.read_card(model_type, names[0]))
                    )

    def connect_events(self, tab: gr.Tab) -> list[events.Trigger]:
        """Load a model when it is selected. Returns the triggers that fire once it has loaded."""
        triggers: list[events.Trigger] = []
        for model_type, radio in self.radios.items():
            options: dict[str, Any] = events.HIDDEN_EVENT_OPTIONS | {
                "inputs": radio,
                "outputs": self.cards[model_type],
            }
            loaded = radio.input(
                partial(self._load_model, model_type), **options, **events.LOADING_QUEUE_OPTIONS
            )
            triggers.append(loaded.success)
            # The selection may have been restored from sessionStorage.
            tab.select(partial(self._render_card, model_type), **options)
        return triggers

    def _render_card(self, model_type: str, name: str) -> str:
        return render_card(self.models.read_card(model_type, name))

    def _load_model(self, model_type: str, name: str) -> Iterator[str]:
        with ThreadPoolExecutor(1) as executor:
            future = executor.submit(self.models.load_analyzer, model_type, name)
            for seconds in count():
                if wait([future], timeout=1 if seconds else 0.2).done:
                    break
                yield rendering.render_template("loading", name=name, seconds=seconds)
        if error := future.exception():
            logger.error("Could not load %s.", name, exc_info=error)  # the message may name server paths
            yield rendering.render_error(
                f"{name} could not be loaded. Choose another model, or try again later."
            )
            raise gr.Error(visible=False, print_exception=False)
        yield self._render_card(model_type, name)
