from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mien_service.importing.dates import AmbiguousDate, read_date

SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %B %Y", "%b %d, %Y", "%d-%b-%y"]
SPELLINGS += ["%A, %d %B %Y", "%d%b%Y", "%Y-%b-%d", "%Y年%m月%d日", "%d/%b/%Y"]
days = st.dates(date(2020, 1, 1), date(2068, 12, 31))


@settings(derandomize=True, deadline=None)
@given(days, st.sampled_from(SPELLINGS), st.sampled_from([None, "dmy", "mdy"]))
def test_a_plain_spelling_is_read_in_any_order(day, spelling, order):
    assert read_date(day.strftime(spelling), order) == day


@settings(derandomize=True, deadline=None)
@given(days, st.sampled_from(["dmy", "mdy"]), st.sampled_from("/.-"), st.sampled_from("yY"))
def test_numbers_alone_are_read_rightly_or_refused(day, order, separator, year):
    text = day.strftime(separator.join(f"%{letter}" for letter in order.replace("y", year)))
    assert read_date(text, order) == day
    try:
        assert read_date(text) == day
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
        ("31-Dec-99", "2099-12-31"),
    ],
)
def test_times_and_zones(text, moment):
    assert read_date(text).isoformat() == moment


@pytest.mark.parametrize(
    "text",
    [
        *("March 2031", "2031", "4 March", "47911", "310304", "Monday", "17:30", "never"),
        *("31/02/2031", "2031-13-04", "4 Mar 2031 09:00 CST", "03/25/2031", "9" * 5000, "Mar-31"),
    ],
)
def test_what_is_no_whole_date_is_refused(text):
    with pytest.raises(ValueError):
        read_date(text, "dmy")
