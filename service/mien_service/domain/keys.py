"""API keys, without their secrets."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

Scope: TypeAlias = Literal["identify", "enrol", "metrics", "admin"]


@dataclass(frozen=True)
class KeyRecord:
    id: str
    name: str
    scopes: list[Scope]
    created_at: datetime
    collection: str | None = None
    decision_only: bool = False
    revoked_at: datetime | None = None
