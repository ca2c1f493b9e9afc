"""The Reviews tab: analyze a file or pasted reviews; `report.ReportPanel` shows the results."""

import json
from collections.abc import Iterator
from itertools import islice
from threading import Event
from time import monotonic
from typing import Any

import gradio as gr

from absa_models.errors import InputError
from absa_models.reviews import ResultRecord, Table, analyze_reviews, inspect_table

from .. import events, limits, rendering
from ..model_registry import ModelRegistry
from ..runs import Provenance
from ..uploads import FILE_MODE, PASTE_MODE, ReviewSource
from .report import AUTOMATIC, DATE_ORDER_CHOICES, NO_COLUMN, ReportPanel

Updates = dict[Any, Any]

SAMPLE_PATH = rendering.STATIC_DIRECTORY / "sample_reviews.csv"
PREVIEW_ROW_COUNT = 3
MAX_LISTED_COLUMNS = 200
PROGRESS_INTERVAL_SECONDS = 0.5
_INTRODUCTION = (
    f"Upload or paste up to {limits.MAX_ROWS:,} reviews to see what customers praise, criticise and ask for. "
    f"A file is CSV, a spreadsheet, JSON, Parquet or text, up to {limits.MAX_UPLOAD_BYTES / 1e6:g} MB. "
    "Columns of dates, products and stars add trends and comparisons. "
    f"Files are deleted after {limits.FILE_LIFETIME_MINUTES} minutes."
)


