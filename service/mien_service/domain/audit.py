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
    action: str
    target: str
    request_id: str | None
