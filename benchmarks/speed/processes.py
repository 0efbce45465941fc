"""What a server costs before it is asked anything: its starts and its memory."""

import time
from collections import defaultdict
from collections.abc import Iterator

from benchmarks.speed.clocks import timed
from benchmarks.speed.figures import Figure
from tests.support.server import Server


def first_start(server: Server, adding: list[object]) -> Iterator[Figure]:
    """With an empty data folder and no compiled kernels. `adding` makes the version, if given."""

    def start() -> None:
        if adding:
            server.run("models", "add", *adding, "--activate")
        server.start().wait_until_ready()

    server.environment["NUMBA_CACHE_DIR"] = str(server.folder / "kernels")
    server.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has bytecode.
    yield Figure("The very first start to ready, s", timed(start) / 1000, at_most=45)


def restart(server: Server) -> Iterator[Figure]:
    server.stop()
    again = timed(lambda: server.start().wait_until_ready())
    yield Figure("A later start to ready, s", again / 1000, at_most=3)


def memory(server: Server) -> Iterator[Figure]:
    """Every resident page of every process. A library that several have loaded counts once."""
    time.sleep(3)
    maps = defaultdict(list)
    for process in (server.process, *server.process.children(recursive=True)):
        for region in process.memory_maps():
            maps[region.path].append(region)
    size = sum(max(sum(r.pss for r in same), *(r.rss for r in same)) for same in maps.values())
    yield Figure("Memory at rest, all processes, MB", size / 1e6, at_most=450)
    each = sum(region.rss for same in maps.values() for region in same)
    yield Figure("  with shared libraries counted in each", each / 1e6)
