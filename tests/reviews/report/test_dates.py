from datetime import date, timedelta

import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_models.errors import InputError
from absa_models.reviews.report.dates import choose_period, parse_dates

DAYS = st.dates(date(1990, 1, 1), date(2040, 1, 1))


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-25", "2024/3/25", "2024-03-25T23:30:00-08:00", "2024-03-25 10:00", "25.03.2024", "3/25/24",
        "3/25/2024 4:05 PM", "25 March 2024", "25-Mar-24", "Reviewed in Canada on March 25, 2024",
        "20240325", "1711368000", "1711368000000", "45376", "25th March 2024", "March 25, 2024 4:05 PM",
        "Mon Mar 25 10:00:00 +0000 2024", "Commenté en France le 25 mars 2024", "25. März 2024",
    ],
)  # fmt: skip
def test_parse_dates_reads_common_formats(cell):
    assert parse_dates([cell])[0] == [date(2024, 3, 25)]


@pytest.mark.parametrize(
    "cell",
    ["", "n/a", "March 25", "2024-02-30", "3 months ago", "Summary 2024", "7", "5 marraskuuta 2024"],
)
def test_parse_dates_returns_none_for_incomplete_or_unknown_dates(cell):
    assert parse_dates([cell])[0] == [None]


@settings(derandomize=True, deadline=None)
@given(DAYS, st.sampled_from(["de", "es", "fr", "it", "ja", "nl", "pl", "pt", "ru", "tr", "zh"]))
def test_parse_dates_reads_month_names_in_other_languages(day, locale):
    assert parse_dates([format_date(day, "long", locale)])[0] == [day]


def test_parse_dates_infers_the_order_from_the_whole_column():
    assert parse_dates(["01/02/2024", "13/02/2024"]) == ([date(2024, 2, 1), date(2024, 2, 13)], "dmy")
    assert parse_dates(["01/02/2024", "02/13/2024"]) == ([date(2024, 1, 2), date(2024, 2, 13)], "mdy")
    assert parse_dates(["24/01/02"], "ymd")[0] == [date(2024, 1, 2)]


@pytest.mark.parametrize(
    ("cells", "order", "message", "candidates"),
    [
        (["01/02/2024", "2024-05-20"], None, "could be 2 Jan 2024 or 1 Feb 2024", ("dmy", "mdy")),
        (["24-01-15"], None, "could be 24 Jan 2015 or 15 Jan 2024", ("dmy", "ymd")),
        (["13/02/2024", "02/13/2024"], None, "different orders", ()),
        (["01/02/2024", "13/02/2024"], "mdy", "'13/02/2024' cannot be read as mdy", ("dmy",)),
    ],
)
def test_parse_dates_rejects_an_ambiguous_order(cells, order, message, candidates):
    with pytest.raises(InputError, match=message) as caught:
        parse_dates(cells, order)
    assert caught.value.candidates == candidates


@settings(derandomize=True, deadline=None)
@given(
    st.lists(DAYS, min_size=1, max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y-%m-%d", "%Y-%m-%d", "%d %b %Y"]),
)
def test_parse_dates_never_swaps_day_and_month(days, layout):
    try:
        outcome = parse_dates([day.strftime(layout) for day in days])[0]
    except InputError as error:
        outcome = error.parameter
    assert outcome in (days, "date_order")


@pytest.mark.parametrize(("span", "unit"), [(14, "day"), (100, "week"), (700, "month"), (9000, "year")])
def test_choose_period_suits_the_span(span, unit):
    assert choose_period([date(2000, 1, 1) + timedelta(index % span) for index in range(9000)]) == unit
