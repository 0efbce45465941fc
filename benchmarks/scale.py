"""Speed, memory and agreement with exhaustive search as a SQLite gallery grows.

    python -m benchmarks.scale DATA [--weights FOLDER] [--sizes 1000,100000,1000000]

MUCT's people are enrolled over HTTP, in two collections that take turns to be timed. One grows by
synthetic people, with one template and no crop: random mixtures with the mean and covariance of
LFW's templates. They measure speed, not accuracy. Each probe is timed once, after a restart, so its
shortlist is not cached. A million subjects need about 14 GB of disk, and 6 GB of memory for this
program's exhaustive search.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import click
import numpy as np
from scipy.sparse import csr_array

from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.evaluation.runner import read
from mien_models.matching.fusion import FusionMatcher
from mien_models.pipeline import Pipeline
from mien_models.versions.loading import load_pipeline
from mien_service.cli.pictures import PhotoFile
from mien_service.storage import matrices, templates, versions
from mien_service.storage.database import Database
from tests.support.api import Api
from tests.support.crowd import add_crowd
from tests.support.faces import photo, variant
from tests.support.server import Server

CHUNK = 10_000
PARENTS = 8


def protocol(data: Path, name: str, role: str) -> list[Trial]:
    return [one for one in read_protocol(data / "protocols" / f"{name}.csv") if one.role == role]


def hint(row: Trial) -> dict[str, float]:
    return dict(zip(("nose_x", "nose_y"), row.nose or (), strict=False))


def describe(model: Pipeline, row: Trial) -> bytes:
    return read(model, row, PhotoFile(row.image)).template


def synthetic(real: list[bytes]) -> Iterator[np.ndarray]:
    """(CHUNK, size) templates at a time."""
    chance = np.random.default_rng(0)
    samples = np.array([np.frombuffer(template, np.int8) for template in real], np.float32)
    mean = samples.mean(axis=0)
    samples = (samples - mean) / np.float32(np.sqrt(PARENTS))
    while True:
        signs = chance.choice(np.float32([-1, 1]), CHUNK * PARENTS)
        places = np.arange(CHUNK).repeat(PARENTS), chance.integers(len(samples), size=len(signs))
        mixtures = mean + csr_array((signs, places), (CHUNK, len(samples))) @ samples
        yield np.rint(mixtures).clip(-127, 127).astype(np.int8)


def exhaustive(matcher: FusionMatcher, people: Sequence[np.ndarray], probe: bytes) -> int:
    """The place of whoever comes first on all cues."""
    whole = np.frombuffer(probe, np.int8)
    weights = matcher.weights(whole)
    evidence = [sum(matcher.evidence(whole, chunk, weights).values()) for chunk in people]
    return int(np.concatenate(evidence).argmax())


def timed(request, *arguments, **fields) -> tuple[float, dict]:
    started = time.perf_counter()
    reply = request(*arguments, **fields)
    return 1000 * (time.perf_counter() - started), reply.json() if reply.content else {}


def first_answers(few: Api, many: Api, rows: list[Trial]) -> tuple[str, list[str | None]]:
    """The median times, and who comes first among the many."""
    runs = [
        [timed(api.identify, row.image.read_bytes(), **hint(row)) for api in (few, many)]
        for row in rows
    ]
    small, large = (statistics.median(ms for ms, _ in each) for each in zip(*runs, strict=True))
    rankings = [answer.get("matches") for _, (_, answer) in runs]
    firsts = [ranking[0]["subject_id"] if ranking else None for ranking in rankings]
    return f"{large:.1f} ms, {large - small:+.1f} beside the real people alone", firsts


def write_times(api: Api) -> str:
    enrolments = [timed(api.enrol, "Passer-by " + str(n), variant(photo(n), n)) for n in range(15)]
    erasures = [timed(api.delete, f"/subjects/{one['subject_id']}") for _, one in enrolments]
    enrol, erase = (statistics.median(ms for ms, _ in runs) for runs in (enrolments, erasures))
    return f"enrol {enrol:.1f} ms, erase {erase:.1f} ms"


def enrol_real(server: Server, rows: list[Trial]) -> set[str]:
    """Their ids in the collection that grows."""
    few, many, ids = server.api("few"), server.api(), set()
    for row in rows:
        for api in (few, many):
            reply = api.enrol(row.subject, row.image.read_bytes(), noses=[row.nose])
        ids |= {reply.json()["subject_id"]} if reply.is_success else set()
    return ids


def time_service(server: Server, data: Path, title: str) -> dict[str, list[str | None]]:
    """Starts the server. Returns the first answers for each protocol's probes."""
    started = time.perf_counter()
    server.start().wait_until_ready()
    click.echo(f"{title}: ready in {time.perf_counter() - started:.1f} s")
    few, many, answers = server.api("few"), server.api(), {}
    for name in ("muct", "muct-moved", "muct-covered"):
        times, answers[name] = first_answers(few, many, protocol(data, name, "probe"))
        click.echo(f"  {name}: {times}")
    times, _ = first_answers(few, many, protocol(data, "muct", "stranger"))
    click.echo(f"  strangers: {times}")
    memory = sum(each.memory_full_info().rss for each in (server.process, *server.workers()))
    click.echo(f"  {write_times(many)}, {memory / 1e6:.0f} MB resident")
    return answers


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--weights", type=click.Path(exists=True, resolve_path=True), help="For hybrid.")
@click.option("--sizes", default="1000,100000,1000000")
@click.option("--every", default=1, help="Search exhaustively for only one probe in so many.")
def main(data: Path, weights: str | None, sizes: str, every: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, weights_dir=weights) as server,
        closing(Database(server.database)) as database,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        real = enrol_real(server, protocol(data, "muct", "enrol"))
        with database.read() as connection:
            version = versions.in_state(versions.every(connection), "active")
            model = load_pipeline(matrices.load(connection, version))
            stored = {own: templates.of_subject(connection, version.name, own) for own in real}
        ids, people = list(stored), [np.array(list(map(model.matcher.subject, stored.values())))]
        one_each = {row.subject: row for row in protocol(data, "lfw", "enrol")}.values()
        source = synthetic([made for row in one_each if (made := describe(model, row))])
        for size in map(int, sizes.split(",")):
            server.stop()
            while len(ids) < size:
                made = next(source)[: size - len(ids)]
                people.append(np.array([model.matcher.subject([row.tobytes()]) for row in made]))
                ids += add_crowd(database, version.name, model.matcher, made)
            database.close()
            answers = time_service(server, data, f"{version.name}, {size:,} subjects")
            for name, firsts in answers.items():
                rows = protocol(data, name, "probe")
                found = [pair for pair in zip(rows, firsts, strict=True) if pair[1]][::every]
                probes = [describe(model, row) for row, _ in found]
                best = pool.map(partial(exhaustive, model.matcher, people), probes)
                same = sum(ids[i] == first for i, (_, first) in zip(best, found, strict=True))
                click.echo(f"  {name}: first as by exhaustive search for {same} of {len(found)}")


if __name__ == "__main__":
    main()
