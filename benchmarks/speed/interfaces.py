"""The other routes and interfaces, a phone's photos, and a door while the server is busy."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle, islice, takewhile
from statistics import mean, median

import numpy as np
import simplejpeg

from benchmarks.speed.beside_peers import posting
from benchmarks.speed.clocks import Post, exchanges, in_turn, latencies, post_of, timed
from benchmarks.speed.figures import Figure
from benchmarks.speed.photos import Composer, write_roster
from mien_models.evaluation.protocol import Trial
from mien_service.client import Client
from tests.support.models import copy_of_active
from tests.support.server import Server

PHONE_PHOTOS, IMPORTED = 4, 100


def other_routes(server: Server, probes: Sequence[Trial]) -> Iterator[Figure]:
    def verifying(trials: Sequence[Trial]) -> list[float]:
        return latencies(server, [post_of("/verify", t, subject=t.subject) for t in trials])

    sides = {path: posting(server, path) for path in ("/identify", "/analyse", "/reconstruct")}
    times = in_turn(probes, 12, sides | {"/verify": verifying})
    identify = median(times.pop("/identify"))
    for path, each in times.items():
        yield Figure(f"{path}, ms", median(each))
        yield Figure("  times as long as /identify", median(each) / identify, at_most=3)


def client_and_command(server: Server, probes: Sequence[Trial]) -> Iterator[Figure]:
    files = [trial.image for trial in probes]
    with Client(server.url, server.key) as client:
        times = [timed(client.identify, file) for file in files]
    yield Figure("`Client.identify`, 480x640, ms", median(times))
    one = median(timed(partial(server.run, "identify", file, check=False)) for file in files[:3])
    yield Figure("`mien identify`, one photo, its start included, ms", one)
    many = timed(lambda: server.run("identify", *files, check=False))
    yield Figure("  each further photo, ms", (many - one) / (len(files) - 1))


def phone_photos(
    server: Server, composer: Composer, probes: Sequence[Trial], posts: list[Post]
) -> Iterator[Figure]:
    large = list(map(composer.phone_photo, probes[:PHONE_PHOTOS]))
    files = [trial.image.read_bytes() for trial in large]
    times = posting(server, hinted=False)(large * 3)
    yield Figure("/identify, a 12-megapixel JPEG, ms", median(times))
    yield Figure("  the file, MB", mean(map(len, files)) / 1e6)
    yield Figure("  its fastest scaled decode, ms", median(timed(_decode, f) for f in files * 3))

    crowd = [replace(t, subject=str(n)) for n, t in enumerate(islice(cycle(large), IMPORTED))]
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


def _decode(file: bytes) -> None:
    simplejpeg.decode_jpeg(file, "GRAY", fastdct=True, min_width=1, min_height=1)
