"""The built-in examples. All are invented, and a test checks the bundled model's prediction for each."""

from typing import NamedTuple


class Example(NamedTuple):
    """The values of a tab's text fields."""

    text: str
    target: str
    domain: str


REVIEW_EXAMPLES = {
    "Flight": Example(
        "The crew were wonderful, but we landed five hours late. Please add wifi.", "", "airline"
    ),
    "Restaurant": Example(
        "The pasta was superb and the terrace is lovely, but the service was painfully slow.",
        "",
        "restaurant",
    ),
    "App": Example("I love the design, but it keeps crashing. Please add a dark mode.", "", "app"),
    "Hotel": Example(
        "The staff were wonderful. The bed was comfortable, but the wifi was useless.", "", "hotel"
    ),
    "Laptop": Example("The screen is gorgeous, although the battery life is poor.", "", "laptop"),
    "Clothing": Example("The color is beautiful, but it fell apart after one wash.", "", "clothing"),
}
DEFAULT_EXAMPLE = next(iter(REVIEW_EXAMPLES.values()))

# The first is from Table 1 of the HIG2CN paper.
CLOZE_EXAMPLES = {
    "browser": Example("Speaking of the browser, it too has problems.", "browser", "laptop"),
    "risotto": Example("I would come back just for the risotto.", "risotto", "restaurant"),
    "gearbox": Example("The gearbox took some getting used to.", "gearbox", "car"),
    "collar": Example("The only thing I would change is the collar.", "collar", "clothing"),
}
