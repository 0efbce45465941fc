"""Showing a capture to a door in each way, and counting who is admitted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from statistics import fmean

from benchmarks.liveness.captures import Capture, Frames
from benchmarks.visits.site import burst_name, frame_name
from tests.support.api import Api, ok
from tests.support.server import Server
from tests.support.watching import watching

PHOTOS, BURST = 5, 50
"""The most frames of a capture that are sent alone, and in a burst."""
STREAM = 3
"""The fewest frames of a real person that make a burst or a stream."""
HELD = 12
"""A picture's run is played to and fro for so many frames, so that it has many chances."""


@dataclass(frozen=True)
class Result:
    capture: Capture
    way: str
    admitted: bool


@dataclass(frozen=True)
class Rate:
    """APCER of pictures, or BPCER of people. Each presentation weighs the same."""

    share: float
    errors: int
    tries: int

    @classmethod
    def of(cls, results: Iterable[Result]) -> "Rate | None":
        errors = defaultdict(list)
        for each in results:
            errors[each.capture.presentation].append(each.admitted != each.capture.is_live)
        if not errors:
            return None
        own = list(errors.values())
        return cls(fmean(map(fmean, own)), sum(map(sum, own)), sum(map(len, own)))

    def __str__(self) -> str:
        return f"{self.share:.1%} ({self.errors} of {self.tries})"


class Doors:
    """Each try has a new door with a default key, because a door remembers failures."""

    def __init__(self, server: Server) -> None:
        self._server, self._admin, self._numbers = server, server.api(), count()
        self._door = server.api()

    def enrol(self, photos: Iterable[bytes]) -> str | None:
        """A new collection, with the most frontal of the photos that is fit for it."""
        collection = f"c{next(self._numbers)}"
        faces = [
            (face, photo)
            for photo in photos
            for face in ok(self._admin.upload("/analyse", image=photo))["faces"][:1]
        ]
        for face, photo in sorted(faces, key=lambda each: abs(each[0]["quality"]["yaw"])):
            noses = [face["points"]["nose_tip"]]
            if self._admin.enrol("Member", photo, noses=noses, collection=collection).is_success:
                return collection
        return None

    def photo(self, collection: str, photo: bytes) -> bool:
        return bool(frame_name(self._client(collection), photo))

    def every_way(self, collection: str, capture: Capture) -> Iterator[Result]:
        frames = capture.frames
        for _, photo in spread(frames, PHOTOS):
            yield Result(capture, "photo", self.photo(collection, photo))
        if capture.is_live and len(frames) < STREAM:
            return
        burst = [photo for _, photo in spread(frames, BURST)]
        yield Result(capture, "burst", bool(burst_name(self._client(collection), burst)))
        if not (capture.is_live or capture.is_video):
            frames = (HELD * [*frames, *frames[-2:0:-1]])[:HELD]
        yield Result(capture, "watch", self.watch(collection, frames))

    def watch(self, collection: str, frames: Frames) -> bool:
        with watching(self._server, self._key(collection)) as camera:
            for step, photo in frames:
                camera.show(photo, step)
                if camera.arrivals:
                    break
            return bool(camera.end())

    def _client(self, collection: str) -> Api:
        self._door.headers["X-API-Key"] = self._key(collection)
        return self._door

    def _key(self, collection: str) -> str:
        fields = {"name": f"Door {next(self._numbers)}", "collection": collection}
        return ok(self._admin.post("/keys", json=fields))["key"]


def spread(frames: Frames, most: int) -> Frames:
    wanted = min(most, len(frames))
    return [frames[(2 * index + 1) * len(frames) // (2 * wanted)] for index in range(wanted)]
