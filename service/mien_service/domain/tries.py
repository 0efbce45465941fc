"""Whose face has lately failed the liveness check, at which door."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable

from mien_models.liveness.rule import REMEMBERED, Try


class Tries:
    """One replica's memory. A check that forgot each failure could be tried until it passed."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._doors: dict[str, list[tuple[float, Try]]] = {}

    def add(self, door: str, tried: Try) -> None:
        with self._lock:
            recent = self._recent(door)
            if tried.passed:
                self._doors[door] = [e for e in recent if e[1].subject_id != tried.subject_id]
            else:
                self._doors[door] = [*recent, (self._clock(), tried)]

    def at(self, door: str) -> dict[str, list[float]]:
        """Their log-odds, by subject id."""
        tries = defaultdict(list)
        for _, tried in self._recent(door):
            tries[tried.subject_id].append(tried.log_odds)
        return dict(tries)

    def _recent(self, door: str) -> list[tuple[float, Try]]:
        since = self._clock() - REMEMBERED
        return [entry for entry in self._doors.get(door, ()) if entry[0] > since]
