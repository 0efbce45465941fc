"""API keys, without their secrets."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

Scope: TypeAlias = Literal["identify", "enrol", "arrivals", "metrics", "admin"]


@dataclass(frozen=True)
class KeyRecord:
    id: str
    name: str
    scopes: list[Scope]
    created_at: datetime
    collection: str | None = None
    decision_only: bool = False
    revoked_at: datetime | None = None
    require_live: bool | None = None
    """None if nobody has chosen."""
    allow_unsure: bool = False
    last_seen_at: datetime | None = None

    @property
    def is_door(self) -> bool:
        return set(self.scopes) == {"identify"}

    def needs_live(self, watching: bool = False) -> bool:
        """Where nobody has chosen, only a camera's frames are checked."""
        return watching if self.require_live is None else self.require_live
