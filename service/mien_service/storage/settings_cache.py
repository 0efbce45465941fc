"""What the HTTP process remembers of the database, and how lately it made sure of it."""

import math
import threading
import time
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from mien_service.errors import Unavailable
from mien_service.schemas.admin import CollectionSettings, Key
from mien_service.storage import changes, collections, keys, versions
from mien_service.storage.database import Database
from mien_service.storage.versions import StoredVersion

FRESH_FOR = 1.0
"""Seconds. No answer rests on an older view, so an erasure reaches every replica within this."""

_DEFAULTS = CollectionSettings()


@dataclass(frozen=True)
class Snapshot:
    head: int = -1
    """The newest entry of the change log."""
    keys: dict[str, Key] = field(default_factory=dict)
    collections: dict[str, CollectionSettings] = field(default_factory=dict)
    versions: dict[str, StoredVersion] = field(default_factory=dict)

    @property
    def served(self) -> list[StoredVersion]:
        return [version for version in self.versions.values() if version.served]

    def settings_of(self, collection: str) -> CollectionSettings:
        return self.collections.get(collection, _DEFAULTS)


class SettingsCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._snapshot = Snapshot()
        self._confirmed_at = -math.inf

    def if_fresh(self) -> Snapshot | None:
        """Never waits."""
        return self._snapshot if time.monotonic() - self._confirmed_at < FRESH_FOR else None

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
    news = changes.since(connection, snapshot.head if snapshot.head >= 0 else None)
    if not news.settings_changed:
        return replace(snapshot, head=news.head)
    return Snapshot(
        news.head, keys.every(connection), collections.every(connection), versions.every(connection)
    )
