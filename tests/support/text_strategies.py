"""Hypothesis strategies for texts with difficult characters and markup."""

from hypothesis import strategies as st

FRAGMENTS = [
    *(
        "soup",
        "Café",
        "can't",
        " ",
        " ",
        ".",
        "\n",
        "\u0301",
        "\u200d",
        "\ud83d",
        "İ",
        "ß",
        "<mask>",
        "<pad>",
    ),
    *("The", "👍", "\U0001f3fd", "\ufe0f", "\U0001f1e9"),
]
MARKUP = [
    "<br />",
    "<p>",
    "</p>",
    "<b>",
    "</s>",
    "<li>",
    "<",
    ">",
    "&amp;",
    "&nbsp;",
    "&#769;",
    "&#128512;",
    "&",
]


def _join(fragments):
    characters = st.characters(exclude_categories=[])
    return st.lists(st.sampled_from(fragments) | characters, max_size=40).map("".join)


PLAIN_TEXTS = _join(FRAGMENTS)
TEXTS = _join([*FRAGMENTS, *MARKUP, "Pros:", "Cons:", "- ", ","])
