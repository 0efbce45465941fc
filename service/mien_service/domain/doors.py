"""Doors, and whom they admit when."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Literal, Self, TypeAlias, get_args

from mien_service.domain.reasons import Denial
from mien_service.domain.spelling import caseless
from mien_service.domain.subjects import Restriction, SubjectRecord

Direction: TypeAlias = Literal["in", "out"]
Weekday: TypeAlias = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]

DAYS: tuple[Weekday, ...] = get_args(Weekday)
START_OF_DAY, END_OF_DAY = "00:00", "24:00"


@dataclass(frozen=True)
class Rule:
    """A group's hours, as a clock on the wall shows them. They belong to the day they begin on."""

    group: str
    days: list[Weekday] | None = None
    opens: str | None = None
    closes: str | None = None
    """Both as HH:MM, which sorts as times do."""

    def holds(self, local: datetime) -> bool:
        clock, today = f"{local.hour:02}:{local.minute:02}", local.weekday()
        opens, closes, days = (
            self.opens or START_OF_DAY,
            self.closes or END_OF_DAY,
            self.days or DAYS,
        )
        if opens < closes:
            return opens <= clock < closes and DAYS[today] in days
        return DAYS[today] in days if clock >= opens else clock < closes and DAYS[today - 1] in days

    def __str__(self) -> str:
        days = f"on {', '.join(day.title() for day in self.days)}" if self.days else None
        hours = self.opens and f"from {self.opens}", self.closes and f"until {self.closes}"
        return " ".join(filter(None, (self.group, days, *hours)))


@dataclass(frozen=True)
class Standing:
    """All that admission asks about a subject."""

    collection: str
    groups: tuple[str, ...]
    restriction: Restriction

    @classmethod
    def of(cls, subject: SubjectRecord) -> Self:
        return cls(subject.collection, tuple(subject.groups), subject.restriction)

    @cached_property
    def caseless_groups(self) -> frozenset[str]:
        return frozenset(map(caseless, self.groups))


@dataclass(frozen=True)
class DoorRecord:
    id: str
    name: str
    collection: str
    created_at: datetime
    direction: Direction | None = None
    allow: list[Rule] | None = None
    """None admits everybody, and an empty list nobody."""

    def rules_for(self, standing: Standing) -> list[Rule]:
        return [
            rule for rule in self.allow or () if caseless(rule.group) in standing.caseless_groups
        ]


def denial(
    standing: Standing, door: DoorRecord | None, moment: datetime, zone: tzinfo
) -> Denial | None:
    """Why the subject may not pass. Away from a door, only their own restriction counts."""
    if standing.restriction.disabled:
        return "disabled"
    if standing.restriction.suspends(moment):
        return "outside_dates"
    if door is None or door.allow is None:
        return None
    local = moment.astimezone(zone)
    return None if any(rule.holds(local) for rule in door.rules_for(standing)) else "not_allowed"
