"""Enrolled people and their photos."""

from dataclasses import dataclass
from datetime import datetime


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


@dataclass(frozen=True)
class FaceRecord:
    face_id: str
    subject: str
    subject_id: str
    created_at: datetime


@dataclass(frozen=True)
class Restriction:
    """What keeps a subject from being named, now or later."""

    disabled: bool
    expires_at: datetime | None
