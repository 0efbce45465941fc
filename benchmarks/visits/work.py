"""Processor time: of a frame beside the peer's, and of /identify with and without liveness."""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.opencv_recipe import Recipe
from benchmarks.visits.footage import FULL_HD, WEBCAM, Person, jpegs, through_h264, walking
from benchmarks.visits.site import Site, frame_name

VISIT = np.concatenate([np.geomspace(90, 150, 20), np.full(30, 150)])
"""Five seconds: the person walks up, and stays."""


@dataclass(frozen=True)
class Ratio:
    what: str
    own: float
    other: float
    """Both in milliseconds."""
    most: float


def frames(site: Site, peer: Recipe) -> Iterator[Ratio]:
    """Whole visits, from the first frame to the last, with liveness. Every process counts."""
    rng = np.random.default_rng(0)
    for name, size in (("1080p", FULL_HD), ("640x480", WEBCAM)):
        for role, who in (("probe", "member"), ("stranger", "stranger")):
            own, others = [], []
            with site.camera(live=True) as camera:
                for trial in site.sample("muct", role, 16):
                    pictures = walking([Person.of(trial, "muct")], size, VISIT, rng)
                    visit = list(jpegs(through_h264(pictures)))
                    own.append(_spent(site, partial(camera.play, visit)) / len(visit))
                    camera.end()
                    others += [_spent_by(peer, frame) for frame in visit[::5]]
            what = f"A {name} frame with a {who}, and the peer's"
            yield Ratio(what, np.mean(own), np.mean(others), 1 / 5)


def liveness(site: Site) -> Iterator[Ratio]:
    photos = [trial.image.read_bytes() for trial in site.sample("muct", "probe", 400)]
    doors, spent = {live: site.door(live=live) for live in (True, False)}, {True: 0.0, False: 0.0}
    for start in range(0, len(photos), 20):
        for live, door in doors.items():
            some = photos[start : start + 20]
            spent[live] += _spent(site, lambda: [frame_name(door, photo) for photo in some])  # noqa: B023
    what = "/identify with liveness, and without"
    yield Ratio(what, spent[True] / len(photos), spent[False] / len(photos), 1.4)


def _spent_by(peer: Recipe, frame: bytes) -> float:
    with tempfile.NamedTemporaryFile(suffix=".jpg") as file:
        Path(file.name).write_bytes(frame)
        started = time.process_time()
        peer.embed(Path(file.name))
        return 1000 * (time.process_time() - started)


def _spent(site: Site, action: Callable[[], object]) -> float:
    """By the server and its workers."""
    processes = [site.server.process, *site.server.workers()]

    def total() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    before = total()
    action()
    return 1000 * (total() - before)
