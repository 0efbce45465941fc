"""What does the timing. Every time is in milliseconds."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import httpx

from mien_models.evaluation.protocol import Trial
from tests.support.server import Server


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


def latencies(server: Server, posts: Iterable[Post]) -> list[float]:
    """A quick refusal must not pass for speed, so nearly all have to succeed."""
    times, statuses = zip(*exchanges(server, posts), strict=True)
    if statuses.count(200) < 0.9 * len(statuses):
        raise RuntimeError(f"Too many requests were refused: {sorted(set(statuses))}.")
    return list(times)


class Peer:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def time(self, trial: Trial, upsample: int = 1) -> float:
        """Enrols or identifies, as the trial's role says."""
        order = json.dumps([str(trial.image), upsample, trial.role == "enrol"])
        print(order, file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise RuntimeError("The peer has stopped.")
        return float(answer)


@contextmanager
def running_peer(python: Path) -> Iterator[Peer]:
    """With one BLAS thread: idle ones would spin through Mien's turns."""
    command = [python, "-I", Path(__file__).with_name("peer.py")]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        yield Peer(process)
