"""Building a report from records, and saving it."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from babel import Locale

from ...errors import InputError, ModelLoadError, OutputExistsError
from ...utils.files import write_atomically
from ..result_files.manifest import Origin, read_origin
from ..result_files.reading import read_results
from .aggregation import aggregate_reviews
from .dates import DATE_ORDERS
from .discovery import discover_themes, find_product_terms
from .embeddings import ENCODER_NAME, Embed, embed_as_zeros, embed_texts, load_theme_encoder
from .facets import ROLES, Facet, read_facet
from .matching import ThemeMatcher
from .mentions import Review, parse_review, translate_record_errors
from .rendering import render_page
from .themes import Theme
from .themes_file import ThemesSource, fingerprint_text, load_themes

MAX_REVIEWS = 500_000  # a browser has to hold them all
DEFAULT_TITLE = "What the reviews say"
_GENERATOR_TAG = b'<meta name="generator" content="absa-models">'


@dataclass(frozen=True)
class Report:
    """A finished report.

    Attributes:
        html: The page, which needs no other file.
        themes: The themes that it uses, for `write_themes`.
        notes: Which rows, languages and columns it uses. They are on the page too.
        column_errors: Why a column that was chosen by its name is not used. Each has the ``parameter`` of
            `build_report` that resolves it, and its ``candidates``. Their messages are in ``notes``.
        fingerprint: A hash of the longest review, which ties a themes file to these reviews.
    """

    html: str = field(repr=False)
    themes: list[Theme]
    notes: list[str]
    column_errors: list[InputError] = field(default_factory=list)
    fingerprint: str = ""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page. If writing fails, ``path`` is unchanged.

        Raises:
            ValueError: ``path`` does not end in ``.html``.
            OSError: ``path`` holds something other than a report, or cannot be written.
        """
        path = Path(path).expanduser()
        check_report_path(path)
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(self.html.encode())


def check_report_path(path: Path) -> None:
    """Raise the errors of `Report.save` that are known before a report is built."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, so its name must end in .html, unlike {path.name!r}.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no directory {str(path.parent)!r} to write the report in.")
    if path.exists():
        with path.open("rb") as file:
            if (start := file.read(200)) and _GENERATOR_TAG not in start:
                raise OutputExistsError(
                    f"{path} exists and is not a report. Choose another name, or delete it."
                )


def build_report(
    records: str | os.PathLike[str] | Iterable[Mapping[str, Any]],
    *,
    themes: ThemesSource | None = None,
    date_column: str | None = None,
    group_column: str | None = None,
    rating_column: str | None = None,
    date_order: str | None = None,
    title: str = DEFAULT_TITLE,
    source: str | None = None,
    text_column: str | None = None,
    model: str | None = None,
) -> Report:
    """Turn analysed reviews into one HTML page.

    Args:
        records: Records from `analyze_reviews` or `read_results`, or the path of a results file.
        themes: Names, `Theme` objects, names mapped to terms or to a description, or a themes file's path.
            By default, they are found in the records.
        date_column: The column for trends. By default the obvious one, if any; ``""`` for none.
        group_column: Likewise, the column of products or other groups to compare.
        rating_column: Likewise, the column of stars.
        date_order: ``"dmy"``, ``"mdy"`` or ``"ymd"``, for dates like 01/02/2024.
        title: The page's heading.
        source: The file of reviews, for the page to name. By default, what a results file's manifest says.
        text_column: Likewise, the column that held the reviews.
        model: Likewise, the model that analysed them.

    Raises:
        ValueError: No review was analysed, the themes are invalid, or a requested column is missing or
            unreadable.
        OSError: A file cannot be read, or themes are matched by meaning and the encoder cannot be loaded.
    """
    if date_order not in (None, *DATE_ORDERS):
        raise InputError(
            f"Unknown date order {date_order!r}.", parameter="date_order", candidates=DATE_ORDERS
        )
    given_themes = None if themes is None else load_themes(themes)
    if isinstance(records, str | os.PathLike):
        origin = read_origin(records) or Origin(source=None, text_column="", model=None)
        source = source or origin["source"] or os.fspath(records)
        text_column, model = text_column or origin["text_column"], model or origin["model"]
        records = read_results(records)
    reviews, rows, status_counts = _read_records(records)

    notes = _describe_origin(source, text_column, model)
    notes += [f"Rows: {_format_counts(status_counts)}.", *_describe_languages(reviews)]
    facets: dict[str, Facet] = {}
    column_errors = []
    for role, requested in zip(ROLES, (date_column, group_column, rating_column), strict=True):
        try:
            if facet := read_facet(role, requested, rows, date_order=date_order):
                facets[role] = facet
            notes.append(facet.note if facet else f"No column is used as the {role}.")
        except InputError as error:
            if requested is not None:
                raise
            column_errors.append(error)
            notes.append(str(error))
    del rows

    embed: Embed = embed_texts
    try:
        load_theme_encoder()
    except ModelLoadError:
        if any(theme.match_meaning for theme in given_themes or ()):
            raise
        embed = embed_as_zeros
        notes.append(f"{ENCODER_NAME} could not be loaded, so terms are merged by spelling only.")
    product_keys = find_product_terms(reviews)
    used_themes = discover_themes(reviews, product_keys, embed) if given_themes is None else given_themes
    aggregation = aggregate_reviews(reviews, ThemeMatcher(used_themes), product_keys, embed)
    if given_themes is not None:
        covered = {
            each.review for theme in aggregation.themes for side in theme.sentiments.values() for each in side
        }
        notes.append(f"The given themes occur in {len(covered):,} of the {len(reviews):,} reviews.")
    html = render_page(reviews, aggregation, facets, title=title, notes=notes)
    fingerprint = fingerprint_text(max((review.text for review in reviews), key=len))
    return Report(html, used_themes, notes, column_errors, fingerprint)


def _read_records(
    records: Iterable[Mapping[str, Any]],
) -> tuple[list[Review], list[Mapping[str, Any]], Counter[str]]:
    """Return the analysed reviews, their other columns, and the number of rows with each status."""
    reviews: list[Review] = []
    rows = []
    status_counts: Counter[str] = Counter()
    for number, record in enumerate(records, 1):
        with translate_record_errors(number):
            status_counts[record["status"]] += 1
            if record["status"] == "analysed":
                reviews.append(parse_review(record))
                rows.append(record.get("columns") or {})
        if len(reviews) > MAX_REVIEWS:
            raise InputError(f"A report holds up to {MAX_REVIEWS:,} reviews. Split them by year or product.")
    if not reviews:
        raise InputError(
            f"There is no analysed review to report on (rows: {_format_counts(status_counts) or 'none'})."
        )
    return reviews, rows, status_counts


def _describe_origin(source: str | None, text_column: str | None, model: str | None) -> list[str]:
    """Name files and checkpoints without their directories, which may be private."""
    notes = []
    if source:
        notes.append(f"Source: {Path(source).name}{f', column {text_column!r}' if text_column else ''}.")
    if model:
        notes.append(f"Model: {Path(model).name}.")
    return notes


def _describe_languages(reviews: Iterable[Review]) -> list[str]:
    counts = Counter(review.language for review in reviews)
    if set(counts) == {None}:
        return []
    names = Locale("en").languages
    named = Counter(
        {names.get(code, code) if code else "undetermined": count for code, count in counts.items()}
    )
    return [f"Languages: {_format_counts(named)}."]


def _format_counts(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
