"""Matches at doors. Like results, they are stored without names."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta


@dataclass(frozen=True)
class NewArrival:
    id: str
    created_at: datetime
    collection: str
    subject_id: str
    door: str
    key_id: str


@dataclass(frozen=True)
class FirstArrival:
    """The arrival that began a cooldown."""

    id: str
    created_at: datetime

    def covers(self, arrival: NewArrival, cooldown: timedelta) -> bool:
        """An arrival may be the earlier of the two, if it had to wait for the database."""
        return abs(arrival.created_at - self.created_at) < cooldown


@dataclass(frozen=True)
class ArrivalRecord(NewArrival):
    number: int
    """It rises in the order in which arrivals are stored."""
    subject: str
    label: str | None


@dataclass(frozen=True)
class AttendanceRecord:
    day: date
    collection: str
    subject: str
    subject_id: str
    label: str | None
    first: datetime
    last: datetime
    arrivals: int


@dataclass(frozen=True)
class ArrivalFilter:
    collection: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    door: str | None = None
    key_id: str | None = None
    subject: str | None = None
    subject_id: str | None = None
