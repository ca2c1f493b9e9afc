"""``absa report``."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from . import analyze
from .errors import format_error, print_status

_COLUMN_HELP = "(default: the obvious one; '': none)."
_ANALYSIS_HELP = "As for `absa analyze`."
_AnalysisOption = Annotated[str | None, Option(help=_ANALYSIS_HELP)]
_COLUMN_FLAGS = {
    name: f"--{name.replace('_', '-')}"
    for name in ("date_column", "group_column", "rating_column", "date_order")
}


def run_command(
    file: Annotated[
        str, Argument(metavar="RESULTS", help="The output of `absa analyze`, or reviews to analyse first.")
    ],
    output: Annotated[str, Option("--output", "-o", help="The page to write.")] = "report.html",
    title: Annotated[str, Option(help="The page's heading.")] = "What the reviews say",
    themes: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help="A theme's name (repeatable), or a themes file.")
    ] = None,
    date_column: Annotated[str | None, Option(help=f"The column for trends {_COLUMN_HELP}")] = None,
    group_column: Annotated[
        str | None, Option(help=f"The column of groups to compare {_COLUMN_HELP}")
    ] = None,
    rating_column: Annotated[str | None, Option(help=f"The column of stars {_COLUMN_HELP}")] = None,
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, Option(help="How to read 01/02/2024.")] = None,
    text_column: Annotated[list[str] | None, Option(help=_ANALYSIS_HELP)] = None,
    sheet: _AnalysisOption = None,
    encoding: _AnalysisOption = None,
    header: Annotated[bool, Option("--header/--no-header", help=_ANALYSIS_HELP)] = True,
    model: _AnalysisOption = None,
    device: _AnalysisOption = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace edited results beside the page.")] = False,
) -> None:
    """Turn a file of reviews, or its results, into an HTML report."""
    from ..reviews import is_results_file, read_results, read_table
    from ..reviews.report import ROLES, build_report, find_candidate_columns, load_themes, write_themes
    from ..reviews.report.builder import check_report_path
    from ..reviews.report.themes_file import is_themes_file_edited, is_themes_file_related

    results_path, page_path = Path(file).expanduser(), Path(output).expanduser()
    check_report_path(page_path)
    draft_path = page_path.with_suffix(".themes.csv")
    is_draft_edited = is_themes_file_edited(draft_path)
    themes_source = analyze.parse_themes_option(themes)
    given_themes = load_themes(themes_source) if themes_source else None
    edited_themes = load_themes(draft_path) if is_draft_edited and not themes else None

    if not is_results_file(results_path):
        table = read_table(
            results_path, text_column=text_column, sheet=sheet, encoding=encoding, header=header
        )
        for role, column in zip(ROLES, (date_column, group_column, rating_column), strict=True):
            find_candidate_columns(role, table.columns, column)  # fail before the model runs
        results_path = page_path.with_suffix(".results.jsonl")  # kept, so that a second report needs no model
        analyze.run_file_analysis(table, results_path, model=model, device=device, overwrite=overwrite)
    elif text_column or sheet or encoding or model or device:
        print_status(f"{results_path} is already analysed, so the options for analysis have no effect.")

    if edited_themes is not None and is_themes_file_related(draft_path, read_results(results_path)):
        given_themes = edited_themes
        print_status(f"Applying the edited themes in {draft_path}.")
    elif edited_themes is not None:
        print_status(f"{draft_path} was made for other reviews. To apply it, use --themes {draft_path}.")
    report = build_report(
        results_path,
        themes=given_themes,
        date_column=date_column,
        group_column=group_column,
        rating_column=rating_column,
        date_order=date_order,
        title=title,
    )
    remedies = {str(error): format_error(error, _COLUMN_FLAGS) for error in report.column_errors}
    for note in report.notes:
        print_status(remedies.get(note, note))
    report.save(page_path)
    if given_themes is None and not is_draft_edited:
        write_themes(report.themes, draft_path, draft=True, fingerprint=report.fingerprint)
        print_status(
            f"Wrote the themes to {draft_path}. To change them, edit it and report on {results_path} again."
        )
    print_status(f"Wrote {page_path}.")
