"""The places for connections to /watch, shared out so that one key cannot shut out the rest."""

import time
from collections import Counter
from dataclasses import dataclass, field

from mien_service.errors import Unavailable


@dataclass(eq=False)
class Place:
    key_id: str
    last_frame: float = field(default_factory=time.monotonic)


class Watchers:
    """For the event loop alone."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._places: set[Place] = set()

    @property
    def used(self) -> int:
        return len(self._places)

    def take(self, key_id: str) -> Place:
        """When none is free, the key that has most gives up its idlest, if that evens them out."""
        if self.used >= self._capacity:
            held = Counter(place.key_id for place in self._places)
            idlest = min(self._places, key=lambda place: (-held[place.key_id], place.last_frame))
            if held[idlest.key_id] <= held[key_id] + 1:
                raise _full()
            self.release(idlest)
        place = Place(key_id)
        self._places.add(place)
        return place

    def check(self, place: Place) -> None:
        """Refuses a connection whose place has gone to another key."""
        if place not in self._places:
            raise _full()

    def release(self, place: Place) -> None:
        self._places.discard(place)


def _full() -> Unavailable:
    return Unavailable("overloaded", "The service has too many cameras. Try again shortly.")
