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
from benchmarks.visits.site import Site
from tests.support.api import ok

VISIT = np.concatenate([np.geomspace(90, 150, 20), np.full(30, 150)])
"""Five seconds: the person walks up, and stays."""
BUDGET = 2 * 1000 / (8 * 10)
"""The milliseconds that two cores have for a frame, with eight cameras at 10 frames a second."""


@dataclass(frozen=True)
class Work:
    what: str
    own: float
    peer: float
    """Both in milliseconds."""


def frames(site: Site, peer: Recipe) -> Iterator[Work]:
    """Whole visits, from the first frame to the last, with liveness. Every process counts."""
    rng = np.random.default_rng(0)
    for name, size in (("1080p", FULL_HD), ("640x480", WEBCAM)):
        for role, who in (("probe", "member"), ("stranger", "stranger")):
            own, others = [], []
            with site.camera(live=True) as camera:
                for trial in site.sample("muct", role, 16):
                    pictures = walking(
                        [Person.of(trial, "muct")], size, VISIT, rng, fixed_wall=True
                    )
                    visit = list(jpegs(through_h264(pictures)))
                    own.append(_spent(site, partial(camera.play, visit)) / len(visit))
                    camera.end()
                    others += [_spent_by(peer, frame) for frame in visit[::5]]
            yield Work(f"A {name} frame with a {who}", np.mean(own), np.mean(others))


def liveness(site: Site) -> tuple[float, float]:
    """With it and without. The key is an administrator's, so there are no arrivals."""
    photos = [trial.image.read_bytes() for trial in site.sample("muct", "probe", 450)]
    api, spent = site.server.api(), {True: 0.0, False: 0.0}

    def identify(some: list[bytes], live: bool) -> None:
        for photo in some:
            ok(api.identify(photo, require_live=live))

    identify(photos, True)  # What is computed once for each subject must fall to neither.
    for start in range(0, len(photos), 14):
        for live in spent:
            spent[live] += _spent(site, partial(identify, photos[start : start + 14], live))
    return spent[True] / len(photos), spent[False] / len(photos)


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
