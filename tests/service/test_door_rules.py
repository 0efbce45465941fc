"""Rules against a second reading of them, in zones whose clocks change in odd ways."""

import random
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from mien_service.domain.doors import DAYS, DoorRecord, Rule, Standing, denial
from mien_service.domain.subjects import Restriction

ZONES = [
    *("UTC", "Europe/London", "America/Los_Angeles", "Asia/Kathmandu", "Pacific/Kiritimati"),
    *("Australia/Lord_Howe", "America/Santiago", "America/Havana", "Antarctica/Troll"),
]
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
NEW_YEAR = datetime(2031, 1, 1, tzinfo=UTC)
LONDON = ZoneInfo("Europe/London")


def member(*groups, **restriction):
    return Standing("site", groups, Restriction(**restriction))


def door(allow):
    return DoorRecord("id", "Door", "site", NEW_YEAR, allow=allow)


def any_rule(chance):
    clock = [f"{hour:02}:{minute:02}" for hour in (0, 1, 2, 3, 9, 22, 23) for minute in (0, 30)]
    opens, closes = chance.sample(clock, 2)
    days = chance.choice([None, chance.sample(DAYS, chance.randint(1, 7))])
    if closes != "00:00":
        opens, closes = chance.choice([opens, opens, None]), chance.choice([closes, None, "24:00"])
    return Rule(chance.choice("abc"), days, opens, closes)


def moments(chance, zone):
    """Every quarter of an hour around each change of the clocks, and the instant before each."""
    days = [NEW_YEAR + number * DAY for number in range(366)]
    changes = [
        a for a, b in pairwise(days) if len({d.astimezone(zone).utcoffset() for d in (a, b)}) > 1
    ]
    for start in (*changes, *chance.sample(days, 2)):
        for quarter in range(-24, 120):
            yield start + quarter * HOUR / 4
            yield start + quarter * HOUR / 4 - timedelta(microseconds=1)


def spans(rule, around):
    """The rule's openings on the wall clock, each from the day on which it begins."""

    def after_midnight(clock):
        return timedelta(hours=int(clock[:2]), minutes=int(clock[3:]))

    start, end = after_midnight(rule.opens or "00:00"), after_midnight(rule.closes or "24:00")
    for day in (around - DAY, around):
        if rule.days is None or DAYS[day.isoweekday() - 1] in rule.days:
            midnight = datetime.combine(day, time())
            yield midnight + start, midnight + (end if end > start else end + DAY)


@pytest.mark.parametrize("name", ZONES)
def test_a_door_is_open_exactly_while_the_wall_clock_is_in_a_span_of_ones_group(name):
    chance, zone, answers = random.Random(name), ZoneInfo(name), set()
    for moment in moments(chance, zone):
        wall = moment.astimezone(zone).replace(tzinfo=None)
        for _ in range(5):
            rules = [any_rule(chance) for _ in range(chance.randrange(4))]
            groups = chance.sample("abc", chance.randrange(4))
            own = (
                span for rule in rules if rule.group in groups for span in spans(rule, wall.date())
            )
            expected = None if any(start <= wall < end for start, end in own) else "not_allowed"
            assert denial(member(*groups), door(rules), moment, zone) == expected, (wall, rules)
            answers.add(expected)
    assert answers == {None, "not_allowed"}


@pytest.mark.parametrize("name", ZONES)
def test_no_rule_overrides_a_restriction(name):
    chance, zone = random.Random(name), ZoneInfo(name)
    for moment in chance.sample(list(moments(chance, zone)), 50):
        for place in (None, door(None), door([Rule("a")]), door([any_rule(chance)])):
            assert denial(member("a", disabled=True), place, moment, zone) == "disabled"
            for dates in ({"valid_until": moment}, {"valid_from": moment + HOUR}):
                assert denial(member("a", **dates), place, moment, zone) == "outside_dates"
        assert denial(member(valid_from=moment), door(None), moment, zone) is None


@pytest.mark.parametrize(
    ("saturday", "hours"), [(date(2031, 3, 22), 8), (date(2031, 3, 29), 7), (date(2031, 10, 25), 9)]
)
def test_a_night_is_as_long_as_the_clocks_make_it(saturday, hours):
    night = door([Rule("cleaners", ["sat"], "22:00", "06:00")])
    start = datetime.combine(saturday - 3 * DAY, time(), UTC)
    week = (start + number * HOUR for number in range(7 * 24))
    assert sum(denial(member("cleaners"), night, each, LONDON) is None for each in week) == hours


def test_groups_are_the_same_in_any_case_but_not_with_other_accents():
    assert denial(member("STRASSE"), door([Rule("Straße")]), NEW_YEAR, UTC) is None
    assert denial(member("cafe"), door([Rule("café")]), NEW_YEAR, UTC) == "not_allowed"
