"""Whether a job has the machine to itself, so that its networks may use a second core."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

QUIET = 0.5
"""Seconds since two jobs last ran at once. Under load, each is faster on one core."""

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_working: set[int] = set()
_last_shared = -math.inf


@contextmanager
def working() -> Iterator[None]:
    """Around a thread's job."""
    global _last_shared
    thread = threading.get_ident()
    _working.add(thread)
    try:
        yield
    finally:
        if len(_working) > 1:
            _last_shared = time.monotonic()
        _working.discard(thread)


def has_idle_core() -> bool:
    alone = _working == {threading.get_ident()}
    return alone and _CORES > 1 and time.monotonic() > _last_shared + QUIET
