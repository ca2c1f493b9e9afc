"""The Cloze lab: the plain cloze test beside the constrained one, as in Table 1 of the HIG2CN paper."""

import json
from functools import cache

import gradio as gr

from absa_models.errors import AbsaError

from .. import events, rendering
from ..examples import CLOZE_EXAMPLES
from ..inference import Inference
from ..limits import MAX_K

DEFAULT_K = 8


class ClozeTab:
    """Creates the tab's components in the enclosing `gr.Tab`."""

    def __init__(self, inference: Inference) -> None:
        self.inference, self._render_example = inference, cache(self._render_result)
        example = next(iter(CLOZE_EXAMPLES.values()))
        with gr.Row(elem_classes="columns"):
            with gr.Column(scale=4, min_width=300):
                with gr.Column(elem_classes="form-card", elem_id="cloze-form"):
                    text = gr.Textbox(
                        example.text, label="Sentence", lines=2, max_lines=8, elem_id="cloze-text"
                    )
                    with gr.Row():
                        target = gr.Textbox(
                            example.target, label="Target", min_width=100, elem_id="cloze-target"
                        )
                        domain = gr.Textbox(
                            example.domain,
                            label="Domain",
                            placeholder="optional",
                            min_width=100,
                            elem_id="cloze-domain",
                        )
                    self.k = gr.Slider(
                        1,
                        MAX_K,
                        DEFAULT_K,
                        step=1,
                        label="K, the number of words",
                        buttons=[],
                        elem_id="cloze-k",
                    )
                    self.button = gr.Button("Fill the blank", variant="primary")
                with gr.Row(elem_classes="examples"):
                    self.examples = {
                        gr.Button(name, size="sm"): each for name, each in CLOZE_EXAMPLES.items()
                    }
            with gr.Column(scale=8, min_width=300, elem_id="cloze-column"):
                rendering.create_stale_notice("cloze", "Fill the blank")
                self.result = rendering.create_html(
                    rendering.render_hint("Filling the blank…"), elem_id="cloze"
                )
        self.text_fields = [text, target, domain]
        self.fields = [*self.text_fields, self.k]

    def connect_events(self, tab: gr.Tab, model: gr.Radio) -> None:
        """Run the tests when ``tab`` is opened, when K changes, and on submission."""
        snapshot = events.create_hidden_field()
        options = events.INFERENCE_EVENT_OPTIONS | {
            "fn": self._answer_request,
            "inputs": [*self.fields, model],
            "outputs": [self.result, snapshot],
            "preprocess": False,  # the slider would reject a typed K that is out of range, in a pop-up
        }
        gr.on([tab.select, self.k.change], **options)
        submitted = [gr.on([self.button.click, *(field.submit for field in self.text_fields)], **options)]
        for button, example in self.examples.items():
            values = dict(zip(self.text_fields, example, strict=True))
            submitted.append(events.set_values(button.click, values).then(**options))
        for event in submitted:
            events.scroll_into_view(event.then, "cloze-column")
        events.mark_stale_results("cloze", snapshot, [*self.text_fields, model])

    def _answer_request(
        self, text: str, target: str, domain: str, k: float | None, model: str
    ) -> tuple[str, str]:
        k = min(max(round(k or 1), 1), MAX_K)
        is_example = (text, target, domain) in CLOZE_EXAMPLES.values()  # no visitor's text is cached
        try:
            html = (self._render_example if is_example else self._render_result)(
                text, target, domain, k, model
            )
        except AbsaError as error:
            html = rendering.render_error(error)
        return html, json.dumps([text, target, domain, model])

    def _render_result(self, text: str, target: str, domain: str, k: int, model: str) -> str:
        target, domain = (target or "").strip(), (domain or "").strip()
        if not target or not (text or "").strip():
            return rendering.render_hint("Type a sentence, and a target: a word or phrase of it to hide.")
        result = self.inference.run_cloze(text, target, domain, k, model)
        return rendering.render_template("cloze", domain=domain, model=model, **result)
