from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mien_service.importing.dates import ORDERS, AmbiguousDate, orders_of, read_date

SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %B %Y", "%b %d, %Y", "%d-%b-%y"]
SPELLINGS += ["%A, %d %B %Y", "%d%b%Y", "%Y-%b-%d", "%Y年%m月%d日", "%d/%b/%Y"]
DMY, MDY = frozenset(["dmy"]), frozenset(["mdy"])
days = st.dates(date(2020, 1, 1), date(2068, 12, 31))


@settings(derandomize=True, deadline=None)
@given(days, st.sampled_from(SPELLINGS), st.sampled_from([ORDERS, DMY, MDY]))
def test_a_plain_spelling_is_read_in_any_order(day, spelling, orders):
    assert read_date(day.strftime(spelling), "end", orders) == str(day)


@settings(derandomize=True, deadline=None)
@given(days, st.sampled_from(["dmy", "mdy"]), st.sampled_from("/.-"), st.sampled_from("yY"))
def test_numbers_alone_are_read_rightly_or_refused(day, order, separator, year):
    text = day.strftime(separator.join(f"%{letter}" for letter in order.replace("y", year)))
    assert read_date(text, "end", frozenset([order])) == str(day)
    try:
        assert read_date(text, "end") == str(day)
    except AmbiguousDate as choices:
        assert f"{day.day} {day:%B %Y}" in str(choices)
        assert year == "y" or day.day <= 12


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("25/03/2031 17:30", "2031-03-25T17:30:00"),
        ("3/25/2031 5:30 PM", "2031-03-25T17:30:00"),
        ("25. 3. 2031", "2031-03-25"),
        ("March 4th, 2031", "2031-03-04"),
        ("2031-03-04T00:00:00Z", "2031-03-04T00:00:00+00:00"),
        ("2031-03-04 09:00:00-05:00", "2031-03-04T09:00:00-05:00"),
        ("4 Mar 2031 09:00 GMT+1", "2031-03-04T09:00:00+01:00"),
        ("4 Mar 2031 09:00 UTC", "2031-03-04T09:00:00+00:00"),
        ("2031-06-30 00:00:00", "2031-06-30"),
        ("30/06/2031 12:00 AM", "2031-06-30"),
        ("48029", "2031-06-30"),
        ("48029,75", "2031-06-30T18:00:00"),
        ("25-Mar-98", "1998-03-25"),
        *((text, "") for text in ("9999-12-31", "31.12.9999 23:59", "31-Dec-99", "2958465")),
        *((text, None) for text in ("01.01.1753", "1899-12-30", "0001-01-01T00:00:00", "-")),
        *((text, None) for text in ("0000-00-00", "NULL", "n/a", "00/01/1900", "1970-01-01")),
    ],
)
def test_a_last_day_as_systems_write_it(text, moment):
    assert read_date(text, "end") == moment


@pytest.mark.parametrize(
    "text",
    [
        *("March 2031", "2031", "4 March", "310304", "Monday", "17:30", "never"),
        *("31/02/2031", "2031-13-04", "4 Mar 2031 09:00 CST", "03/25/2031", "9" * 5000, "Mar-31"),
    ],
)
def test_what_is_no_whole_date_is_refused(text):
    with pytest.raises(ValueError):
        read_date(text, "end", DMY)


@pytest.mark.parametrize(
    ("text", "moment"),
    [("25-Mar-98", "1998-03-25"), ("31-Dec-99", "1999-12-31"), ("25-Mar-65", None)],
)
def test_a_first_day_is_not_decades_ahead(text, moment):
    assert read_date(text, "start") == moment


@settings(derandomize=True, deadline=None)
@given(st.lists(days, min_size=1), st.sampled_from(["dmy", "mdy"]))
def test_one_plain_date_settles_a_column(column, order):
    spelling = "/".join(f"%{letter}" for letter in order.replace("y", "Y"))
    texts = [day.strftime(spelling) for day in [*column, date(2026, 11, 25)]]
    orders = orders_of([*texts, "", "NULL", "2031-01-02"])
    assert [read_date(text, "end", orders) for text in texts[:-1]] == list(map(str, column))
