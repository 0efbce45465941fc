"""The keys, doors, collections, versions and standings, cached in the HTTP process."""

import math
import threading
import time
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from mien_service.domain.collections import CollectionRecord
from mien_service.domain.doors import DoorRecord
from mien_service.domain.keys import KeyRecord
from mien_service.errors import Unavailable
from mien_service.storage import changes, collections, doors, keys, versions
from mien_service.storage.database import Database
from mien_service.storage.standings import Standings
from mien_service.storage.versions import StoredVersion

FRESH_FOR = 1.0
"""Seconds. No answer uses an older snapshot, so an erasure reaches every replica within this."""


@dataclass(frozen=True)
class Snapshot:
    head: int = -1
    """The newest entry of the change log."""
    keys: dict[str, KeyRecord] = field(default_factory=dict)
    collections: dict[str, CollectionRecord] = field(default_factory=dict)
    versions: dict[str, StoredVersion] = field(default_factory=dict)
    doors: dict[str, DoorRecord] = field(default_factory=dict)
    """By id."""

    @property
    def served(self) -> list[StoredVersion]:
        return [version for version in self.versions.values() if version.served]

    def settings_of(self, collection: str) -> CollectionRecord:
        return self.collections.get(collection) or CollectionRecord(collection)

    def doors_of(self, key: KeyRecord) -> list[DoorRecord]:
        """Its own comes first."""
        return [self.doors[door_id] for door_id in key.door_ids if door_id in self.doors]


class SettingsCache:
    def __init__(self, database: Database) -> None:
        self.standings = Standings(database)
        self._database = database
        self._lock = threading.Lock()
        self._snapshot = Snapshot()
        self._confirmed_at = self._invalidated_at = -math.inf

    def if_fresh(self) -> Snapshot | None:
        """Never waits."""
        fresh = self._confirmed_at > max(time.monotonic() - FRESH_FOR, self._invalidated_at)
        return self._snapshot if fresh else None

    def last(self) -> Snapshot:
        """Never waits or fails. For finishing work that began with a current snapshot."""
        return self._snapshot

    def invalidate(self) -> None:
        """No snapshot that was begun before this call is used again."""
        self._invalidated_at = time.monotonic()

    def current(self) -> Snapshot:
        return self.if_fresh() or self.refresh()

    def refresh(self) -> Snapshot:
        """A snapshot that holds everything committed before this call."""
        called_at = time.monotonic()
        if not self._lock.acquire(timeout=2 * FRESH_FOR):
            raise Unavailable("database_unavailable", "The database does not answer.")
        try:
            if self._confirmed_at <= called_at:
                asked_at = time.monotonic()
                with self._database.read() as connection:
                    self._snapshot = _advanced(self._snapshot, connection)
                self._confirmed_at = asked_at
            return self._snapshot
        finally:
            self._lock.release()


def _advanced(snapshot: Snapshot, connection: sa.Connection) -> Snapshot:
    delta = changes.since(connection, snapshot.head if snapshot.head >= 0 else None)
    if not delta.settings_changed:
        return replace(snapshot, head=delta.head)
    return Snapshot(
        delta.head,
        keys.every(connection),
        collections.every(connection),
        versions.every(connection),
        doors.every(connection),
    )
