"""Pairing, on rosters whose true hours are known. Nothing here needs a server."""

import random
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from mien_service.domain.periods import EARLIEST, LATEST
from mien_service.domain.stays import CONTEXT, Passage, Stay, days, pair

ZONES = [
    ZoneInfo(name)
    for name in (
        *("UTC", "Europe/London", "America/Los_Angeles", "America/Santiago", "America/Havana"),
        *("Australia/Lord_Howe", "Asia/Kathmandu", "Africa/Casablanca", "Pacific/Kiritimati"),
    )
]
HOUR = timedelta(hours=1)


def whole(passages, zone):
    return days(passages, zone, EARLIEST, LATEST)


def passages_of(stays):
    return [Passage(*end) for stay in stays for end in zip(stay, ("in", "out"), strict=True)]


def roster(zone, chance):
    """A year of shifts with breaks, by the day they begin on. Most cross midnight."""
    found, free = {}, EARLIEST
    for number in range(365):
        day, start = date(2027, 1, 1) + timedelta(number), chance.choice([6, 9, 18, 20, 22, 23])
        moment = datetime.combine(day, time(start, chance.randrange(60)), zone).astimezone(UTC)
        if moment > free:
            found[day] = []
            for _ in range(chance.randint(1, 3)):
                found[day].append(Stay(moment, left := moment + chance.uniform(1, 4) * HOUR))
                moment = left + chance.uniform(0, 2) * HOUR
            free = left + 8 * HOUR
    return found


def noise(chance):
    """Any directions at any intervals, around a change of clocks."""
    moment, gaps = datetime(2027, 3, 10, tzinfo=UTC), chance.choice([3, 8, 30])
    return [
        Passage(moment := moment + chance.uniform(0, gaps) * HOUR, direction)
        for direction in chance.choices(["in", "out", None], k=200)
    ]


@pytest.mark.parametrize("zone", ZONES, ids=str)
def test_each_shift_counts_on_the_day_it_began_without_its_breaks(zone):
    worked = roster(zone, random.Random(zone.key))
    found = whole(passages_of(stay for shift in worked.values() for stay in shift), zone)
    assert {day: own.stays for day, own in found.items()} == worked
    for day, shift in worked.items():
        assert found[day].time_inside == sum((b - a for a, b in shift), timedelta())


@pytest.mark.parametrize("zone", ZONES, ids=str)
def test_a_missed_entry_or_exit_is_marked_and_adds_no_time(zone):
    chance = random.Random(zone.key)
    true = [stay for shift in roster(zone, chance).values() for stay in shift]
    seen = [
        stay if number % 2 else chance.choice([Stay(stay[0], None), Stay(None, stay[1])])
        for number, stay in enumerate(true)
    ]
    assert list(pair(each for each in passages_of(seen) if each.time)) == seen


@pytest.mark.parametrize("zone", ZONES, ids=str)
def test_every_arrival_counts_once_however_the_period_is_cut(zone):
    chance = random.Random(zone.key)
    for passages in (noise(chance) for _ in range(5)):
        found, cut = whole(passages, zone), chance.choice(passages).time
        counted = sorted(moment for day in found.values() for moment in day.times)
        assert counted == [each.time for each in passages]
        assert all(min(own.times).astimezone(zone).date() == day for day, own in found.items())
        halves = defaultdict(list)
        for period in ((EARLIEST, cut), (cut, LATEST)):
            for day, own in days(passages, zone, *period).items():
                halves[day] += own.stays
        assert halves == {day: own.stays for day, own in found.items()}


@pytest.mark.parametrize("zone", ZONES, ids=str)
def test_a_day_depends_only_on_the_arrivals_near_it(zone):
    chance = random.Random(zone.key)
    for passages in (noise(chance) for _ in range(5)):
        for day, own in whole(passages, zone).items():
            near = [each for each in passages if abs(each.time - min(own.times)) <= CONTEXT]
            alone = whole(near, zone)[day]
            assert (alone.times, alone.stays) == (own.times, own.stays)


@pytest.mark.parametrize(("night", "hours"), [(date(2027, 3, 27), 7), (date(2027, 10, 30), 9)])
def test_a_night_on_which_the_clocks_change_has_its_true_length(night, hours):
    zone = ZoneInfo("Europe/London")
    entered = datetime.combine(night, time(22), zone)
    stay = Stay(entered.astimezone(UTC), (entered + 8 * HOUR).astimezone(UTC))
    assert whole(passages_of([stay]), zone)[night].time_inside == hours * HOUR


def test_an_exit_on_the_next_evening_is_not_paired():
    entered = datetime(2027, 3, 1, 8, tzinfo=UTC)
    found = whole(passages_of([Stay(entered, entered + 33 * HOUR)]), UTC)
    assert [day.time_inside for day in found.values()] == [None, None]
