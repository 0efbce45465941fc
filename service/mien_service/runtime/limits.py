"""A bound on how much of something is in use at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mien_service.errors import Unavailable


class Limit:
    """What is spent of it is also spent of the limit that it lies `within`."""

    def __init__(self, capacity: int, what: str, within: "Limit | None" = None) -> None:
        self.used = 0
        self._capacity = capacity
        self._what = what
        self._within = within
        self._freed = threading.Condition()

    @contextmanager
    def spend(self, amount: int, timeout: float = 0) -> Iterator[None]:
        """Hold `amount` for the block, or refuse if it is not free within `timeout` seconds."""
        self.acquire(amount, timeout)
        try:
            yield
        finally:
            self.release(amount)

    def acquire(self, amount: int, timeout: float = 0) -> None:
        with self._freed:
            if not self._freed.wait_for(lambda: self.used + amount <= self._capacity, timeout):
                detail = f"The service has too many {self._what} in progress. Try again shortly."
                raise Unavailable("overloaded", detail)
            self.used += amount
        if self._within:
            try:
                self._within.acquire(amount, timeout)
            except Unavailable:
                self._free(amount)
                raise

    def release(self, amount: int) -> None:
        if self._within:
            self._within.release(amount)
        self._free(amount)

    def _free(self, amount: int) -> None:
        with self._freed:
            self.used -= amount
            self._freed.notify_all()
