"""ResultQueue on their way to the database, so that no door waits for a disk."""

import threading
from collections import deque

from mien_service.errors import Unavailable
from mien_service.storage import identifications
from mien_service.storage.database import Database
from mien_service.storage.identifications import Result

DELAY = 0.2
"""Seconds between writes."""
BATCH = 200
BACKLOG = 20_000
"""While the database refuses writes, results past this many push out the oldest."""


class ResultQueue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting = deque[Result](maxlen=BACKLOG)
        self._writing = threading.Lock()

    def add(self, result: Result) -> None:
        if result.lifetime:
            self._waiting.append(result)

    def flush(self) -> None:
        """Write everything that was added before this call."""
        with self._writing:
            for left in range(len(self._waiting), 0, -BATCH):
                batch = [self._waiting.popleft() for _ in range(min(left, BATCH))]
                try:
                    with self._database.write() as connection:
                        identifications.add(connection, batch)
                except Unavailable:
                    self._waiting.extend(batch)
                    raise
