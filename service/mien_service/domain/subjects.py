"""Enrolled people and their photos."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias

from mien_service.domain.spelling import caseless

SubjectOrder: TypeAlias = Literal["created", "name", "label"]


@dataclass(frozen=True)
class SubjectRecord:
    subject: str
    subject_id: str
    collection: str
    label: str | None
    consent: str | None
    expires_at: datetime | None
    disabled: bool
    created_at: datetime
    photos: int
    valid_from: datetime | None
    valid_until: datetime | None
    groups: list[str]
    time_zone: str
    imported: dict[str, Any] | None
    """What the last imported list gave, which tells its changes from those made by hand."""

    @property
    def restriction(self) -> "Restriction":
        return Restriction(self.disabled, self.expires_at, self.valid_from, self.valid_until)

    @property
    def suspended(self) -> bool:
        return self.restriction.suspends(datetime.now(UTC))

    @property
    def nameable(self) -> bool:
        return not (self.disabled or self.suspended)


@dataclass(frozen=True)
class FaceRecord:
    face_id: str
    subject: str
    subject_id: str
    created_at: datetime


@dataclass(frozen=True)
class Restriction:
    """What keeps a subject from being named, now or later."""

    disabled: bool = False
    expires_at: datetime | None = None
    valid_from: datetime | None = None
    valid_until: datetime | None = None

    def suspends(self, moment: datetime) -> bool:
        early = self.valid_from is not None and moment < self.valid_from
        return early or (self.valid_until is not None and moment >= self.valid_until)

    def __or__(self, other: "Restriction") -> "Restriction":
        """The stricter of the two in each respect."""
        return Restriction(
            self.disabled or other.disabled,
            min(filter(None, (self.expires_at, other.expires_at)), default=None),
            max(filter(None, (self.valid_from, other.valid_from)), default=None),
            min(filter(None, (self.valid_until, other.valid_until)), default=None),
        )


def shared_groups(own: list[str], others: list[str]) -> list[str]:
    """Those of `own` that are also among `others`, whatever their case."""
    known = set(map(caseless, others))
    return [group for group in own if caseless(group) in known]
