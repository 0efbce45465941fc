"""Mien over HTTP, in turn with peers that read the same photos."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from statistics import mean, median

import numpy as np

from benchmarks.speed.clocks import Peer, Side, in_turn, latencies, post_of, timed
from benchmarks.speed.figures import Figure
from benchmarks.speed.photos import GROUP, Composer, write_roster
from mien_models.evaluation.protocol import Trial
from mien_service.client import Client
from tests.support.server import Server

FRAMES, FACELESS, GROUPS = 48, 18, 6
CLIENTS, ROUNDS = 4, 3


def posting(server: Server, path: str = "/identify", status: int = 200, **fields: object) -> Side:
    return lambda trials: latencies(server, [post_of(path, t, **fields) for t in trials], status)


@dataclass(frozen=True)
class Comparison:
    """Each ratio is to whichever peer was the fastest."""

    server: Server
    peers: Mapping[str, Peer]

    def enrolment(self, photos: Sequence[Trial], target: float | None) -> Iterator[Figure]:
        rates = {name: 1000 / mean(map(peer.time, photos)) for name, peer in self.peers.items()}
        roster = write_roster(self.server.folder / "roster.csv", photos)
        seconds = timed(lambda: self.server.run("enrol", roster, check=False)) / 1000
        with Client(self.server.url, self.server.key) as client:
            rate = sum(subject.photos for subject in client.subjects()) / seconds
        yield Figure("`mien enrol`, its start included, photos stored a second", rate)
        yield from (Figure(f"  {name}", each) for name, each in rates.items())
        yield Figure("  times as fast", rate / max(rates.values()), at_least=target)

    def one_face(
        self,
        what: str,
        probes: Sequence[Trial],
        targets: tuple[float | None, float],
        liveness: bool = False,
    ) -> Iterator[Figure]:
        """`targets` are the ratios without a hint and with one."""
        sides = {"plain": posting(self.server, hinted=False), "hinted": posting(self.server)}
        if liveness:
            sides["live"] = posting(self.server, hinted=False, require_live=True)
        times = in_turn(probes, 12, sides | self._peers())
        plain, hinted = median(times["plain"]), median(times["hinted"])
        yield from self._beside(f"/identify, {what}, ms", plain, times, targets[0])
        yield Figure("  99th percentile, ms", np.quantile(times["plain"], 0.99))
        yield Figure("  with a hint, ms", hinted)
        yield Figure("  with a hint, times as fast", self._bar(times) / hinted, targets[1])
        if liveness:
            yield Figure("  with liveness, ms", live := median(times["live"]))
            yield Figure("  with liveness, times as long", live / plain)

    def throughput(
        self, photos: Sequence[Trial], probes: Sequence[Trial], processes: Sequence[Peer]
    ) -> Iterator[Figure]:
        """Against one single-threaded peer on each core, which enrols the photos first."""
        for peer, photo in product(processes, photos):
            peer.time(photo)
        posts = [post_of("/identify", trial, hinted=False) for trial in probes]

        def ask(first: int) -> None:
            latencies(self.server, posts[first::CLIENTS])

        def read(first: int) -> list[float]:
            return list(map(processes[first].time, probes[first :: len(processes)]))

        own = theirs = 0.0
        with ThreadPoolExecutor(max(CLIENTS, len(processes))) as pool:
            for _ in range(ROUNDS):
                own += timed(lambda: list(pool.map(ask, range(CLIENTS))))
                theirs += mean(map(sum, pool.map(read, range(len(processes)))))
        photos = 1000 * ROUNDS * len(probes)
        yield Figure("/identify, four clients, photos a second", photos / own)
        yield Figure("  the recipe in one process a core", photos / theirs)
        yield Figure("  times as fast", theirs / own, at_least=2.5)

    def frames(
        self, composer: Composer, probes: Sequence[Trial], liveness: bool
    ) -> Iterator[Figure]:
        frames = list(map(composer.frame, probes[:FRAMES]))
        yield from self.one_face("1080p with a 120-pixel face", frames, (2, 2), liveness)

        faceless = [composer.faceless() for _ in range(FACELESS)]
        times = in_turn(faceless, 6, {"mien": posting(self.server, status=422)} | self._peers())
        yield from self._beside("/identify, 1080p with no face, ms", median(times["mien"]), times)

        groups = [composer.group(probes[first::GROUPS]) for first in range(GROUPS)]
        sides = {"mien": posting(self.server, all_faces=True)} | self._peers(all_faces=True)
        times = in_turn(groups, 3, sides)
        yield from self._beside("/identify, a group of 40, ms", median(times["mien"]), times)
        with Client(self.server.url, self.server.key) as client:
            found = mean(len(client.identify(each.image, all_faces=True).faces) for each in groups)
        yield Figure("  faces found", found, at_least=0.98 * np.prod(GROUP))

    def _peers(self, all_faces: bool = False) -> dict[str, Side]:
        return {
            name: lambda trials, peer=peer: [peer.time(trial, all_faces) for trial in trials]
            for name, peer in self.peers.items()
        }

    def _bar(self, times: Mapping[str, list[float]]) -> float:
        return min(median(times[name]) for name in self.peers)

    def _beside(
        self, what: str, own: float, times: Mapping[str, list[float]], target: float | None = 1
    ) -> Iterator[Figure]:
        yield Figure(what, own)
        yield from (Figure(f"  {name}, ms", median(times[name])) for name in self.peers)
        yield Figure("  times as fast", self._bar(times) / own, at_least=target)
