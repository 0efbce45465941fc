"""Doors, their rules, and groups."""

import re
from datetime import datetime
from typing import Annotated, Any, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from mien_service.domain.cameras import CameraState, OfflineCause
from mien_service.domain.doors import DAYS, END_OF_DAY, START_OF_DAY, Direction, Weekday
from mien_service.domain.reasons import Denial
from mien_service.schemas.fields import (
    CommaSeparated,
    Id,
    JsonText,
    LocalMoment,
    Name,
    Reply,
    Request,
    Slug,
    StrictRequest,
)

MAX_RULES = 100


def _known_day(day: Any) -> Any:
    if day not in DAYS:
        raise ValueError(f"{str(day)[:40]!r} is not a day. Give one of {', '.join(DAYS)}")
    return day


def _clock_time(text: str) -> str:
    if not re.fullmatch("([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00", text):
        raise ValueError(f"{text[:40]!r} is not a time of day. Give one such as 08:30 or 18:00")
    return text.zfill(5)


Days: TypeAlias = Annotated[
    list[Annotated[Weekday, BeforeValidator(_known_day)]],
    CommaSeparated,
    Field(min_length=1, max_length=len(DAYS)),
]
ClockTime: TypeAlias = Annotated[Id, AfterValidator(_clock_time)]


class DoorRule(StrictRequest):
    """A group that is admitted. Without days or times it always is."""

    model_config = ConfigDict(serialize_by_alias=True)

    group: Name = Field(examples=["cleaners"])
    days: Days | None = None
    """The days on which the hours begin."""
    opens: ClockTime | None = Field(default=None, alias="from", examples=["18:00"])
    closes: ClockTime | None = Field(default=None, alias="until", examples=["02:00"])
    """If it is earlier than `from`, it is on the next day."""

    @model_validator(mode="after")
    def _has_some_hours(self) -> Self:
        if self.opens == END_OF_DAY:
            raise ValueError(f"from cannot be {END_OF_DAY}. A day begins at {START_OF_DAY}")
        if (self.opens or START_OF_DAY) == self.closes:
            raise ValueError(f"from and until are both {self.closes}. For all day, leave both out")
        return self

    @model_serializer(mode="wrap")
    def _as_given(self, serialise: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        return {name: value for name, value in serialise(self).items() if value is not None}


Rules: TypeAlias = Annotated[list[DoorRule], Field(max_length=MAX_RULES)]


class DoorChange(StrictRequest):
    """Only the fields given are changed."""

    name: Name | None = None
    collection: Slug | None = None
    direction: Direction | None = None
    """Whether passing it enters or leaves the site. Null for a door inside it."""
    allow: Annotated[Rules | None, JsonText] = None
    """Null admits everybody, and an empty list nobody. In a form, write it as JSON."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_blank_rules(cls, given: Any) -> Any:
        """A blank would count as null, so a script's empty variable would open the door."""
        allow = given.get("allow") if isinstance(given, dict) else None
        if isinstance(allow, str) and not allow.strip():
            raise ValueError("allow is blank. To admit everybody, give null")
        return given


class NewDoor(DoorChange):
    name: Name = Field(examples=["Front door"])
    collection: Slug | None = None
    """Default: the key's collection, or `default`."""


class Door(Reply):
    id: str
    name: str = Field(examples=["Front door"])
    door: str = Field(examples=["Front door"])
    """Its name again, as arrivals and filters call it."""
    collection: str = Field(examples=["default"])
    direction: Direction | None
    allow: list[DoorRule] | None
    time_zone: str = Field(examples=["Europe/London"])
    """The collection's, in which the rules are read."""
    empty_groups: list[str] = Field(examples=[[]])
    """The groups in `allow` that nobody is in."""
    notice: str | None = Field(examples=[None])
    """Points those out, since they are probably typing errors."""
    created_at: datetime
    last_arrival_at: datetime | None
    camera: CameraState | None
    """Null if it has never had one."""
    camera_since: datetime | None
    camera_fault: OfflineCause | None = Field(examples=[None])


class Group(Reply):
    name: str = Field(examples=["cleaners"])
    subjects: int


class AccessQuery(Request):
    collection: Slug | None = None
    at: LocalMoment | None = None
    """Default: now. Without an offset, it is read in the collection's time zone."""


class DoorAccess(Reply):
    """Whether one subject may use one door."""

    door_id: str
    door: str = Field(examples=["Front door"])
    allowed: bool
    reason: Denial | None = Field(examples=[None])
    detail: str = Field(examples=["The door admits everybody."])
    """Why, in a sentence."""
