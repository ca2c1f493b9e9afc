"""The page's layout, and the server's settings."""

from typing import Any

import gradio as gr
from starlette.middleware import Middleware

from absa_models.visualization import get_library_path

from . import events, limits, rendering
from .api import add_endpoints
from .inference import Inference
from .middleware import RequestFilterMiddleware
from .model_registry import ModelRegistry
from .tabs.analyze import AnalyzeTab
from .tabs.cloze import ClozeTab
from .tabs.graphs import GraphsTab
from .tabs.models import ModelsTab
from .tabs.reviews import SAMPLE_PATH, ReviewsTab
from .theme import THEME

TITLE = "absa-models: what a review praises, criticises or asks for"


def build_page(models: ModelRegistry) -> gr.Blocks:
    """Build the five tabs and the API."""
    inference = Inference(models)
    cache_policy = (60, 60 * limits.FILE_LIFETIME_MINUTES)  # check interval and lifetime, in seconds
    with gr.Blocks(title=TITLE, analytics_enabled=False, delete_cache=cache_policy, fill_width=True) as page:
        rendering.create_html(rendering.render_template("header"))
        with gr.Tabs() as tabs:
            with gr.Tab("Analyze", id="analyze"):
                analyze = AnalyzeTab(inference)
            with gr.Tab("Graphs", id="graphs") as graphs_tab:
                graphs = GraphsTab()
            with gr.Tab("Cloze lab", id="cloze") as cloze_tab:
                cloze = ClozeTab(inference)
            with gr.Tab("Reviews", id="reviews") as reviews_tab:
                reviews = ReviewsTab(models)
            with gr.Tab("Models", id="models") as models_tab:
                selection = ModelsTab(models)
        dhg, hig2cn = selection.radios.values()
        # Gradio awaits a trigger's handlers in order, so those that run in the browser are connected first.
        fields = [*analyze.fields, graphs.review, *cloze.fields, *reviews.create_persistent_fields()]
        restored = events.persist_fields(page, [*fields, dhg, hig2cn])
        reviews.connect_events(reviews_tab, dhg)
        cloze.connect_events(cloze_tab, hig2cn)
        triggers: list[events.Trigger] = [restored.then, *selection.connect_events(models_tab)]
        analyze.connect_events(triggers, [dhg, hig2cn], graphs, graphs_tab)
        opened = analyze.answer.click(
            lambda: gr.Tabs(selected="graphs"), None, tabs, **events.HIDDEN_EVENT_OPTIONS
        )
        events.scroll_into_view(opened.then, "graphs")
        add_endpoints(inference)
    return page.queue(max_size=limits.MAX_QUEUE_SIZE, api_open=False)


def start_server(models: ModelRegistry, **options: Any) -> gr.Blocks:
    """Start the server in a thread, and return its page. ``options`` are passed to `gr.Blocks.launch`."""
    page = build_page(models)
    page.launch(
        theme=THEME,
        css_paths=rendering.STATIC_DIRECTORY / "page.css",
        head=f"<script>{rendering.read_script('page')}</script>",
        favicon_path=rendering.STATIC_DIRECTORY / "icon.svg",
        footer_links=["api", "settings"],
        allowed_paths=[str(get_library_path()), str(SAMPLE_PATH)],
        app_kwargs={"middleware": [Middleware(RequestFilterMiddleware)]},
        max_file_size=limits.MAX_UPLOAD_BYTES,
        state_session_capacity=limits.MAX_SESSIONS,
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        prevent_thread_lock=True,
        **options,
    )
    return page
