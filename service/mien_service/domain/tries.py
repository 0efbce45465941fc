"""Whose face has lately failed the liveness check, at which door."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable

REMEMBERED = 30
"""Seconds for which a failed try counts, and so the longest that it can hinder the real person."""


class Tries:
    """One replica's memory. A check that forgot each failure could be tried until it passed."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._queue = deque[tuple[float, str, str]]()
        self._counts: dict[str, Counter[str]] = {}

    def add(self, door: str, subject_id: str) -> None:
        with self._lock:
            self._queue.append((self._clock() + REMEMBERED, door, subject_id))
            self._counts.setdefault(door, Counter())[subject_id] += 1

    def at(self, door: str) -> dict[str, int]:
        """By subject id."""
        with self._lock:
            while self._queue and self._queue[0][0] <= self._clock():
                _, place, subject_id = self._queue.popleft()
                self._counts[place] -= Counter([subject_id])
            return dict(self._counts.get(door, {}))
