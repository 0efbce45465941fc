"""Speed, memory and who is named as a SQLite gallery grows.

    python -m benchmarks.scale DATA [--weights FOLDER [--embedder FILE]] [--sizes 100000,1000000]

MUCT's people are enrolled over HTTP, in two collections that take turns to be timed. One grows by
synthetic people, with one template and no crop: random mixtures with the mean and covariance of
LFW's templates. They measure speed, not accuracy. Each probe is timed once, after a restart, so its
nearest subjects are not cached. A million subjects need about 11 GB of disk.
"""

import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import click
import numpy as np
import sqlalchemy as sa
from scipy.sparse import csr_array

from benchmarks.targets import add_hybrid, embedder_option, weights_option
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.evaluation.runner import read
from mien_models.pipeline import Pipeline
from mien_models.versions.loading import load_pipeline
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import PhotoFile
from mien_service.storage import matrices, tables, versions
from mien_service.storage.database import Database
from tests.support.api import Api
from tests.support.crowd import add_crowd
from tests.support.faces import photo, variant
from tests.support.server import Server

CHUNK = 10_000
PARENTS = 8
PROBES = {"muct": "probe", "muct-moved": "probe", "muct-covered": "probe", "strangers": "stranger"}


def protocol(data: Path, name: str, role: str) -> list[Trial]:
    return [one for one in read_protocol(data / "protocols" / f"{name}.csv") if one.role == role]


def probes(data: Path, name: str) -> list[Trial]:
    return protocol(data, "muct" if name == "strangers" else name, PROBES[name])


def hint(row: Trial) -> dict[str, float]:
    return dict(zip(("nose_x", "nose_y"), row.nose or (), strict=False))


def describe(model: Pipeline, row: Trial) -> bytes:
    return read(model, row, PhotoFile(row.image)).template


def synthetic(real: list[bytes], seed: int) -> np.ndarray:
    """(CHUNK, size) templates."""
    chance = np.random.default_rng(seed)
    samples = np.array([np.frombuffer(template, np.int8) for template in real], np.float32)
    flags = np.mean(samples == np.median(samples, axis=0), axis=0) > 0.5
    samples[:, flags] = np.median(samples[:, flags], axis=0)  # A mixture of flags is no flag.
    mean = samples.mean(axis=0)
    samples = (samples - mean) / np.float32(np.sqrt(PARENTS))
    signs = chance.choice(np.float32([-1, 1]), CHUNK * PARENTS)
    places = np.arange(CHUNK).repeat(PARENTS), chance.integers(len(samples), size=len(signs))
    mixtures = mean + csr_array((signs, places), (CHUNK, len(samples))) @ samples
    return np.rint(mixtures).clip(-127, 127).astype(np.int8)


def subject_ids(database: Database) -> list[str]:
    grown = sa.select(tables.subjects.c.id).where(tables.subjects.c.collection == "default")
    with database.read() as connection:
        return list(connection.scalars(grown))


def timed(request, *arguments, **fields) -> tuple[float, dict]:
    started = time.perf_counter()
    reply = request(*arguments, **fields)
    return 1000 * (time.perf_counter() - started), reply.json() if reply.content else {}


def answers_of(few: Api, many: Api, rows: list[Trial]) -> str:
    """The median times, and how many are named among the many."""
    runs = [
        [timed(api.identify, row.image.read_bytes(), **hint(row)) for api in (few, many)]
        for row in rows
    ]
    small, large = (statistics.median(ms for ms, _ in each) for each in zip(*runs, strict=True))
    answers = [answer for _, (_, answer) in runs]
    named = sum(answer.get("decision") == "match" for answer in answers)
    times = f"{large:.1f} ms, {large - small:+.1f} beside the real people alone"
    return f"{times}; {named} of {len(rows)} named"


def write_times(api: Api) -> str:
    enrolments = [timed(api.enrol, "Passer-by " + str(n), variant(photo(n), n)) for n in range(15)]
    erasures = [timed(api.delete, f"/subjects/{one['subject_id']}") for _, one in enrolments]
    enrol, erase = (statistics.median(ms for ms, _ in runs) for runs in (enrolments, erasures))
    return f"enrol {enrol:.1f} ms, erase {erase:.1f} ms"


def enrol_real(server: Server, rows: list[Trial]) -> None:
    for api in (server.api("few"), server.api()):
        for row in rows:
            api.enrol(row.subject, row.image.read_bytes(), noses=[row.nose])


def time_service(server: Server, data: Path, title: str) -> None:
    """Starts the server."""
    started = time.perf_counter()
    server.start().wait_until_ready()
    click.echo(f"{title}: ready in {time.perf_counter() - started:.1f} s")
    few, many = server.api("few"), server.api()
    for name in PROBES:
        click.echo(f"  {name}: {answers_of(few, many, probes(data, name))}")
    memory = sum(each.memory_full_info().rss for each in (server.process, *server.workers()))
    click.echo(f"  {write_times(many)}, {memory / 1e6:.0f} MB resident")
    server.stop()


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@weights_option
@embedder_option
@click.option("--sizes", default="100000,1000000")
@click.option("--keep", type=Path, help="Grow the gallery in this folder, for later runs too.")
def main(
    data: Path,
    weights: Path | None,
    embedder: Path | None,
    sizes: str,
    keep: Path | None,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(keep or folder)
        if not server.data_dir.exists():
            with server:
                if weights:
                    add_hybrid(server, weights, embedder)
                enrol_real(server, protocol(data, "muct", "enrol"))
        with closing(Database(server.database)) as database:
            with database.read() as connection:
                version = versions.in_state(versions.every(connection), "active")
                model = load_pipeline(matrices.load(connection, version))
            one_each = {row.subject: row for row in protocol(data, "lfw", "enrol")}.values()
            real = [made for row in one_each if (made := describe(model, row))]
            for size in map(int, sizes.split(",")):
                for count in range(len(subject_ids(database)), size, CHUNK):
                    made = synthetic(real, seed=count)[: size - count]
                    add_crowd(database, version.name, model.matcher, made)
                database.close()
                time_service(server, data, f"{version.name}, {size:,} subjects")


if __name__ == "__main__":
    main()
