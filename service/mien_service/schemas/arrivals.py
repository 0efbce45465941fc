"""Who came to which door, and when."""

from datetime import date, datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from mien_service.schemas.fields import (
    EndOfPeriod,
    Id,
    LocalMoment,
    Name,
    Page,
    PageQuery,
    Reply,
    Slug,
)


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, OSError, ValueError):
        raise ValueError("it must name a time zone, such as Europe/London or UTC") from None


class Receipt(Reply):
    """What became of a match at a door."""

    id: str
    """For a repeat, this and the time are those of the arrival that it repeats."""
    created_at: datetime
    door: str = Field(examples=["Front door"])
    repeat: bool
    """It came within the cooldown, so there is no new arrival and no event."""
    stored: bool
    """False while the database refuses the write. The arrival then waits in memory."""


class AttendanceQuery(PageQuery):
    collection: Slug | None = None
    """Default: all that the key may see."""
    since: LocalMoment | None = None
    until: Annotated[LocalMoment, EndOfPeriod] | None = None
    """Only arrivals before this time. A date alone includes that day."""
    tz: Annotated[Id, AfterValidator(_known_zone)] = Field(
        default="UTC", examples=["Europe/London"]
    )
    """The time zone of days, of the reply's times, and of `since` and `until` if they name none."""
    door: Name | None = None
    key_id: Id | None = None
    subject: Name | None = None
    subject_id: Id | None = None


class ArrivalQuery(AttendanceQuery):
    newer_than: int | None = Field(default=None, ge=0, lt=2**62)
    """The `latest` of an earlier reply: only the arrivals that were stored since."""


class Arrival(Reply):
    created_at: datetime
    subject: str = Field(examples=["Ada"])
    label: str | None = Field(examples=["Ada Lovelace"])
    door: str = Field(examples=["Front door"])
    collection: str = Field(examples=["default"])
    subject_id: str
    key_id: str
    id: str
    """Its event has the same id."""


class ArrivalPage(Page[Arrival]):
    latest: str
    """Pass the first page's as `newer_than` to get only what follows."""


class Attendance(Reply):
    day: date
    subject: str = Field(examples=["Ada"])
    label: str | None = Field(examples=["Ada Lovelace"])
    first: datetime
    last: datetime
    hours: float = Field(examples=[8.25])
    """From the first arrival to the last."""
    arrivals: int
    collection: str = Field(examples=["default"])
    subject_id: str


class Door(Reply):
    door: str = Field(examples=["Front door"])
    last_arrival_at: datetime
