"""Who is let in, and who is not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

from benchmarks.visits import footage
from benchmarks.visits.footage import FULL_HD, USUAL_FACE, WEBCAM, Person, jpegs, walking
from benchmarks.visits.site import Site, burst_name, frame_name
from mien_models.arrays import Pixels
from mien_models.matching.decision import DEFAULT_MAX_FPIR
from tests.support.api import Api

WALK = np.geomspace(50, 200, 20)
"""The face's width in each frame, at 10 frames a second."""
STAY = np.concatenate([np.geomspace(50, 130, 30), 130 + 20 * np.sin(np.arange(70) / 8)])
LAX_FPIR = 0.1
"""A rate that a few dozen strangers can show to be broken."""


@dataclass(frozen=True)
class Count:
    what: str
    count: int
    of: int
    least: float = 0
    most: float = 1
    """The bounds on its share."""


def clips(site: Site) -> Iterator[Count]:
    """They are moving pictures, so they come to a door without the liveness check."""
    nuaa = [Person(run.subject, run.files, USUAL_FACE["nuaa"]) for run in site.live_runs]
    groups = {"nuaa": nuaa[:: site.every]} | {
        source: [Person.of(trial, source) for trial in site.sample(source, "probe", 180)]
        for source in ("muct", "lfw")
    }
    once = wrong = visits = 0
    for source, people in groups.items():
        rng, own = np.random.default_rng(0), 0
        with site.camera(live=False) as camera:
            for party in _parties(people):
                camera.play(jpegs(footage.through_h264(walking(party, FULL_HD, WALK, rng))))
                names, subjects = camera.end(), [person.subject for person in party]
                own += sum(names.count(subject) == 1 for subject in subjects)
                wrong += sum(name not in subjects for name in names)
        yield Count(f"Visits of {source} with exactly one arrival", own, len(people))
        once, visits = once + own, visits + len(people)
    yield Count("All visits with exactly one arrival", once, visits, least=0.97)
    yield Count("Arrivals under a wrong name", wrong, visits, most=0)


def replacements(site: Site) -> Iterator[Count]:
    """From one frame to the next, a stranger is where a member was, before the same wall."""
    members, strangers = (site.sample("muct", role, 100) for role in ("probe", "stranger"))
    inherited = 0
    with site.camera(live=False) as camera:
        for seed, pair in enumerate(zip(members, strangers, strict=True)):
            before, after = (
                list(jpegs(walking([Person.of(trial, "muct")], WEBCAM, [130] * 12, rng)))
                for trial, rng in zip(pair, _twins(seed), strict=True)
            )
            camera.play(before[:6])
            inherited += any(face["subject"] for faces in camera.play(after[6:]) for face in faces)
            camera.end()
    yield Count("Strangers who get the name of the one before", inherited, len(members), most=0)


def strangers(site: Site) -> Iterator[Count]:
    """With 100 frames a visit, and no liveness check to help."""
    people = [
        Person.of(trial, source)
        for source, count in (("lfw", 200), ("muct", 60))
        for trial in site.sample(source, "stranger", count)
    ]
    named, rng = dict.fromkeys((DEFAULT_MAX_FPIR, LAX_FPIR), 0), np.random.default_rng(0)
    with site.camera(live=False) as camera:
        for person in people:
            frames = list(jpegs(walking([person], WEBCAM, STAY, rng)))
            for max_fpir in named:
                site.allow(max_fpir)
                camera.play(frames)
                named[max_fpir] += bool(camera.end())
    site.allow(DEFAULT_MAX_FPIR)
    for rate, count in named.items():
        yield _at_the_rate("visits", rate, count, len(people))


def poor_light(site: Site) -> Iterator[Count]:
    """Badly blurred runs have no bound: most of them hold no frame that could be recognised."""
    door, runs = site.door(live=False), site.live_runs[:: min(site.every, 2)]
    for kind, degraded, most in (
        ("Dark", footage.darkened, 0.5),
        ("Blurred", partial(footage.blurred, lengths=(10, 30)), 0.5),
        ("Badly blurred", partial(footage.blurred, lengths=(20, 40)), np.inf),
    ):
        rng, singles, bursts = np.random.default_rng(0), [], []
        for run in runs:
            frames = list(jpegs(degraded(footage.read(file), rng) for file in run.files))
            singles += [
                frame_name(door, frame) != run.subject for frame in frames[:: min(site.every, 3)]
            ]
            bursts.append(burst_name(door, frames) != run.subject)
        yield Count(f"{kind} frames missed", sum(singles), len(singles))
        yield Count(f"{kind} bursts missed", sum(bursts), len(runs), most=most * np.mean(singles))


def dark_bursts(site: Site) -> Iterator[Count]:
    """Noise reduction must let in neither prints nor strangers."""
    rng = np.random.default_rng(0)

    def named(door: Api, pictures: Iterable[Pixels]) -> bool:
        return bool(burst_name(door, jpegs(footage.darkened(each, rng) for each in pictures)))

    door = site.door(live=True)
    for kind, runs, most in (("printed", site.printed_runs, 0), ("live", site.live_runs, 1)):
        some = runs[:: min(site.every, 3)]
        count = sum(named(door, map(footage.read, run.files)) for run in some)
        yield Count(f"Dark {kind} bursts that are named at a door", count, len(some), most=most)
    door, people = site.door(live=False), site.sample("lfw", "stranger", 200)
    site.allow(LAX_FPIR)
    visits = (walking([Person.of(trial, "lfw")], WEBCAM, [130] * 10, rng) for trial in people)
    yield _at_the_rate("dark bursts", LAX_FPIR, sum(named(door, v) for v in visits), len(people))
    site.allow(DEFAULT_MAX_FPIR)


def _at_the_rate(what: str, rate: float, count: int, of: int) -> Count:
    """The bound is the rate, and what chance adds to it in one sample of twenty."""
    most = rate + ndtri(0.95) * np.sqrt(rate / of)
    return Count(f"Strangers' {what} named at max_fpir {rate}", count, of, most=most)


def _parties(people: Sequence[Person]) -> Iterator[Sequence[Person]]:
    """Alone and in pairs by turns."""
    waiting = list(people)
    while waiting:
        yield [waiting.pop()]
        if waiting:
            first = waiting.pop()
            others = [person for person in waiting if person.subject != first.subject][:1]
            waiting = [person for person in waiting if person not in others]
            yield [first, *others]


def _twins(seed: int) -> list[np.random.Generator]:
    return [np.random.default_rng(seed) for _ in range(2)]