class ReviewsTab:
    """Creates the tab's components in the enclosing `gr.Tab`. One event previews, and another analyzes."""

    def __init__(self, models: ModelRegistry) -> None:
        self.models = models
        with gr.Row(elem_classes="steps"):
            with gr.Column(min_width=280, elem_classes="form-card"):
                self._create_source_fields()
            with gr.Column(min_width=280, elem_classes="form-card"):
                self._create_column_fields()
            with gr.Column(min_width=280, elem_classes="form-card"):
                rendering.create_html("<h2>3. Categories</h2>", elem_classes="step-title")
                self.categories = gr.Textbox(
                    label="Your categories, one a line",
                    placeholder="Optional. For example:\nBattery\nShipping\nConnection problems",
                    lines=6,
                    max_lines=12,
                    elem_id="categories",
                )
                self.update_button = gr.Button("Update the report", size="md", elem_id="update-report")
        self.preview = rendering.create_html(
            rendering.render_hint(_INTRODUCTION), elem_id="preview", elem_classes="optional"
        )
        with gr.Row(elem_classes="actions"):
            self.start_button = gr.Button("Analyze the reviews", variant="primary")
            self.sample_button = gr.Button("Try the sample")
            self.stop_button = gr.Button("Stop", visible=False)
        with gr.Column(elem_id="report-column"):
            self.status = rendering.create_html(elem_id="file-status", elem_classes="optional")
            rendering.create_stale_notice("report", "Analyze the reviews")
            self.report = ReportPanel()

    def _create_source_fields(self) -> None:
        rendering.create_html("<h2>1. Reviews</h2>", elem_classes="step-title")
        self.mode = gr.Radio(
            [FILE_MODE, PASTE_MODE], value=FILE_MODE, label="Source", show_label=False, elem_id="source"
        )
        self.file = gr.File(label="File of reviews", show_label=False, height=140, elem_id="file")
        self.pasted = gr.Textbox(label="Reviews, one a line", lines=6, max_lines=10, elem_id="pasted")
        with gr.Accordion("File options", open=False, elem_id="file-options") as self.file_options:
            with gr.Row():
                self.sheet = gr.Textbox(
                    label="Sheet", placeholder="automatic", min_width=100, elem_id="sheet"
                )
                self.encoding = gr.Textbox(
                    label="Encoding", placeholder="automatic", min_width=100, elem_id="encoding"
                )
            self.header = gr.Checkbox(True, label="The first row names the columns", elem_id="header")
        self.source_fields: list[Any] = [
            self.mode,
            self.file,
            self.pasted,
            self.sheet,
            self.encoding,
            self.header,
        ]

    def _create_column_fields(self) -> None:
        # Gradio validates a value against the session's choices, which it may have evicted.
        options: dict[str, Any] = {"allow_custom_value": True, "min_width": 100}
        rendering.create_html("<h2>2. Columns</h2>", elem_classes="step-title")
        self.text_columns = gr.Dropdown(
            [], value=[], multiselect=True, label="Text columns", elem_id="text-columns", **options
        )
        date, group, rating = self.roles = [
            gr.Dropdown(
                [AUTOMATIC, NO_COLUMN],
                label=f"{role.title()} column",
                elem_id=f"{role}-column",
                render=False,
                **options,
            )
            for role in ("date", "group", "rating")
        ]
        with gr.Row():
            date.render()
            self.date_order = gr.Dropdown(
                list(DATE_ORDER_CHOICES),
                label="Date order",
                filterable=False,
                min_width=100,
                elem_id="date-order",
            )
        with gr.Row():
            group.render()
            rating.render()

    def create_persistent_fields(self) -> list[Any]:
        """Create the hidden fields, outside the tab, and return all fields that must survive a reload."""
        self.run_id = events.create_hidden_field("run-id")
        self.snapshot = events.create_hidden_field("run-inputs")
        report_fields = [*self.roles, self.date_order, self.categories]
        return [*self.source_fields, self.text_columns, *report_fields, self.run_id, self.snapshot]

    def connect_events(self, tab: gr.Tab, model: gr.Radio) -> None:
        """Connect the events, with the selected DHG ``model``."""
        options = events.HIDDEN_EVENT_OPTIONS
        column_fields = [self.text_columns, *self.roles]
        run_inputs = [*self.source_fields, self.text_columns, model]
        events.mark_stale_results("report", self.snapshot, run_inputs)

        preview_options = options | {
            "fn": self._preview_table,
            "inputs": [*self.source_fields, *column_fields],
            "outputs": [self.preview, self.file_options, *column_fields],
        }
        edits = [field.change for field in self.source_fields if field is not self.file]
        gr.on([tab.select, *edits], **preview_options)
        defaults = {
            each: each.value
            for each in (self.sheet, self.encoding, self.header, self.date_order, *column_fields)
        }
        for trigger in (self.file.upload, self.file.clear):
            events.set_values(trigger, defaults).then(**preview_options)
        sample_selected = (
            events.set_values(self.sample_button.click, defaults | {self.mode: FILE_MODE})
            .then(lambda: str(SAMPLE_PATH), outputs=self.file, **options)
            .then(**preview_options)
        )

        run_options: dict[str, Any] = options | {"outputs": list(self._get_run_updates(""))}
        waiting = self._get_run_updates(
            rendering.render_hint("Waiting for other visitors' files…"), is_running=True
        )
        stopped = rendering.render_hint("Stopped.")
        interruptions = [self.stop_button.click, self.file.upload, self.file.clear]
        for trigger in (self.start_button.click, sample_selected.then):
            queued = events.set_values(trigger, waiting)
            run = queued.then(self._analyze_table, run_inputs, **run_options, **events.FILE_QUEUE_OPTIONS)
            events.scroll_into_view(queued.then, "report-column")
            # A cancelled or rejected job. For a full queue or an oversized request, Gradio shows the reason.
            events.set_values(run.failure, self._get_run_updates(stopped))
            # One handler per event: Gradio cancels a list sequentially, which can cancel a newly started job.
            gr.on(interruptions, fn=None, cancels=run, **options)
        for trigger, status in zip(interruptions, [stopped, "", ""], strict=True):
            # A server event, so that it follows any progress update that is still in transit.
            trigger(lambda status=status: self._get_run_updates(status), **run_options)

        report_options = [*self.roles, self.date_order]
        self.report.connect_events(self.run_id, self.categories, self.update_button, report_options)

    def _get_run_updates(self, status: str, *, is_running: bool = False) -> Updates:
        """Return the state of the controls while there is no finished run."""
        buttons = {
            button: gr.update(interactive=not is_running)
            for button in (self.start_button, self.sample_button)
        }
        fields = {self.status: status, self.run_id: "", self.snapshot: ""}
        return buttons | fields | {self.stop_button: gr.update(visible=is_running)}

    def _preview_table(self, *values: Any) -> Updates:
        """Show the first rows and offer the columns. A selected column is kept if the table has it."""
        *source_values, text_columns, date, group, rating = values
        if not (source := ReviewSource(*source_values)).name:
            return {self.preview: rendering.render_hint(_INTRODUCTION)}
        try:
            with source.open_table(inspect_table) as table:
                columns = table.columns[:MAX_LISTED_COLUMNS]
                selected = [name for name in text_columns or () if name in table.columns]
                selected = selected or table.text_columns or table.candidates[:1]
                rows, row_count = list(islice(table.rows, PREVIEW_ROW_COUNT)), table.count()
        except Exception as error:  # noqa: BLE001  (render_error logs an unexpected one)
            return {self.preview: rendering.render_error(error)} | self._open_file_options(error)
        html = rendering.render_template(
            "preview", name=source.name, row_count=row_count, notes=table.notes, columns=columns, rows=rows
        )
        updates = {self.preview: html, self.text_columns: gr.update(choices=columns, value=selected)}
        choices = [AUTOMATIC, NO_COLUMN, *columns]
        for field, value in zip(self.roles, (date, group, rating), strict=True):
            updates[field] = gr.update(choices=choices, value=value if value in choices else AUTOMATIC)
        return updates

    def _open_file_options(self, error: Exception) -> Updates:
        is_relevant = isinstance(error, InputError) and error.parameter in ("sheet", "encoding", "header")
        return {self.file_options: gr.update(open=True)} if is_relevant else {}

    def _analyze_table(self, *values: Any) -> Iterator[Updates]:
        *source_values, text_columns, model = values
        source = ReviewSource(*source_values)
        yield {self.status: rendering.render_hint("Reading the reviews…")}
        records: list[ResultRecord] = []
        try:
            with source.open_table(text_column=text_columns or None) as table:
                provenance = Provenance(source.name, " + ".join(table.text_columns), model)
                analyzer = self.models.load_analyzer("dhg", model, for_files=True)
                for progress in _collect_records(table, analyzer, records):
                    html = rendering.render_template("progress", provenance=provenance, **progress)
                    # The whole state, because a late event of the previous run may have hidden Stop.
                    yield self._get_run_updates(html, is_running=True)
            run_id = self.report.runs.add_run(records, provenance)
        except Exception as error:  # noqa: BLE001  (render_error logs an unexpected one)
            yield self._get_run_updates(rendering.render_error(error))
            return
        yield self._get_run_updates("") | {self.run_id: run_id, self.snapshot: json.dumps(values)}


def _collect_records(table: Table, analyzer: Any, records: list[ResultRecord]) -> Iterator[dict[str, Any]]:
    """Append to ``records``, and yield the progress at intervals. Gradio can cancel the run at each yield."""
    total, first_time, update_time = table.count(), 0.0, 0.0
    yield {"done": 0, "total": total, "seconds_left": None}
    # Given a stop event, the library sizes each batch to take about a second.
    for done, record in enumerate(analyze_reviews(table, analyzer, stop=Event()), 1):
        records.append(record)
        now = monotonic()
        if done == 1:  # its latency is that of a whole batch, so the rate is measured from here
            first_time = update_time = now
        elif now - update_time >= PROGRESS_INTERVAL_SECONDS:
            update_time, seconds_per_row = now, (now - first_time) / (done - 1)
            yield {"done": done, "total": total, "seconds_left": seconds_per_row * (total - done)}
