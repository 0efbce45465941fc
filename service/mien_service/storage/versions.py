"""Model versions and where each stands in its life."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from mien_models.bundle.card import REVISION, Card
from mien_service.domain.versions import VersionState
from mien_service.storage import changes
from mien_service.storage.tables import now, versions

LEASE = timedelta(seconds=10)


@dataclass(frozen=True)
class StoredVersion:
    name: str
    state: VersionState
    pinned: bool
    card: Card
    sha256: str
    created_at: datetime
    activated_at: datetime | None

    @property
    def runnable(self) -> bool:
        return self.card.revision == REVISION and self.state != "retired"

    @property
    def pending(self) -> bool:
        return self.state in ("deriving", "activating")

    @property
    def outdated(self) -> bool:
        """It is from an earlier release, and gets a successor once it is wanted."""
        return self.card.revision < REVISION and self.state != "retired"

    @property
    def wanted(self) -> bool:
        return self.state != "retired" and (self.pinned or self.state != "standby")

    @property
    def served(self) -> bool:
        return self.runnable and self.wanted


_STORED = TypeAdapter(StoredVersion)


def every(connection: sa.Connection) -> dict[str, StoredVersion]:
    """By name, oldest first."""
    rows = connection.execute(versions.select().order_by(versions.c.created_at))
    return {row.name: _STORED.validate_python(row._asdict()) for row in rows}


def in_state(known: dict[str, StoredVersion], state: VersionState) -> StoredVersion | None:
    return next((version for version in known.values() if version.state == state), None)


def add(connection: sa.Connection, name: str, card: Card, sha256: str) -> None:
    row = {"name": name, "state": "standby", "card": asdict(card), "sha256": sha256}
    connection.execute(versions.insert(), row)
    changes.note_settings(connection)


def change(connection: sa.Connection, name: str, **values: Any) -> None:
    if "state" in values:
        values |= {"leased_to": None, "leased_until": None}
    if values.get("state") == "active":
        values["activated_at"] = now()
    connection.execute(versions.update().where(versions.c.name == name), values)
    changes.note_settings(connection)


def take_lease(connection: sa.Connection, name: str, holder: str) -> bool:
    """Take or renew the turn to derive a version. It only saves work: any process may derive."""
    free = versions.c.leased_to.is_(None) | (versions.c.leased_until < now())
    ours = versions.update().where(versions.c.name == name, free | (versions.c.leased_to == holder))
    return bool(
        connection.execute(ours.values(leased_to=holder, leased_until=now() + LEASE)).rowcount
    )
