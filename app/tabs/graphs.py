"""The Graphs tab: the graphs behind the predictions on the Analyze tab."""

from typing import Any

import gradio as gr
from gradio.events import Dependency

from absa_models.visualization import LIBRARY_PLACEHOLDER, SANDBOX, get_library_path

from .. import events, rendering
from ..examples import DEFAULT_EXAMPLE

_PLACEHOLDERS = {
    "DHG": "DHG's graph appears here once it has read a review.",
    "HIG2CN": "HIG2CN's graph appears here once there is a named aspect, or a target on the Analyze tab.",
}


class GraphsTab:
    """Creates the tab's components. A graph's controls are inside its frame, so they work in a download."""

    def __init__(self) -> None:
        with gr.Row(elem_classes="one-line"):
            self.review = gr.Textbox(
                DEFAULT_EXAMPLE.text, label="Review", container=False, max_lines=6, elem_id="graph-review"
            )
            self.button = gr.Button("Draw", variant="primary", scale=0, min_width=90)
        with gr.Column(elem_id="graphs"):
            rendering.create_stale_notice("graphs", "Draw")
            self.notice = rendering.create_html(elem_id="graphs-notice", elem_classes="optional")
            self.frames = [
                rendering.create_frame(
                    f"{name}'s graph",
                    sandbox=SANDBOX,
                    placeholder=placeholder,
                    elem_id=f"{name.lower()}-graph",
                    libraryUrl=f"/gradio_api/file={get_library_path().as_posix()}",
                    libraryPlaceholder=LIBRARY_PLACEHOLDER,
                )
                for name, placeholder in _PLACEHOLDERS.items()
            ]

    def share_review(self, review: gr.Textbox) -> Dependency:
        """Mirror the Analyze tab's ``review``, and return the event that submits this tab's text to it."""
        options: dict[str, Any] = events.BROWSER_EVENT_OPTIONS | {"js": "(text) => text"}
        review.change(inputs=review, outputs=self.review, **options)
        return gr.on([self.button.click, self.review.submit], inputs=self.review, outputs=review, **options)
