"""The ``absa analyze`` command."""

import json
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

from typer import Argument, Option

from ..errors import InputError
from .errors import escape_unprintable, print_status

if TYPE_CHECKING:
    from ..reviews import ResultRecord

_LOG_INTERVAL_SECONDS = 30


def run_command(
    file: Annotated[
        str | None,
        Argument(
            metavar="FILE",
            help="CSV, a workbook, JSON, Parquet (also a directory) or text; - for standard input.",
        ),
    ] = None,
    text: Annotated[str | None, Option(help="Analyse this text instead of a file.")] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", help="Write .jsonl, .parquet, .csv or .xlsx (default: print JSON lines)."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the output even if it was edited.")
    ] = False,
    text_column: Annotated[
        list[str] | None,
        Option(help="The column of reviews; repeat to join several (default: the obvious one)."),
    ] = None,
    sheet: Annotated[str | None, Option(help="The sheet (default: the only one with reviews).")] = None,
    encoding: Annotated[str | None, Option(help="The encoding (default: UTF-8 or Windows-1252).")] = None,
    header: Annotated[
        bool, Option("--header/--no-header", help="Whether the table has a header row.")
    ] = True,
    themes: Annotated[
        list[str] | None, Option(help="A themes file, or a theme's name; repeat for several names.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result of --text as JSON.")] = False,
    model: Annotated[
        str | None, Option(help="dhg-small (default), dhg-base, a Hub id or a directory.")
    ] = None,
    device: Annotated[
        str | None, Option(help="cpu, cuda or mps (default: automatic; with --ray, cpu).")
    ] = None,
    ray: Annotated[bool, Option("--ray", help="Distribute the work to Ray workers on this machine.")] = False,
    ray_address: Annotated[str | None, Option(help="Use a Ray cluster: auto, or HOST:PORT.")] = None,
    workers: Annotated[int | None, Option(help="Ray workers (default: one for each core, or GPU).")] = None,
) -> None:
    """Find what a text, or each review in a file, praises, criticises or asks for."""
    address = ray_address or ("local" if ray else None)
    if (file is None) == (text is None):
        raise InputError("Give either FILE or --text.")
    if workers is not None and not address:
        raise InputError("--workers counts Ray workers. Add --ray.")
    if text is None:
        run_file_analysis(
            file,
            output,
            text_column=text_column,
            sheet=sheet,
            encoding=encoding,
            header=header,
            themes=parse_themes_option(themes),
            overwrite=overwrite,
            model=model,
            device=device,
            ray_address=address,
            workers=workers,
        )
        return
    file_options = {"-o": output, "--overwrite": overwrite, "--text-column": text_column, "--sheet": sheet}
    file_options |= {"--encoding": encoding, "--no-header": not header, "--ray": address}
    if flags := [flag for flag, value in file_options.items() if value]:
        raise InputError(f"{flags[0]} goes with a FILE, not with --text.")
    _run_text_analysis(text, parse_themes_option(themes), model, device, as_json=as_json)


def parse_themes_option(values: Sequence[str] | None) -> Path | list[str] | None:
    """Return the values of ``--themes`` as a path if they name one file, and otherwise as theme names."""
    from ..reviews import INPUT_FORMATS, get_file_format

    if not values:
        return None
    path = Path(values[0]).expanduser()
    # A misspelled file name must not become the name of a theme.
    return (
        path if len(values) == 1 and (get_file_format(path) in INPUT_FORMATS or path.is_file()) else [*values]
    )


@contextmanager
def _reserve_stdout() -> Iterator[TextIO]:
    """Yield standard output, and send whatever else is printed to standard error."""
    stdout = sys.stdout
    with redirect_stdout(sys.stderr), warnings.catch_warnings():
        # The analyzer's UnsupportedLanguageWarning: each such text is refused with its own reason instead.
        warnings.filterwarnings("ignore", category=UserWarning, module=r"absa_models\.(cli|reviews\.chunks)")
        yield stdout


def _run_text_analysis(
    text: str, themes: Path | list[str] | None, model: str | None, device: str | None, *, as_json: bool
) -> None:
    from ..inference.validation import check_text
    from ..reviews import analysis
    from ..reviews.chunks import describe_unsupported_language

    check_text(text)
    with _reserve_stdout() as stdout:
        add_themes = analysis.load_theme_assigner(themes)
        analyzer = analysis.load_analyzer(model, device=device)
        (result,) = analyzer.pipe([text])
        if reason := describe_unsupported_language(result, analyzer):
            raise InputError(f"Cannot analyse --text: {reason}.")
        record: Any = result.to_dict()
        (record,) = add_themes([record])
        print(json.dumps(record) if as_json else _format_mentions(record), file=stdout)


