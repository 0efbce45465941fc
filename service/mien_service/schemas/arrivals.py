"""Who came to which door, and when."""

from datetime import date, datetime
from typing import Annotated, Self, TypeAlias

from pydantic import AfterValidator, Field, model_validator

from mien_service.domain.doors import Direction
from mien_service.schemas.collections import TimeZone
from mien_service.schemas.fields import (
    Id,
    Item,
    LocalEnd,
    LocalMoment,
    Name,
    Page,
    PageQuery,
    Reply,
    Slug,
    StrictRequest,
)

DoorName: TypeAlias = Annotated[str | None, AfterValidator(lambda name: name or None)]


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


class ActivityQuery(PageQuery):
    collection: Slug | None = None
    """Default: all that the key may see."""
    since: LocalMoment | None = None
    until: LocalEnd | None = None
    """Only what came before this time. A date alone includes that day."""
    tz: TimeZone | None = Field(default=None, examples=["Europe/London"])
    """The time zone of days, and of times that name none. Default: each collection's own."""
    search: Name | None = None
    """Only people whose name or label holds these words."""


class LocalPage(Page[Item]):
    time_zone: str | None = Field(examples=["Europe/London"])
    """That of the items' times. Null if their collections have different ones."""


class AttendanceQuery(ActivityQuery):
    door: Name | None = None
    key_id: Id | None = None
    subject: Name | None = None
    subject_id: Id | None = None


class ArrivalQuery(AttendanceQuery):
    newer_than: int | None = Field(default=None, ge=0, lt=2**62)
    """The `latest` of an earlier reply: only the arrivals that were stored since."""
    include_struck: bool = False


class PresenceQuery(PageQuery):
    collection: Slug | None = None
    """Default: all that the key may see."""
    limit: int = Field(default=1000, ge=1, le=1000)


class Correction(StrictRequest):
    reason: Name = Field(examples=["Left by the fire exit"])


class NewEntry(Correction):
    subject: Name | None = None
    subject_id: Id | None = None
    collection: Slug | None = None
    direction: Direction | None = None
    """Without one, it only records that they were seen."""
    time: LocalMoment | None = None
    """Default: now. Without an offset, it is in the collection's time zone."""

    @model_validator(mode="after")
    def _names_one_subject(self) -> Self:
        if (self.subject is None) == (self.subject_id is None):
            raise ValueError("Give one of subject and subject_id")
        return self


class Arrival(Reply):
    created_at: datetime
    subject: str = Field(examples=["Ada"])
    label: str | None = Field(examples=["Ada Lovelace"])
    door: DoorName = Field(examples=["Front door"])
    """Null if an administrator added it."""
    collection: str = Field(examples=["default"])
    subject_id: str
    key_id: str
    id: str
    """Its event has the same id."""
    direction: Direction | None
    """Its door's, at that time."""
    added_reason: str | None = Field(examples=[None])
    """Why an administrator added it."""
    struck_reason: str | None = Field(examples=[None])
    """Why an administrator struck it. It then counts for neither attendance nor presence."""


class ArrivalPage(LocalPage[Arrival]):
    latest: str
    """Pass the first page's as `newer_than` to get only what follows."""


class Stay(Reply):
    entered_at: datetime | None
    left_at: datetime | None
    """Either is null if it was not recorded."""


class Attendance(Reply):
    day: date
    subject: str = Field(examples=["Ada"])
    label: str | None = Field(examples=["Ada Lovelace"])
    first: datetime
    last: datetime
    hours: float | None = Field(examples=[8.25])
    """The sum of the stays that have both an entry and an exit. Null if there is none."""
    arrivals: int
    collection: str = Field(examples=["default"])
    subject_id: str
    missing_entry: bool
    missing_exit: bool
    inside: bool
    """The last stay has not ended yet, and `hours` leaves it out."""
    stays: list[Stay]


class Presence(Reply):
    subject: str = Field(examples=["Ada"])
    label: str | None = Field(examples=["Ada Lovelace"])
    since: datetime
    door: DoorName = Field(examples=["Front door"])
    """Where they came in. Null if an administrator added the entry."""
    missing_exit: bool
    """They came in over 24 hours ago, and may have left unseen."""
    collection: str = Field(examples=["default"])
    subject_id: str
