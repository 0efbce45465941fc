"""What does the timing. Every time is in milliseconds."""

import json
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import httpx

from mien_models.evaluation.protocol import Trial
from tests.support.server import Server

Side = Callable[[Sequence[Trial]], list[float]]
"""It reads photos, and says how long each took."""


def timed(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - started)


@dataclass(frozen=True)
class Post:
    """A form, encoded beforehand: the clients share the cores with the service."""

    path: str
    content_type: str
    body: bytes


def post_of(path: str, trial: Trial, *, hinted: bool = True, **fields: object) -> Post:
    if hinted and trial.nose:
        fields |= {"nose_x": trial.nose[0], "nose_y": trial.nose[1]}
    form = httpx.Request("POST", path, data=fields, files={"image": trial.image.read_bytes()})
    return Post(path, form.headers["Content-Type"], form.read())


def exchanges(server: Server, posts: Iterable[Post]) -> Iterator[tuple[float, int]]:
    """The time and status of each, one after another on one connection."""
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.connect()
        for post in posts:
            headers = {"X-API-Key": server.key, "Content-Type": post.content_type}
            started = time.perf_counter()
            connection.request("POST", post.path, post.body, headers)
            (response := connection.getresponse()).read()
            yield 1000 * (time.perf_counter() - started), response.status


def latencies(server: Server, posts: Iterable[Post], status: int = 200) -> list[float]:
    """A quick refusal must not pass for speed, so nearly all must have this status."""
    times, statuses = zip(*exchanges(server, posts), strict=True)
    if statuses.count(status) < 0.9 * len(statuses):
        raise RuntimeError(f"Too many answers were not {status}: {sorted(set(statuses))}.")
    return list(times)


class Peer:
    """A process that times itself, with no HTTP to pay for: a line of JSON in, and a time out."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def time(self, trial: Trial, all_faces: bool = False) -> float:
        """Enrols or identifies, as the trial's role says."""
        order = {"file": str(trial.image), "enrol": trial.role == "enrol", "all_faces": all_faces}
        print(json.dumps(order), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise RuntimeError("The peer has stopped.")
        return float(answer)


@contextmanager
def running_peer(python: Path | str, script: str, *arguments: object) -> Iterator[Peer]:
    """With one BLAS thread: idle ones would spin through Mien's turns."""
    command = [python, "-I", Path(__file__).with_name(script), *map(str, arguments)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        yield Peer(process)


def in_turn(
    trials: Sequence[Trial], turn: int, sides: Mapping[str, Side]
) -> dict[str, list[float]]:
    """Each side reads `turn` trials before the next does, so that all meet the same machine.

    Each first reads one untimed, so that none pays for a change of size.
    """
    times = defaultdict(list)
    for first in range(0, len(trials), turn):
        for name, side in sides.items():
            times[name] += side([trials[first - 1], *trials[first : first + turn]])[1:]
    return times
