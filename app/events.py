"""Options for Gradio events, and the events that run only in the browser (see static/page.js)."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gradio as gr
from gradio.events import Dependency

Trigger = Callable[..., Dependency]
"""An event listener such as ``button.click``, or the ``then`` of an event."""

# Each queue runs one job at a time, so a typed review never waits for a file, a report or a download.
TEXT_QUEUE_OPTIONS: dict[str, Any] = {"concurrency_id": "text", "concurrency_limit": 1}
FILE_QUEUE_OPTIONS: dict[str, Any] = {"concurrency_id": "files", "concurrency_limit": 1}
REPORT_QUEUE_OPTIONS: dict[str, Any] = {"concurrency_id": "reports", "concurrency_limit": 1}
LOADING_QUEUE_OPTIONS: dict[str, Any] = {"concurrency_id": "loading", "concurrency_limit": 1}

# The page's events are not endpoints. Without "always_last", Gradio drops a trigger while its event runs.
HIDDEN_EVENT_OPTIONS: dict[str, Any] = {
    "api_visibility": "private",
    "show_progress": "hidden",
    "trigger_mode": "always_last",
}
INFERENCE_EVENT_OPTIONS: dict[str, Any] = (
    TEXT_QUEUE_OPTIONS | HIDDEN_EVENT_OPTIONS | {"show_progress": "minimal"}
)
BROWSER_EVENT_OPTIONS: dict[str, Any] = HIDDEN_EVENT_OPTIONS | {"fn": None, "trigger_mode": "multiple"}


def set_values(trigger: Trigger, values: Mapping[Any, Any]) -> Dependency:
    """On ``trigger``, set components to constant JSON values."""
    script = f"() => {json.dumps(list(values.values()))}"
    return trigger(js=script, outputs=list(values), **BROWSER_EVENT_OPTIONS)


def scroll_into_view(trigger: Trigger, element_id: str) -> None:
    """On ``trigger``, scroll to an element unless its top is in the upper part of the viewport."""
    trigger(js=f"() => absa.scrollIntoView('{element_id}')", **BROWSER_EVENT_OPTIONS)


def create_hidden_field(element_id: str | None = None) -> gr.Textbox:
    """Create a field for state in the browser. Call this outside the tabs, which Gradio mounts lazily."""
    return gr.Textbox("", visible="hidden", elem_id=element_id)


def mark_stale_results(name: str, snapshot: gr.Textbox, fields: Sequence[Any], *triggers: Any) -> None:
    """Give the body the class ``stale-NAME`` while ``fields`` differ from the inputs of the visible result.

    Args:
        name: The result's name in page.css.
        snapshot: A hidden field with the result's inputs as a JSON list; empty while there is no result.
        fields: The components that supplied those inputs, in the same order.
        *triggers: Further events after which to compare.
    """
    gr.on(
        [snapshot.change, *(field.change for field in fields), *triggers],
        inputs=[snapshot, *fields],
        js=f"(snapshot, ...values) => absa.markStale('{name}', snapshot, values)",
        **BROWSER_EVENT_OPTIONS,
    )


def persist_fields(page: gr.Blocks, fields: Sequence[Any]) -> Dependency:
    """Store ``fields`` in sessionStorage, by ``elem_id``, and return the event that restores them.

    Gradio reloads the page after a lost connection, which would otherwise reset every field.
    """
    for field in fields:
        field.change(
            js=f"(value) => absa.saveField('{field.elem_id}', value)", inputs=field, **BROWSER_EVENT_OPTIONS
        )
    # A restarted server may offer other models, so a radio button's saved value must still be a choice.
    choices = {
        field.elem_id: [value for _, value in field.choices] if isinstance(field, gr.Radio) else None
        for field in fields
    }
    script = f"(...values) => absa.restoreFields({json.dumps(choices)}, values)"
    return page.load(js=script, inputs=fields, outputs=fields, **BROWSER_EVENT_OPTIONS)
