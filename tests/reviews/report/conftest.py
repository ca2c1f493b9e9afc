import re

import pytest

from absa_models.errors import ModelLoadError

POLARITIES = {"+": "positive", "-": "negative", "0": "neutral", "?": "negative"}
MARKUP = re.compile(r"([\[<])([-+0?])([^]>:]+)(?::([^]>]+))?[]>]|\{([^}]+)}")


def build_record(marked, row=1, language=None, **columns):
    text, end, aspects, implicit, opinions = "", 0, [], [], []
    for match in MARKUP.finditer(marked):
        bracket, sign, term, category, opinion = match.groups()
        text += marked[end : match.start()]
        span = {"term": term or opinion, "start": len(text), "end": len(text) + len(term or opinion)}
        text, end = text + span["term"], match.end()
        if opinion:
            opinions.append(span)
            continue
        is_implicit = bracket == "<"
        (implicit if is_implicit else aspects).append(
            span
            | {"polarity": POLARITIES[sign], "confidence": 0.9, "opinions": [] if is_implicit else opinions}
            | {"scores": {}, "attributes": [], "category": category}
            | {"is_implicit": is_implicit, "is_request": sign == "?"}
        )
    return {
        "format_version": 2,
        "row": row,
        "status": "analysed",
        "reason": None,
        "text": text + marked[end:],
        "language": language,
        "aspects": aspects,
        "implicit": implicit,
        "columns": columns,
    }


@pytest.fixture(scope="session")
def record():
    """Builds a record from markup: "[-aspect:category] is {opinion}, <?implicit request:category>"."""
    return build_record


@pytest.fixture(autouse=True)
def disable_theme_encoder(request, monkeypatch):
    """Only tests with the `network` marker load the encoder. The others build reports as if offline."""

    def fail_to_load():
        raise ModelLoadError("The encoder is disabled in this test.")

    if not request.node.get_closest_marker("network"):
        for module in ("builder", "embeddings"):
            monkeypatch.setattr(f"absa_models.reviews.report.{module}.load_theme_encoder", fail_to_load)


@pytest.fixture(scope="session")
def shop():
    """Two years in which a kettle's lid starts to fail, with reviews of a toaster beside it."""
    records = []
    for index in range(240):
        year, month, kettle = 2023 + index // 120, index // 10 % 12 + 1, index % 2 == 0
        if kettle and year == 2024:
            text, stars = "It boils. The [-lid] is very {loose}, and both [-lids] leak.", 1 + index % 4 // 2
        elif index % 3:
            text, stars = "A {fair} [+price] for it.", 5
        else:
            text, stars = "It has a [0lid].", ""
        columns = {"Date": f"{year}-{month:02}-15", "Product": "Kettle" if kettle else "Toaster"}
        records.append(build_record(text, index + 1, **columns, Stars=stars, email="private@example.com"))
    return records


@pytest.fixture(scope="session")
def aggregate():
    """Aggregates marked-up texts or records, under given or discovered themes, without the encoder."""
    from absa_models.reviews.report.aggregation import aggregate_reviews
    from absa_models.reviews.report.discovery import discover_themes, find_product_terms
    from absa_models.reviews.report.embeddings import embed_as_zeros
    from absa_models.reviews.report.matching import ThemeMatcher
    from absa_models.reviews.report.mentions import parse_review

    def aggregate_items(items, themes=None):
        reviews = [parse_review(build_record(item) if isinstance(item, str) else item) for item in items]
        product_keys = find_product_terms(reviews)
        matcher = ThemeMatcher(themes or discover_themes(reviews, product_keys, embed_as_zeros))
        return aggregate_reviews(reviews, matcher, product_keys, embed_as_zeros)

    return aggregate_items
