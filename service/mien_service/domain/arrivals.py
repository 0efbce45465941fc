"""Matches at doors. Like results, they are stored without names."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from mien_service.domain.doors import Direction
from mien_service.domain.periods import Period
from mien_service.domain.stays import Day

NO_DOOR = ""
"""The door of an arrival that an administrator added."""


@dataclass(frozen=True)
class NewArrival:
    id: str
    created_at: datetime
    collection: str
    subject_id: str
    door: str
    key_id: str
    direction: Direction | None = None

    def reverses(self, other: "NewArrival") -> bool:
        return {self.direction, other.direction} == {"in", "out"}


@dataclass(frozen=True)
class FirstArrival:
    """The arrival that began a cooldown."""

    id: str
    created_at: datetime

    def covers(self, arrival: NewArrival, cooldown: timedelta) -> bool:
        """An arrival may be the earlier of the two, if it had to wait for the database."""
        return abs(arrival.created_at - self.created_at) < cooldown


@dataclass(frozen=True, kw_only=True)
class ArrivalRecord(NewArrival):
    number: int
    """It rises in the order in which arrivals are stored."""
    subject: str
    label: str | None
    added_reason: str | None
    struck_reason: str | None


@dataclass(frozen=True)
class AttendanceRecord:
    day: date
    collection: str
    subject: str
    subject_id: str
    label: str | None
    first: datetime
    record: Day


@dataclass(frozen=True)
class ArrivalFilter:
    collection: str | None = None
    period: Period = field(default_factory=Period)
    door: str | None = None
    key_id: str | None = None
    subject: str | None = None
    subject_id: str | None = None
    among: list[str] | None = None
    """The ids of the only subjects to list."""
    include_struck: bool = False
