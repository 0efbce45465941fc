"""API keys, without their secrets."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, TypeAlias

Scope: TypeAlias = Literal["identify", "enrol", "arrivals", "audit", "metrics", "admin"]
Challenge: TypeAlias = Literal["when_unsure", "always", "never"]

MAX_DOORS = 100
"""Of one key, beside its own."""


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
    door_id: str | None = None
    other_door_ids: list[str] = field(default_factory=list)
    adds_doors: bool = True
    """Nobody has chosen its doors, so it may name one that does not exist yet."""
    challenge: Challenge = "when_unsure"
    expires_at: datetime | None = None

    @property
    def is_door(self) -> bool:
        return self.door_id is not None or set(self.scopes) == {"identify"}

    @property
    def door_ids(self) -> list[str]:
        return [self.door_id, *self.other_door_ids] if self.door_id else self.other_door_ids

    @property
    def ended(self) -> bool:
        """Revoked or expired."""
        expired = self.expires_at is not None and self.expires_at <= datetime.now(UTC)
        return expired or self.revoked_at is not None

    def needs_live(self, watching: bool = False) -> bool:
        """Where nobody has chosen, only a camera's frames are checked."""
        if self.challenge == "always":
            return True
        return watching if self.require_live is None else self.require_live
