"""Results on their way to the database, so that no request waits for a disk."""

import threading
from collections import deque
from contextlib import suppress

from mien_service.domain.results import ResultRecord
from mien_service.errors import Invalid, Unavailable
from mien_service.storage import identifications
from mien_service.storage.database import Database
from mien_service.storage.engines.backend import WRITE_TIMEOUT, write_timeout

DELAY = 0.2
"""Seconds between writes."""
BATCH = 200
BACKLOG = 20_000
"""While the database refuses writes, results past this many push out others."""


class ResultQueue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting = deque[ResultRecord](maxlen=BACKLOG)
        self._writing = threading.Lock()

    def add(self, result: ResultRecord) -> None:
        self._waiting.append(result)

    def flush(self) -> None:
        """Write everything that was added before this call."""
        if not self._writing.acquire(timeout=WRITE_TIMEOUT):
            raise write_timeout()
        try:
            for left in range(len(self._waiting), 0, -BATCH):
                batch = [self._waiting.popleft() for _ in range(min(left, BATCH))]
                try:
                    self._write(batch)
                except Unavailable:
                    self._waiting.extend(batch)
                    raise
        finally:
            self._writing.release()

    def flush_unless_full(self) -> None:
        """For readers, who can still be shown what is stored."""
        try:
            self.flush()
        except Unavailable as error:
            if error.code != "disk_full":
                raise

    def discard(self, collection: str) -> None:
        with self._writing:
            for _ in range(len(self._waiting)):
                if (result := self._waiting.popleft()).collection != collection:
                    self._waiting.append(result)

    def _write(self, batch: list[ResultRecord]) -> None:
        try:
            with self._database.write() as connection:
                identifications.add(connection, batch)
        except Invalid:  # A collection that the database's encoding cannot name, so it is empty.
            for result in batch:
                with suppress(Invalid), self._database.write() as connection:
                    identifications.add(connection, [result])
