"""Rendering the page: the numbers as HTML, with the quotes and the chart library compressed beside them."""

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from plotly.offline import get_plotlyjs

from .aggregation import Aggregation, ThemeStatistics
from .dates import format_day
from .facets import Facet
from .mentions import Review
from .ranking import ExampleSelector, rank_complaints, rank_strengths
from .ratings import summarize_ratings
from .sections import Trend, compare_groups, compute_trend

_HEADLINE_COUNT = 5


def render_page(
    reviews: Sequence[Review],
    aggregation: Aggregation,
    facets: Mapping[str, Facet],
    *,
    title: str,
    notes: Sequence[str],
) -> str:
    """Return the report's HTML."""
    mentioned = [each for each in aggregation.themes if each.total]
    values = {role: facet.values for role, facet in facets.items()}
    days = [day for day in values.get("date", ()) if day]
    ratings = summarize_ratings(aggregation, values["rating"]) if "rating" in values else None
    rankings = {
        "negative": rank_complaints(mentioned, ratings.costs if ratings else {}),
        "positive": rank_strengths(mentioned),
    }
    trend = compute_trend(mentioned, values["date"]) if mentioned and days else None
    listed = [*aggregation.themes, *aggregation.unassigned_groups, *aggregation.requests]
    keys = {each: key for key, each in enumerate([*listed, aggregation.unassigned, aggregation.all_requests])}
    data = {
        "rows": [review.row for review in reviews],
        "texts": [review.text for review in reviews],
        **values,
        "themes": [_serialize_theme(each) for each in keys],
        "trend": trend and _serialize_trend(trend, keys),
        "lists": ratings
        and {name: getattr(ratings, name) for name in ("low_rated", "without_complaint", "without_reason")},
    }
    script = _read_asset("report.js")
    library, library_hash = _load_chart_library() if trend else ("", "")

    page = _load_template().render(
        keys=keys,
        review_count=len(reviews),
        aggregation=aggregation,
        mentioned=mentioned,
        rankings=rankings,
        headlines={side: ranking[:_HEADLINE_COUNT] for side, ranking in rankings.items()},
        select_example=ExampleSelector(reviews, values.get("rating")).select_example,
        ratings=ratings,
        trend=trend,
        comparison=compare_groups(rankings, values["group"]) if mentioned and "group" in values else None,
        facets=facets,
        title=title,
        notes=notes,
        date_range=days and (min(days), max(days)),
        style=_read_asset("report.css"),
        script=script,
        script_hashes=f"{_hash_script(script)} {library_hash}",
        library=library,
        data=_compress_text(json.dumps(data, separators=(",", ":"), default=str)),
    )
    return page.encode(errors="replace").decode()  # a lone surrogate in a cell must not prevent saving


@cache
def _load_template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number="{:,}".format, percent=_format_percent, day=format_day)
    return environment.get_template("report.html")


def _serialize_theme(statistics: ThemeStatistics) -> dict[str, object]:
    """A review is [index, confidence in percent, mentions]; a mention is [aspect, opinion, term, phrase]."""
    sentiments = {
        polarity: [
            [
                review,
                round(100 * max(mention.confidence for mention in mentions)),
                [
                    [
                        each.aspect,
                        each.opinion,
                        *(statistics.get_subtheme(each, level) for level in ("term", "phrase")),
                    ]
                    for each in mentions
                ],
            ]
            for review, mentions in reviews
        ]
        for polarity, reviews in statistics.sentiments.items()
    }
    return {"name": statistics.theme.name, "sentiments": sentiments}


def _serialize_trend(trend: Trend, keys: Mapping[ThemeStatistics, int]) -> dict[str, object]:
    """A point is [count, total, lower bound, upper bound]."""
    points = {
        keys[statistics]: {
            side: [[share.count, share.total, *(round(end, 4) for end in share.interval)] for share in shares]
            for side, shares in sides.items()
        }
        for statistics, sides in trend.shares.items()
    }
    return {"periods": trend.periods, "periodIndices": trend.period_indices, "points": points}


def _format_percent(share: float) -> str:
    """Format as an integer percentage, or with a decimal below 10% and near 100%."""
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.995 <= share < 1 else f"{share:.0%}"


def _read_asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _compress_text(text: str) -> str:
    """Return base64 of gzip, which is small and holds nothing that HTML could parse as markup."""
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def _hash_script(script: str) -> str:
    """Return the source expression with which the content security policy allows a script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


@cache
def _load_chart_library() -> tuple[str, str]:
    source = get_plotlyjs()
    return _compress_text(source), _hash_script(source)
