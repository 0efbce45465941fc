"""Who did what, by id."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Actor:
    key_id: str
    request_id: str | None


@dataclass(frozen=True)
class AuditRecord:
    created_at: datetime
    key_id: str
    key_name: str | None
    action: str
    target: str
    collection: str | None
    fields: list[str]
    request_id: str | None


@dataclass(frozen=True)
class AuditFilter:
    since: datetime | None = None
    until: datetime | None = None
    key_id: str | None = None
    action: str | None = None
    target: str | None = None
    subject: str | None = None
    subject_id: str | None = None