def _format_mentions(record: "ResultRecord") -> str:
    """Return the mentions as an aligned table, without the columns that are blank throughout."""
    from ..reviews import get_mentions

    rows = [
        {
            "aspect": "(implicit)" if mention["is_implicit"] else mention["term"],
            "polarity": "request" if mention["is_request"] else mention["polarity"],
            "confidence": f"{mention['confidence']:.2f}",
            "opinion words": ", ".join(
                span["term"] for span in ([mention] if mention["is_implicit"] else mention["opinions"])
            ),
            "category": mention["category"] or "",
            "theme": mention.get("theme") or "",
        }
        for mention in get_mentions(record)
    ]
    if not rows:
        return "No aspects found."
    columns = [
        [name, *(escape_unprintable(row[name]) for row in rows)]
        for name in rows[0]
        if any(row[name] for row in rows)
    ]
    widths = [max(map(len, column)) for column in columns]
    return "\n".join(
        "  ".join(map(str.ljust, cells, widths)).rstrip() for cells in zip(*columns, strict=True)
    )


def run_file_analysis(
    source: Any,
    output: str | Path | None,
    *,
    text_column: str | Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool = True,
    themes: Path | list[str] | None = None,
    overwrite: bool = False,
    model: str | None = None,
    device: str | None = None,
    ray_address: str | None = None,
    workers: int | None = None,
) -> None:
    """Analyse a path, a `Table` or ``"-"`` into ``output`` or standard output, and print notes and progress.

    The other arguments are the options of ``absa analyze``.
    """
    from ..reviews import Summary, analyze_file, analyze_reviews, read_table
    from ..reviews.analysis import load_theme_assigner
    from ..reviews.result_files.manifest import check_output_path

    source = sys.stdin.buffer if source == "-" else source
    table = read_table(source, text_column=text_column, sheet=sheet, encoding=encoding, header=header)
    if output is not None:  # mistakes are reported before the model loads
        check_output_path(output, table.path, overwrite=overwrite)
    for note in table.notes:
        print_status(note)
    with _reserve_stdout() as stdout:
        load_theme_assigner(themes)
        with _open_analyzer(model, device, ray_address, workers) as analyzer, _show_progress() as progress:
            if output is None:
                records = analyze_reviews(table, analyzer, themes=themes, progress=progress)
                summary = Summary.from_records(map(partial(_print_record, stdout), records))
            else:
                summary = analyze_file(
                    table,
                    output,
                    analyzer,
                    themes=themes,
                    overwrite=overwrite,
                    progress=progress,
                    notify=print_status,
                    model_name=Path(model or "dhg-small").name,
                )
    print_status(str(summary))
    if output is not None:
        print_status(f"Wrote {output}.")


def _print_record(stream: TextIO, record: "ResultRecord") -> "ResultRecord":
    print(json.dumps(record), file=stream, flush=True)
    return record


def _open_analyzer(
    model: str | None, device: str | None, ray_address: str | None, workers: int | None
) -> AbstractContextManager[Any]:
    from ..reviews import RayAnalyzer
    from ..reviews.analysis import load_analyzer

    if not ray_address:
        return nullcontext(load_analyzer(model, device=device))
    if model and Path(model).is_dir():
        model = str(Path(model).resolve())  # a cluster's workers have another working directory
    gpu = (device or "").startswith("cuda")  # Ray shows each worker a single GPU
    load = partial(load_analyzer, model, device="cuda" if gpu else device or "cpu", threads=1)
    return RayAnalyzer(load, address=ray_address, workers=workers, gpu=gpu)


@contextmanager
def _show_progress() -> Iterator[Callable[[int, int], None]]:
    """Yield a callback that shows the rows done and the time left. In a log it prints only twice a minute."""
    from tqdm import tqdm

    bar = None

    def update_bar(done: int, total: int) -> None:
        nonlocal bar
        if bar is None:  # created here, so that resumed rows do not count towards the speed
            interval = 0.1 if sys.stderr.isatty() else _LOG_INTERVAL_SECONDS
            bar = tqdm(total=total, initial=done, unit=" rows", mininterval=interval, miniters=1, smoothing=0)
        bar.update(done - bar.n)

    try:
        yield update_bar
    finally:
        if bar is not None:
            bar.close()
