"""When each key was last used, kept in memory so that no request waits for a write."""

from dataclasses import replace
from datetime import datetime, timedelta

from mien_service.domain.keys import KeyRecord
from mien_service.storage import keys
from mien_service.storage.database import Database
from mien_service.storage.tables import now

PRECISION = timedelta(minutes=1)
"""A key's time is written at most this often."""


class LastSeen:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._seen: dict[str, datetime] = {}
        self._written: dict[str, datetime] = {}

    def note(self, key_id: str) -> None:
        self._seen[key_id] = now()

    def updated(self, key: KeyRecord) -> KeyRecord:
        """With what this replica has yet to write."""
        times = filter(None, (key.last_seen_at, self._seen.get(key.id)))
        return replace(key, last_seen_at=max(times, default=None))

    def flush(self, precision: timedelta = PRECISION) -> None:
        due = {
            key_id: time
            for key_id, time in self._seen.copy().items()
            if (written := self._written.get(key_id)) is None
            or (written < time and written <= now() - precision)
        }
        if due:
            with self._database.write() as connection:
                keys.note_seen(connection, due)
            self._written |= due
