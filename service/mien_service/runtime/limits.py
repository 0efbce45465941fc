"""A bound on how much of something is in use at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mien_service.errors import Unavailable


class Limit:
    def __init__(self, capacity: int, what: str) -> None:
        self.used = 0
        self._capacity = capacity
        self._what = what
        self._freed = threading.Condition()

    @contextmanager
    def spend(self, amount: int, patience: float = 0) -> Iterator[None]:
        """Hold `amount` for the block, or refuse if it is not free within `patience` seconds."""
        with self._freed:
            if not self._freed.wait_for(lambda: self.used + amount <= self._capacity, patience):
                detail = f"The service has too many {self._what} in hand. Try again shortly."
                raise Unavailable("overloaded", detail)
            self.used += amount
        try:
            yield
        finally:
            with self._freed:
                self.used -= amount
                self._freed.notify_all()
