"""Each measurement of one running version. They come in the order in which they must be made."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import cycle, islice, takewhile
from statistics import mean, median

import numpy as np
import simplejpeg

from benchmarks.speed.clocks import Peer, Post, exchanges, latencies, post_of, timed
from benchmarks.speed.photos import phone_photo, write_roster
from mien_models.evaluation.protocol import Trial
from mien_service.client import Client
from tests.support.models import copy_of_active
from tests.support.server import Server

TURN = 25
"""Photos that one side reads before the other does, so that both meet the same machine."""
ROUNDS = 4
PHONE_PHOTOS = 10


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    at_least: float | None = None
    at_most: float | None = None


def start(server: Server) -> Iterator[Figure]:
    """Starts the server, with an empty data folder and no compiled kernels."""
    server.environment["NUMBA_CACHE_DIR"] = str(server.folder / "kernels")
    server.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has bytecode.
    first = timed(lambda: server.start().wait_until_ready())
    yield Figure("The very first start to ready, s", first / 1000, at_most=30)


def enrolment(server: Server, peer_times: list[float], photos: list[Trial]) -> Iterator[Figure]:
    roster = write_roster(server.folder / "roster.csv", photos)
    seconds = timed(lambda: server.run("enrol", roster, check=False)) / 1000
    with Client(server.url, server.key) as client:
        rate = sum(subject.photos for subject in client.subjects()) / seconds
    yield Figure("Peer enrolling, photos a second", 1000 / mean(peer_times))
    yield Figure("`mien enrol`, its start included, photos stored a second", rate)
    yield Figure("  times the peer's", rate * mean(peer_times) / 1000, at_least=8)


def restart(server: Server) -> Iterator[Figure]:
    server.stop()
    again = timed(lambda: server.start().wait_until_ready())
    yield Figure("A later start to ready, s", again / 1000, at_most=3)


def one_client(
    server: Server, peer: Peer, probes: list[Trial], is_hybrid: bool
) -> Iterator[Figure]:
    times = defaultdict(list)
    for first in range(0, len(probes), TURN):
        turn = probes[first : first + TURN]
        times["peer"] += [peer.time(trial) for trial in turn]
        times["fastest"] += [peer.time(trial, upsample=0) for trial in turn]
        for name, posts in {
            "hinted": [post_of("/identify", trial) for trial in turn],
            "unhinted": [post_of("/identify", trial, hinted=False) for trial in turn],
            "/verify": [post_of("/verify", trial, subject=trial.subject) for trial in turn],
            "/reconstruct": [post_of("/reconstruct", trial) for trial in turn],
            "/analyse": [post_of("/analyse", trial) for trial in turn],
        }.items():
            times[name] += latencies(server, posts)
    ms = {name: median(each) for name, each in times.items()}

    def tail(name: str) -> Figure:
        return Figure(
            "  99th percentile, medians", np.quantile(times[name], 0.99) / ms[name], at_most=3
        )

    yield Figure("Peer at its defaults, ms", ms["peer"])
    yield Figure("Peer with upsampling off, ms", ms["fastest"])
    yield Figure("/identify with a hint, ms", ms["hinted"])
    yield Figure("  times the peer's default", ms["peer"] / ms["hinted"], 10 if is_hybrid else 15)
    yield Figure(
        "  times the peer's fastest", ms["fastest"] / ms["hinted"], 3 if is_hybrid else None
    )
    yield tail("hinted")
    yield Figure("/identify without a hint, ms", ms["unhinted"])
    yield Figure("  times the peer's default", ms["peer"] / ms["unhinted"], at_least=7)
    yield tail("unhinted")
    for path in ("/verify", "/reconstruct", "/analyse"):
        yield Figure(f"{path}, ms", ms[path])
        yield Figure("  times /identify", ms[path] / ms["hinted"], at_most=3)


def eight_clients(server: Server, posts: list[Post]) -> Iterator[Figure]:
    one = eight = 0.0
    shares = [posts[client::8] for client in range(8)]
    with ThreadPoolExecutor(8) as pool:
        for _ in range(ROUNDS):
            one += timed(latencies, server, posts)
            eight += timed(lambda: list(pool.map(latencies, [server] * 8, shares)))
    yield Figure("Eight clients, requests a second", 1000 * ROUNDS * len(posts) / eight)
    yield Figure("  times one client's", one / eight, at_least=1.5)


def memory(server: Server) -> Iterator[Figure]:
    """A library that this program has loaded too still counts in full."""
    time.sleep(2)
    maps = defaultdict(list)
    for process in (server.process, *server.workers()):
        for region in process.memory_maps():
            maps[region.path].append(region)
    size = sum(max(sum(r.pss for r in same), *(r.rss for r in same)) for same in maps.values())
    yield Figure("Proportional memory at rest, all processes, MB", size / 1e6, at_most=350)


def large_photos(server: Server, probes: list[Trial], posts: list[Post]) -> Iterator[Figure]:
    sample = probes[:: max(1, len(probes) // PHONE_PHOTOS)][:PHONE_PHOTOS]
    with Client(server.url, server.key) as client:
        large = [phone_photo(client, t, server.folder / f"{n}.jpg") for n, t in enumerate(sample)]
    files = [trial.image.read_bytes() for trial in large]
    decoding = median(timed(_fastest_decode, file) for file in files * 3)
    yield Figure("A 12-megapixel JPEG, MB", mean(map(len, files)) / 1e6)
    yield Figure("  its fastest scaled decode, ms", decoding)
    for hinted in (True, False):
        small, big = (
            median(latencies(server, [post_of("/identify", t, hinted=hinted) for t in trials] * 3))
            for trials in (sample, large)
        )
        what = f"  /identify {'with' if hinted else 'without'} a hint, ms"
        yield Figure(what, big, at_most=1.5 * decoding + small)

    crowd = [replace(t, subject=str(n)) for n, t in enumerate(islice(cycle(large), len(probes)))]
    roster = write_roster(server.folder / "import.csv", crowd)

    def bulk_import() -> None:
        if server.run("enrol", roster, "--collection", "import", check=False).returncode > 1:
            raise RuntimeError("The import failed.")

    yield from _meanwhile(server, posts, "a bulk import of those", bulk_import)


def derivation(server: Server, posts: list[Post]) -> Iterator[Figure]:
    """The same model under another card, imported and made active."""
    file = copy_of_active(server)
    yield from _meanwhile(
        server, posts, "a derivation", lambda: server.run("models", "import", file, "--activate")
    )


def _meanwhile(
    server: Server, posts: list[Post], what: str, work: Callable[[], object]
) -> Iterator[Figure]:
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        door = takewhile(lambda _: not working.done(), cycle(posts))
        times, statuses = zip(*exchanges(server, door), strict=True)
        working.result()
    yield Figure(f"/identify during {what}, requests", len(times))
    yield Figure("  99th percentile, ms", np.quantile(times, 0.99), at_most=100)
    yield Figure("  503s and other failures", sum(status >= 500 for status in statuses), at_most=0)


def _fastest_decode(file: bytes) -> None:
    simplejpeg.decode_jpeg(file, "GRAY", fastdct=True, min_width=1, min_height=1)
