"""From a camera to a webhook, through mediamtx, `mien watch` and the service, with liveness on.

    python -m benchmarks.doors DATA --weights FOLDER [--embedder FILE]

The cameras send 1080p H.264 at 10 frames a second and about 5 Mbit/s. They show an empty room with
a sensor's noise until one of NUAA's people appears at one of them, for two seconds. The time runs
from when a camera sends the first frame with the face to when the webhook is called.
"""

import json
import math
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path

import click
import cv2
import numpy as np
import psutil
from skimage.data import coffee

from benchmarks.targets import Targets, embedder_option, weights_option
from mien_models.arrays import Pixels
from mien_models.tables import read_table
from mien_service.cli.folders import photos_in
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.client import Client
from mien_service.images import Photo
from tests.support.cameras import RATE, RtspCamera, RtspServer, Watcher
from tests.support.server import Server, eventually
from tests.support.videos import encoded

SIZE = 1920, 1080
CLIP_FRAMES = 2 * RATE
ENCODING = {"preset": "superfast", "tune": "zerolatency", "g": str(CLIP_FRAMES), "threads": "1"}
ENCODING |= {"crf": "18", "maxrate": "4M", "bufsize": "4M"}
NOISE = 3
MOST_SECONDS = {1: 0.5, 8: 1.0}
"""For the slowest arrival, by the number of cameras."""
PAUSE = 3.8
"""Seconds from one visit's start to asking for the next, which starts at a key frame."""


class Receiver(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Call)
        self.calls: list[tuple[float, dict]] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Call(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((time.monotonic(), event["data"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def filmed(pictures: Sequence[Pixels]) -> bytes:
    """Each fills the frame's height, and its edges are drawn out to the sides."""
    (width, height), grain = SIZE, np.empty((*SIZE[::-1], 3), np.int16)

    def frames() -> Iterator[Pixels]:
        for picture in islice(cycle(pictures), CLIP_FRAMES):
            tall = cv2.resize(picture, (height * picture.shape[1] // picture.shape[0], height))
            left = (width - tall.shape[1]) // 2
            right = width - tall.shape[1] - left
            wide = cv2.copyMakeBorder(tall, 0, 0, left, right, cv2.BORDER_REPLICATE)
            cv2.randn(grain, (0,) * 3, (NOISE,) * 3)
            yield cv2.add(wide, grain, dtype=cv2.CV_8U)

    return encoded(frames(), rate=RATE, **ENCODING)


def enrol(client: Client, data: Path) -> dict[str, bytes]:
    """Each person is enrolled from their first run. Returns a clip of their second."""
    runs = defaultdict(list)
    for run in read_table(data / "nuaa/runs.csv", ["kind", "subject", "folder"]):
        if run["kind"] == "live":
            runs[run["subject"]].append(photos_in(run.path("folder")))
    for name, (first, *_) in runs.items():
        client.enrol(name, first[::4])
    return {
        name: filmed([Photo(file.read_bytes()).decode() for file in own[1]])
        for name, own in runs.items()
    }


@dataclass(frozen=True)
class Site:
    """A service with its people, a door's key and a webhook, and the cameras' server."""

    server: Server
    key: str
    receiver: Receiver
    rtsp: RtspServer
    room: bytes
    visits: dict[str, bytes]


@dataclass(frozen=True)
class Measured:
    delays: list[float]
    """Seconds for each visit. Infinite unless it gave exactly its own arrival."""
    cores: list[float]
    """Of `mien watch`, the service, and the cameras with this process."""
    memory: int
    """Of `mien watch`."""


def measure(site: Site, count: int) -> Measured:
    doors = [f"door-{count}-{number}" for number in range(count)]
    with ExitStack() as running:
        cameras = {d: running.enter_context(RtspCamera(site.rtsp, d, site.room)) for d in doors}
        sources = (f"{door}={site.rtsp.url(door)}" for door in doors)
        watcher = running.enter_context(Watcher(site.server, site.key, *sources))
        eventually(lambda: watcher.said().count("Connected to the service") >= count)
        time.sleep(PAUSE)
        service = site.server.process, *site.server.workers()
        groups = [watcher.process], service, (site.rtsp.process, psutil.Process())
        before, delays = clocks(groups), []
        for (name, clip), door in zip(site.visits.items(), cycle(doors)):
            site.receiver.calls.clear()
            started = cameras[door].play(clip).result(60)
            time.sleep(PAUSE)
            calls = [
                (at - started, each["subject"], each["door"]) for at, each in site.receiver.calls
            ]
            is_right = [call[1:] for call in calls] == [(name, door)]
            delays.append(calls[0][0] if is_right else math.inf)
        wall, *spent = clocks(groups) - before
        return Measured(delays, [each / wall for each in spent], watcher.process.memory_info().rss)


def clocks(groups: Sequence[Sequence[psutil.Process]]) -> np.ndarray:
    """The time, and then each group's CPU time."""
    seconds = (sum(sum(each.cpu_times()[:2]) for each in group) for group in groups)
    return np.array([time.monotonic(), *seconds])


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@weights_option
@embedder_option
def main(data: Path, weights: Path, embedder: Path | None) -> None:
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        rtsp, server = running.enter_context(RtspServer(folder)), Server(folder)
        own_embedder = ["--embedder", embedder.resolve()] if embedder else []
        server.run(
            "models", "add", "hybrid", "--activate", "--weights", weights.resolve(), *own_embedder
        )
        running.enter_context(server)
        client, receiver = running.enter_context(Client(server.url, server.key)), Receiver()
        server.api().put("/collections/default", json={"cooldown_seconds": 0}).raise_for_status()
        client.admin.add_webhook(f"http://127.0.0.1:{receiver.server_port}/")
        key = client.admin.issue_key("Doors")
        assert key.require_live and not key.notice, key.notice
        site = Site(server, key.key, receiver, rtsp, filmed([coffee()]), enrol(client, data))
        measured = {count: measure(site, count) for count in MOST_SECONDS}

    cores = [f"Cores: {part}" for part in ("mien watch", "service", "cameras")]
    print_table(
        ["Cameras", "Visits", "Right", "Median ms", "Slowest ms", *cores, "MB: mien watch"],
        (
            [
                count,
                len(each.delays),
                sum(map(math.isfinite, each.delays)),
                *(f"{1000 * pick(each.delays):.0f}" for pick in (statistics.median, max)),
                *(f"{used:.2f}" for used in each.cores),
                each.memory // 10**6,
            ]
            for count, each in measured.items()
        ),
    )
    with Targets() as targets:
        for count, most in MOST_SECONDS.items():
            slowest = max(measured[count].delays)
            targets.at_most(f"{count} cameras: seconds to the slowest webhook", slowest, most)


if __name__ == "__main__":
    main()
