"""The lower part of the Reviews tab: a finished run's summary, downloads and report."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import gradio as gr

from absa_models.errors import AbsaError, InputError
from absa_models.reviews import read_results, write_results
from absa_models.reviews.report import DATE_ORDERS, assign_themes, build_report

from .. import events, rendering
from ..errors import describe_error
from ..limits import MAX_CATEGORIES
from ..runs import RunStore

AUTOMATIC, NO_COLUMN = "(automatic)", "(none)"
DATE_ORDER_CHOICES = {AUTOMATIC: None} | {label: order for order, label in DATE_ORDERS.items()}
RESULTS_FORMATS = {".xlsx": "Excel", ".csv": "CSV", ".jsonl": "JSON Lines"}


class ReportPanel:
    """Creates the components. They follow a run's id, so the options can change without a new analysis."""

    def __init__(self) -> None:
        self.summary = rendering.create_html(elem_id="summary", elem_classes="optional")
        with gr.Row(elem_classes="downloads"):
            self.report_button, *self.results_buttons = [
                gr.DownloadButton(label, size="md", visible=False, elem_classes="download")
                for label in ("Report", *RESULTS_FORMATS.values())
            ]
        self.frame = rendering.create_frame("Report", sandbox="allow-scripts", elem_id="report")
        self.runs = RunStore(self.report_button)

    def connect_events(
        self,
        run_id: gr.Textbox,
        categories: gr.Textbox,
        update_button: gr.Button,
        options: Sequence[gr.Dropdown],
    ) -> None:
        """Rebuild when ``run_id`` or ``options`` (date, group and rating column, date order) change."""
        triggers = [run_id.change, update_button.click]  # page.js clicks the button after typing
        gr.on(
            [*triggers, *(field.change for field in options)],
            self._build_report,
            [run_id, categories, *options],
            [self.summary, self.frame, self.report_button],
            **events.HIDDEN_EVENT_OPTIONS,
            **events.REPORT_QUEUE_OPTIONS,
        )
        gr.on(
            triggers,
            self._write_results,
            [run_id, categories],
            self.results_buttons,
            **events.HIDDEN_EVENT_OPTIONS,
        )

    def _build_report(
        self, run_id: str, categories: str | None, date: str, group: str, rating: str, date_order: str
    ) -> Iterator[tuple[Any, ...]]:
        if not run_id:
            yield "", {}, gr.update(visible=False)
            return
        run = None
        try:
            run = self.runs.get_run(run_id)
            yield (
                rendering.render_template("summary", run=run, is_building=True),
                gr.skip(),
                gr.update(visible=False),
            )
            report = build_report(
                run.results_path,
                themes=_parse_categories(categories),
                date_column=_parse_role(date),
                group_column=_parse_role(group),
                rating_column=_parse_role(rating),
                date_order=DATE_ORDER_CHOICES[date_order],
                source=run.provenance.source,
                text_column=run.provenance.text_column,
                model=run.provenance.model,
            )
            path = self.runs.write_file(run.provenance.get_file_name(".html"), report.save)
        except Exception as error:  # noqa: BLE001  (describe_error logs an unexpected one)
            summary = rendering.render_template("summary", run=run, errors=[describe_error(error)])
            yield summary, {}, gr.update(visible=False)
            return
        notes = [note for note in report.notes if note not in map(str, report.column_errors)]
        errors = [describe_error(error) for error in report.column_errors]
        summary = rendering.render_template("summary", run=run, notes=notes, errors=errors)
        yield summary, {"html": report.html}, gr.update(value=str(path), visible=True)

    def _write_results(self, run_id: str, categories: str | None) -> Iterator[list[Any]]:
        yield [gr.update(visible=False) for _ in RESULTS_FORMATS]
        try:
            run = self.runs.get_run(run_id)
            records: Any = list(read_results(run.results_path))
            if themes := _parse_categories(categories):
                records = assign_themes(records, themes)
        except AbsaError:  # there is no run, or _build_report shows the same error
            return
        names = map(run.provenance.get_file_name, RESULTS_FORMATS)
        paths = [self.runs.write_file(name, partial(write_results, records)) for name in names]
        yield [gr.update(value=str(path), visible=True) for path in paths]


def _parse_role(choice: str | None) -> str | None:
    """Convert a role's field to the argument of `build_report`."""
    return "" if choice == NO_COLUMN else None if choice == AUTOMATIC else choice or None


def _parse_categories(text: str | None) -> list[str] | None:
    """Return the distinct non-blank lines, ignoring letter case, or ``None`` if there are none."""
    names = {name.casefold(): name for line in (text or "").splitlines() if (name := line.strip())}
    if len(names) > MAX_CATEGORIES:
        raise InputError(
            f"There are {len(names):,} categories, and the demo takes {MAX_CATEGORIES}.", parameter="themes"
        )
    return list(names.values()) or None
