"""The Analyze tab: both models' predictions for one review. The same request fills the Graphs tab."""

import json
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import gradio as gr
from spaces.config import Config

from absa_models import Analysis, draw
from absa_models.errors import InputError
from absa_models.inference import Explanation

from .. import events, rendering
from ..errors import describe_error
from ..examples import DEFAULT_EXAMPLE, REVIEW_EXAMPLES
from ..inference import Inference, Offsets, find_phrase
from ..limits import MAX_CHARACTERS, MAX_TARGETS, validate_review
from ..mentions import GROUP_TITLES, build_cards, group_cards, split_segments
from .graphs import GraphsTab

MULTILINGUAL_MODEL = "dhg-multilingual"


class Request(NamedTuple):
    """The values of the tab's fields, and the names of the selected models."""

    text: str
    target: str
    domain: str
    dhg: str
    hig2cn: str


class Answer(NamedTuple):
    """The HTML for both tabs. A graph is the value of a `rendering.create_frame` component."""

    html: str
    graphs_notice: str
    dhg_graph: dict[str, str]
    hig2cn_graph: dict[str, str]


def render_answer(inference: Inference, request: Request, extra_span: Offsets | None = None) -> Answer:
    """Run both models once. HIG2CN also classifies ``extra_span``. An error is rendered on both tabs."""
    is_example = request[:3] in REVIEW_EXAMPLES.values() and not extra_span  # no visitor's text is cached
    try:
        return (_render_example if is_example else _render_predictions)(inference, request, extra_span)
    except gr.Error:  # ZeroGPU's own, such as an exhausted quota
        raise
    except Exception as error:  # noqa: BLE001  (render_error logs an unexpected one)
        return Answer(notice := rendering.render_error(error), notice, {}, {})


def _render_predictions(inference: Inference, request: Request, extra_span: Offsets | None) -> Answer:
    text, target, domain, warning = (
        validate_review(request.text),
        request.target.strip(),
        request.domain.strip(),
        "",
    )
    try:
        named = find_phrase(text, target) if target else []
    except InputError as error:  # DHG needs no target
        named, warning = [], describe_error(error)
    if len(named) > MAX_TARGETS:
        warning = f"HIG2CN classified the first {MAX_TARGETS} mentions of “{target[:60]}”."
    spans = named[:MAX_TARGETS] + ([extra_span] if extra_span else [])
    explanations = inference.explain_spans(text, spans, domain, request.dhg, request.hig2cn)
    dhg, hig2cn = explanations["dhg"], explanations["hig2cn"]

    models, analysis = inference.models, Analysis.from_dict(dhg)
    cards = build_cards(analysis, Analysis.from_dict(hig2cn).aspects if hig2cn else [], named)
    values = {
        "dhg": request.dhg,
        "hig2cn": request.hig2cn,
        "language": analysis.language,
        "dhg_reads_language": models.load_analyzer("dhg", request.dhg).supports_language(analysis.language),
        "hig2cn_reads_language": models.load_analyzer("hig2cn", request.hig2cn).supports_language(
            analysis.language
        ),
        "multilingual_model": MULTILINGUAL_MODEL if MULTILINGUAL_MODEL in models.list_names("dhg") else None,
        "warning": warning,
    }
    html = rendering.render_template(
        "answer",
        character_count=len(text),
        segments=split_segments(text, cards, named),
        groups=group_cards(cards),
        group_titles=GROUP_TITLES,
        has_target=bool(named),
        domain=domain,
        **values,
    )
    notice = rendering.render_template("warnings", **values)
    return Answer(html, notice, _draw_graphs(dhg, request.dhg), _draw_graphs(hig2cn, request.hig2cn))


_render_example = cache(_render_predictions)


def _draw_graphs(explanation: Explanation | None, model: str) -> dict[str, str]:
    if not explanation or not explanation["graphs"]:
        return {}
    return {"html": draw(explanation, title=model).html_without_library}


class AnalyzeTab:
    """Creates the tab's components in the enclosing `gr.Tab`."""

    def __init__(self, inference: Inference) -> None:
        self.inference = inference
        if not Config.zero_gpu:  # ZeroGPU allocates a GPU only during a visitor's request
            names = (inference.models.list_names(model_type)[0] for model_type in ("dhg", "hig2cn"))
            render_answer(inference, Request(*DEFAULT_EXAMPLE, *names))

        with gr.Row(elem_classes="columns"):
            with gr.Column(scale=4, min_width=300):
                with gr.Column(elem_classes="form-card"):
                    self.review = gr.Textbox(
                        DEFAULT_EXAMPLE.text,
                        label="Review",
                        placeholder=f"Any review, up to {MAX_CHARACTERS:,} characters",
                        lines=4,
                        max_lines=12,
                        elem_id="review",
                    )
                    with gr.Row():
                        self.fields = [self.review] + [
                            gr.Textbox(
                                value, label=name, placeholder="optional", min_width=100, elem_id=name.lower()
                            )
                            for name, value in {"Target": "", "Domain": DEFAULT_EXAMPLE.domain}.items()
                        ]
                    self.button = gr.Button("Analyze", variant="primary", elem_id="analyze")
                with gr.Row(elem_classes="examples"):
                    self.examples = {
                        gr.Button(name, size="sm"): each for name, each in REVIEW_EXAMPLES.items()
                    }
            with gr.Column(scale=8, min_width=300, elem_id="answer-column"):
                rendering.create_stale_notice("answer", "Analyze")
                self.answer = rendering.create_html(
                    rendering.render_hint("Reading the review…"),
                    js_on_load=rendering.read_script("answer"),
                    elem_id="answer",
                )

    def connect_events(
        self,
        triggers: Sequence[events.Trigger],
        models: Sequence[gr.Radio],
        graphs: GraphsTab,
        graphs_tab: gr.Tab,
    ) -> None:
        """Answer on both tabs' events and on ``triggers``, with the selected DHG and HIG2CN ``models``."""
        inputs, snapshot = [*self.fields, *models], events.create_hidden_field()
        outputs = [self.answer, graphs.notice, *graphs.frames]
        options = events.INFERENCE_EVENT_OPTIONS | {
            "fn": self._answer_request,
            "inputs": inputs,
            "outputs": [*outputs, snapshot],
        }
        submitted = [gr.on([self.button.click, *(field.submit for field in self.fields)], **options)]
        for button, example in self.examples.items():
            submitted.append(
                events.set_values(button.click, dict(zip(self.fields, example, strict=True))).then(**options)
            )
        for event in submitted:
            events.scroll_into_view(event.then, "answer-column")
        for trigger in triggers:
            trigger(**options)
        graphs.share_review(self.review).then(**options)
        self.answer.select(self._answer_span, snapshot, outputs, **events.INFERENCE_EVENT_OPTIONS)
        snapshot.change(js="() => { absa.selectedSpan = undefined; }", **events.BROWSER_EVENT_OPTIONS)
        events.mark_stale_results("answer", snapshot, inputs)
        events.mark_stale_results("graphs", snapshot, [graphs.review, *inputs[1:]], graphs_tab.select)

    def _answer_request(self, *values: str | None) -> tuple[object, ...]:
        request = Request(*(value or "" for value in values))
        return *render_answer(self.inference, request), json.dumps(request)

    def _answer_span(self, snapshot: str, span: gr.EventData) -> Answer:
        """Repeat the displayed request, which the fields may no longer hold, with one more target."""
        return render_answer(self.inference, Request(*json.loads(snapshot)), (int(span.start), int(span.end)))
