"""What an encryption key costs: a start, /identify, and the conversion of a large gallery.

    python -m benchmarks.encryption [--weights FOLDER [--embedder FILE]] [--subjects 100000]

All but eight subjects are synthetic, with one template and no crop. A plain SQLite database and an
encrypted copy of it take turns to be timed. Each probe is a new photo.
"""

import os
import shutil
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import click

from benchmarks.scale import CHUNK, synthetic, timed
from benchmarks.targets import Targets, add_hybrid, embedder_option, weights_option
from mien_models.versions.loading import load_pipeline
from mien_service.storage import matrices, versions
from mien_service.storage.database import Database
from tests.support.api import ok
from tests.support.crowd import add_crowd
from tests.support.faces import photo, variant
from tests.support.pictures import orl, template
from tests.support.server import Server

STARTS = 3
PEOPLE, PROBES = 8, 200
TIMING_NOISE = 1.05


def fill(server: Server, subjects: int) -> None:
    with closing(Database(server.database)) as database:
        with database.read() as connection:
            version = versions.in_state(versions.every(connection), "active")
            model = load_pipeline(matrices.load(connection, version))
        real = [template(model, orl(person)) for person in range(24)]
        for count in range(0, subjects, CHUNK):
            made = synthetic(real, seed=count)[: subjects - count]
            add_crowd(database, version.name, model.matcher, made)


def start_times(server: Server) -> tuple[float, float]:
    """Seconds until it is ready, on the clock and of the processor."""
    began = time.perf_counter()
    with server:
        elapsed = time.perf_counter() - began
        return elapsed, sum(sum(one.cpu_times()[:2]) for one in (server.process, *server.workers()))


def identify_times(servers: list[Server]) -> list[float]:
    """Each server's median, in milliseconds."""
    with servers[0], servers[1]:
        apis = [server.api() for server in servers]
        probes = (variant(photo(number % PEOPLE), number) for number in range(PROBES))
        runs = [[timed(api.identify, probe)[0] for api in apis] for probe in probes]
    return [statistics.median(own) for own in zip(*runs, strict=True)]


@click.command(help=__doc__)
@weights_option
@embedder_option
@click.option("--subjects", default=100_000)
def main(weights: Path | None, embedder: Path | None, subjects: int) -> None:
    with tempfile.TemporaryDirectory() as name, Targets() as targets:
        folder = Path(name)
        (folder / "key").write_bytes(os.urandom(32))
        plain = Server(folder / "plain")
        encrypted = Server(folder / "encrypted", encryption_key_file=folder / "key")
        with plain:
            if weights:
                add_hybrid(plain, weights, embedder)
            for person in range(PEOPLE):
                ok(plain.api().enrol(f"Member {person}", photo(person, 1)))
        fill(plain, subjects)
        shutil.copytree(plain.data_dir, encrypted.data_dir)
        began = time.perf_counter()
        encrypted.run("encrypt")
        click.echo(f"`mien encrypt`, {subjects:,} subjects: {time.perf_counter() - began:.0f} s")

        runs = [(start_times(plain), start_times(encrypted)) for _ in range(STARTS)]
        (before, cpu_before), (after, cpu_after) = (min(own) for own in zip(*runs, strict=True))
        click.echo(f"Start: {before:.1f} s plain, {after:.1f} s encrypted")
        click.echo(f"  processor time: {cpu_before:.1f} s plain, {cpu_after:.1f} s encrypted")
        targets.at_most("start, encrypted over plain", after / before, 1.5)

        before, after = identify_times([plain, encrypted])
        click.echo(f"/identify: {before:.2f} ms plain, {after:.2f} ms encrypted")
        targets.at_most("/identify, encrypted over plain", after / before, TIMING_NOISE)


if __name__ == "__main__":
    main()
