"""Time Mien and a peer in turn, against the targets. Run it on a machine that does nothing else.

Mien is timed by a client over HTTP, at default settings. Times are medians unless they say
otherwise. The seed chooses the probes and places their faces in the frames.
"""

import os
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click
import cv2

from benchmarks.speed import interfaces, processes
from benchmarks.speed.beside_peers import Comparison
from benchmarks.speed.clocks import Peer, post_of, running_peer
from benchmarks.speed.figures import Figure, report
from benchmarks.speed.photos import Composer
from benchmarks.targets import Targets, embedder_option
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.networks.weights import SFACE, YUNET
from mien_service.cli.paths import FILE, FOLDER
from tests.support.api import ok
from tests.support.server import Server

PROBES = 144
_VNNI = 23, 28
"""OpenCV's numbers for its AVX-512 and AVX forms."""

seed_option = click.option("--seed", default=0)
weights_option = click.option("--weights", type=FOLDER, required=True, help="Hybrid's networks.")


@click.group(help=__doc__)
def main() -> None:
    has_vnni = any(map(cv2.checkHardwareSupport, _VNNI))
    click.echo(f"{os.cpu_count()} cores, {'with' if has_vnni else 'without'} VNNI")


@main.command()
@click.argument("data", type=FOLDER)
@weights_option
@embedder_option
@seed_option
def opencv(data: Path, weights: Path, embedder: Path | None, seed: int) -> None:
    """Hybrid beside OpenCV's recipe on the same networks, and then every other interface."""
    photos, probes = _muct(data, seed)
    files = weights / YUNET.name, embedder or weights / SFACE.name
    adding = ["hybrid", "--embedder", embedder.resolve()] if embedder else []
    threads = {"the recipe on one thread": 1, "the recipe on every core": os.cpu_count()}

    def recipe(threads: int | None) -> Peer:
        return stack.enter_context(running_peer(sys.executable, "opencv_peer.py", *files, threads))

    def measure(comparison: Comparison) -> Iterator[Figure]:
        server = comparison.server
        composer = Composer(server.temp_dir, seed)
        yield from processes.first_start(server, adding)
        yield from comparison.enrolment(photos, 1.5)
        yield from processes.restart(server)
        liveness = _describe(server)["liveness"]
        yield from comparison.one_face("480x640", probes, (2, 2), liveness)
        processes_of_recipe = [recipe(1) for _ in range(os.cpu_count() or 1)]
        yield from comparison.throughput(photos[::5], probes, processes_of_recipe)
        yield from comparison.frames(composer, probes, liveness)
        yield from interfaces.other_routes(server, probes[::3])
        yield from interfaces.client_and_command(server, probes)
        posts = [post_of("/identify", trial) for trial in probes]
        yield from interfaces.phone_photos(server, composer, probes, posts)
        yield from processes.memory(server)
        yield from interfaces.derivation(server, posts)

    with Targets() as targets, _server(weights) as server, ExitStack() as stack:
        peers = {name: recipe(count) for name, count in threads.items()}
        report(targets, "hybrid", measure(Comparison(server, peers)))


@main.command()
@click.argument("data", type=FOLDER)
@weights_option
@click.option("--peer", "python", type=FILE, required=True, help="A Python made from peer.yml.")
@seed_option
def dlib(data: Path, weights: Path, python: Path, seed: int) -> None:
    """Flexible, and hybrid on dlib's networks, beside face_recognition."""
    photos, probes = _muct(data, seed)

    def measure(comparison: Comparison, target: float) -> Iterator[Figure]:
        _describe(comparison.server.start().wait_until_ready())
        yield from comparison.enrolment(photos[::5], None)
        yield from comparison.one_face("480x640", probes, (None, target))
        yield from processes.memory(comparison.server)

    with Targets() as targets:
        for title, folder, target in (("flexible", None, 15), ("hybrid on dlib", weights, 10)):
            with _server(folder) as server, running_peer(python, "dlib_peer.py") as peer:
                comparison = Comparison(server, {"face_recognition": peer})
                report(targets, title, measure(comparison, target))


def _muct(data: Path, seed: int) -> tuple[list[Trial], list[Trial]]:
    trials = read_protocol(data / "protocols" / "muct.csv")
    photos, probes = ([t for t in trials if t.role == role] for role in ("enrol", "probe"))
    return photos, random.Random(seed).sample(probes, PROBES)


@contextmanager
def _server(weights: Path | None) -> Iterator[Server]:
    """It is not started yet."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder, weights_dir=weights and weights.resolve())
        try:
            yield server
        finally:
            if server.process:
                server.stop()


def _describe(server: Server) -> dict:
    version = ok(server.api().get("/models/active"))
    for network in version["networks"]:
        click.echo("  The {name} runs its {graph} graph on {provider}.".format(**network))
    return version


if __name__ == "__main__":
    main()
