"""Arrivals on their way to the database. A door waits for the write, but only for a moment."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from mien_service.domain.arrivals import FirstArrival, NewArrival
from mien_service.errors import Unavailable
from mien_service.runtime.logs import log
from mien_service.storage import arrivals, cooldowns
from mien_service.storage.database import Database

PATIENCE = 2
"""Seconds that a door waits for the write."""
BACKLOG = 20_000
"""While the database refuses writes, arrivals past this many are lost."""


@dataclass
class Recorded:
    first: FirstArrival
    """The arrival itself, or the one that it repeats."""
    stored: bool = False


class ArrivalQueue:
    """What cannot be written stays here, and `flush` writes it later with its own time."""

    def __init__(self, database: Database, events_waiting: threading.Event) -> None:
        self._database = database
        self._events_waiting = events_waiting
        self._waiting: dict[NewArrival, Recorded] = {}
        self._adding, self._writing = threading.Lock(), threading.Lock()
        self._writer = ThreadPoolExecutor(1, "arrivals")

    def __len__(self) -> int:
        return len(self._waiting)

    def record(self, arrival: NewArrival, cooldown: timedelta) -> Recorded:
        """A repeat costs a read, and no write."""
        turned_back = any(arrival.reverses(other) for other, _ in self._waiting_for(arrival))
        with suppress(Unavailable), self._database.read() as connection:
            last = cooldowns.cause(connection, arrival)
            if last and last.covers(arrival, cooldown) and not turned_back:
                return Recorded(last, stored=True)
        recorded = self._add(arrival, cooldown)
        for attempt in wait([self._writer.submit(self.flush)], PATIENCE).done:
            with suppress(Unavailable):
                attempt.result()
        return recorded

    def flush(self) -> None:
        """Write everything that was added before this call, oldest first."""
        with self._writing:
            for arrival, recorded in self._waiting.copy().items():
                try:
                    self._write(arrival, recorded)
                except Unavailable:
                    raise
                except Exception:  # It would fail for ever, and hold up all that follow it.
                    del self._waiting[arrival]
                    raise
                del self._waiting[arrival]

    def close(self) -> None:
        self._writer.shutdown(cancel_futures=True)

    def _waiting_for(self, arrival: NewArrival) -> list[tuple[NewArrival, Recorded]]:
        """The same person's, newest first."""
        newest_first = reversed(self._waiting.copy().items())
        return [each for each in newest_first if each[0].subject_id == arrival.subject_id]

    def _add(self, arrival: NewArrival, cooldown: timedelta) -> Recorded:
        with self._adding:
            for other, recorded in self._waiting_for(arrival):
                if arrival.reverses(other):
                    break
                if other.door == arrival.door and recorded.first.covers(arrival, cooldown):
                    return recorded
            recorded = Recorded(FirstArrival(arrival.id, arrival.created_at))
            if len(self._waiting) < BACKLOG:
                self._waiting[arrival] = recorded
            else:
                log.error("An arrival is lost: too many are waiting for the database.")
            return recorded

    def _write(self, arrival: NewArrival, recorded: Recorded) -> None:
        with self._database.write() as connection:
            first = arrivals.add(connection, arrival)
        if first:
            recorded.first, recorded.stored = first, True
            self._events_waiting.set()
