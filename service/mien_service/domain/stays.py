"""Pairing one person's arrivals into stays, and giving each stay to a day."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from mien_service.domain.doors import Direction

LONGEST_STAY = timedelta(hours=24)
"""An exit that comes later belongs to another entry, which was missed."""
LONGEST_BREAK = timedelta(hours=4)
"""After a longer absence, a new shift begins."""
LONGEST_SHIFT = timedelta(hours=16)
"""A stay that begins later in a run of short breaks is a shift of its own."""
CONTEXT = timedelta(days=3)
"""No arrival that is further than this from a day's first can change that day."""


class Passage(NamedTuple):
    """All that pairing needs of an arrival."""

    time: datetime
    direction: Direction | None


class Stay(NamedTuple):
    """An end that was not recorded is None."""

    entered_at: datetime | None
    left_at: datetime | None

    @property
    def times(self) -> list[datetime]:
        return [time for time in self if time]


@dataclass
class Day:
    times: list[datetime] = field(default_factory=list)
    """Of its arrivals, with a direction or without."""
    stays: list[Stay] = field(default_factory=list)
    ends_open: bool = False
    """Its last stay has no exit, and no other stay follows."""

    @property
    def time_inside(self) -> timedelta | None:
        """None unless some stay has both its ends."""
        lengths = [left - entered for entered, left in self.stays if entered and left]
        return sum(lengths, timedelta()) if lengths else None

    def is_inside(self, moment: datetime) -> bool:
        """Whether the last stay may still be going on."""
        return self.ends_open and moment - self.stays[-1].times[0] <= LONGEST_STAY


def pair(passages: Iterable[Passage]) -> Iterator[Stay]:
    """The passages are in the order of time."""
    entered = None
    for time, direction in passages:
        if entered and (direction == "in" or time - entered > LONGEST_STAY):
            yield Stay(entered, None)
            entered = None
        if direction == "in":
            entered = time
        elif direction == "out":
            yield Stay(entered, time)
            entered = None
    if entered:
        yield Stay(entered, None)


def shifts(stays: Iterable[Stay]) -> list[list[Stay]]:
    found: list[list[Stay]] = []
    run_began = last_seen = None
    for stay in stays:
        times = stay.times
        began, ended = times[0], times[-1]
        if not (run_began and last_seen) or began - last_seen >= LONGEST_BREAK:
            run_began = began
            found.append([stay])
        elif began - run_began < LONGEST_SHIFT:
            found[-1].append(stay)
        else:
            found.append([stay])
        last_seen = ended
    return found


def days(
    passages: Sequence[Passage], zone: tzinfo, since: datetime, until: datetime
) -> dict[date, Day]:
    """A shift counts whole, on the day it began, if it began in the period."""
    found = defaultdict[date, Day](Day)
    spans = []
    every_shift = shifts(pair(passages))
    for shift in every_shift:
        times = [time for stay in shift for time in stay.times]
        spans.append((times[0], times[-1]))
        if since <= times[0] < until:
            day = found[times[0].astimezone(zone).date()]
            day.stays += shift
            day.times += times
            day.ends_open = shift is every_shift[-1] and shift[-1].left_at is None
    for time in (time for time, direction in passages if direction is None):
        began = next((first for first, last in spans if first <= time <= last), time)
        if since <= began < until:
            found[began.astimezone(zone).date()].times.append(time)
    return found
