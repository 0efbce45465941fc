"""Whose face has lately failed the liveness check, at which door."""

import math
import threading
import time
from collections.abc import Callable

from mien_models.liveness.rule import REMEMBERED, Failures, Try

CHALLENGES_REMEMBERED = 24 * 3600
"""Seconds. An unanswered challenge only lengthens the next one, so it can count for long."""
KEPT = 20
"""The most old challenges that are kept for a subject."""


class Tries:
    """One replica's memory. A check that forgot each failure could be tried until it passed."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._doors: dict[str, dict[str, list[tuple[float, float]]]] = {}
        """By door and subject id: the time and the log-odds of each try."""

    def add(self, door: str, tried: Try) -> None:
        with self._lock:
            subjects = self._doors.setdefault(door, {})
            if tried.passed:
                subjects.pop(tried.subject_id, None)
            else:
                subjects.setdefault(tried.subject_id, []).append((self._clock(), tried.log_odds))

    def at(self, door: str) -> dict[str, Failures]:
        """By subject id."""
        now, failures = self._clock(), {}
        with self._lock:
            subjects = self._doors.get(door, {})
            for subject_id, own in list(subjects.items()):
                recent = [each for each in own if now < each[0] + REMEMBERED]
                older = [
                    each for each in own[: len(own) - len(recent)] if _still_counts(*each, now)
                ]
                subjects[subject_id] = own = older[-KEPT:] + recent
                if own:
                    challenges = sum(math.isinf(log_odds) for _, log_odds in own)
                    failures[subject_id] = Failures([each[1] for each in recent], challenges)
                else:
                    del subjects[subject_id]
        return failures


def _still_counts(when: float, log_odds: float, now: float) -> bool:
    return math.isinf(log_odds) and now < when + CHALLENGES_REMEMBERED
