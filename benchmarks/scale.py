"""Speed, memory and agreement with exhaustive search as a SQLite gallery grows.

    python -m benchmarks.scale DATA [--weights FOLDER] [--sizes 1000,100000,1000000]

MUCT's people are enrolled over HTTP. The rest are synthetic, with one template and no crop: random
mixtures with the mean and covariance of LFW's templates. They measure speed, not accuracy. Each
probe is timed once, after a restart, so its shortlist is not cached. A million subjects need
about 10 GB of disk, and as much memory again for this program's exhaustive search.
"""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import click
import numpy as np

from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.evaluation.served import read
from mien_models.face_model import FaceModel
from mien_service.cli.pictures import load_picture
from mien_service.storage import matrices, subjects, tables, templates, versions
from mien_service.storage.database import Database
from mien_service.storage.templates import Description
from tests.support.api import Api, ok
from tests.support.faces import photo, variant
from tests.support.server import Server

CHUNK = 10_000
PARENTS = 8


def protocol(data: Path, name: str, role: str) -> list[Trial]:
    return [one for one in read_protocol(data / "protocols" / f"{name}.csv") if one.role == role]


def hint(row: Trial) -> dict[str, float]:
    return dict(zip(("nose_x", "nose_y"), row.nose or (), strict=False))


def describe(model: FaceModel, row: Trial) -> bytes:
    return read(model, row, load_picture(row.image, model.needs_colour)).template


def synthetic(real: list[bytes]) -> Iterator[bytes]:
    chance = np.random.default_rng(0)
    samples = np.array([np.frombuffer(template, np.int8) for template in real], np.float32)
    mean = samples.mean(axis=0)
    samples = (samples - mean) / np.float32(np.sqrt(PARENTS))
    while True:
        signs = chance.choice(np.float32([-1, 1]), PARENTS)
        mixture = mean + signs @ samples[chance.integers(len(samples), size=PARENTS)]
        yield np.rint(mixture).clip(-127, 127).astype(np.int8).tobytes()


def fill(database: Database, version: str, model: FaceModel, made: list[bytes]) -> None:
    ids = [(tables.new_id(), tables.new_id()) for _ in made]
    people = [{"id": own, "collection": "default", **subjects.name_columns(own)} for own, _ in ids]
    photos = [{"id": face, "subject_id": own, "sha256": ""} for own, face in ids]
    outcomes = [
        (*pair, Description.of(template, model.matcher.key(template)))
        for pair, template in zip(ids, made, strict=True)
    ]
    with database.write() as connection:
        connection.exec_driver_sql("PRAGMA cache_size = -2000000")
        connection.execute(tables.subjects.insert(), people)
        connection.execute(tables.faces.insert(), photos)
        templates.add(connection, version, outcomes)


def exhaustive(model: FaceModel, real: dict, crowd: list[np.ndarray], probe: bytes) -> str | None:
    """The real subject who comes first on all cues, or None if a synthetic one does."""

    def evidence(people: np.ndarray) -> np.ndarray:
        return sum(model.matcher.evidence(probe, people).values())

    own = evidence(np.array(list(real.values())))
    beaten = any(evidence(chunk).max() > own.max() for chunk in crowd)
    return None if beaten else list(real)[own.argmax()]


def timed(request, *arguments, **fields) -> tuple[float, dict]:
    started = time.perf_counter()
    reply = request(*arguments, **fields)
    return 1000 * (time.perf_counter() - started), reply.json() if reply.content else {}


def first_answers(api: Api, rows: list[Trial]) -> tuple[float, list[dict | None]]:
    runs = [timed(api.identify, row.image.read_bytes(), **hint(row)) for row in rows]
    firsts = [next(iter(answer.get("matches", [])), None) for _, answer in runs]
    return statistics.median(ms for ms, _ in runs), firsts


def write_times(api: Api) -> str:
    enrolments = [timed(api.enrol, "Passer-by " + str(n), variant(photo(n), n)) for n in range(15)]
    erasures = [timed(api.delete, f"/subjects/{one['subject_id']}") for _, one in enrolments]
    enrol, erase = (statistics.median(ms for ms, _ in runs) for runs in (enrolments, erasures))
    return f"enrol {enrol:.1f} ms, erase {erase:.1f} ms"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--weights", type=click.Path(exists=True, resolve_path=True), help="For hybrid.")
@click.option("--sizes", default="1000,100000,1000000")
@click.option("--compare", default=100, help="Probes of each kind to search exhaustively.")
def main(data: Path, weights: str | None, sizes: str, compare: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, weights_dir=weights) as server,
        closing(Database(server.database)) as database,
    ):
        api, ids = server.api(), set()
        for row in protocol(data, "muct", "enrol"):
            reply = api.enrol(row.subject, row.image.read_bytes(), noses=[row.nose])
            ids |= {ok(reply)["subject_id"]} if reply.is_success else set()
        with database.read() as connection:
            version = versions.in_state(versions.every(connection), "active")
            model = FaceModel.from_arrays(matrices.load(connection, version))
            stored = templates.of_subjects(connection, version.name, ids)
        real = {own: model.matcher.subject(each).description for own, each in stored.items()}
        one_each = {row.subject: row for row in protocol(data, "lfw", "enrol")}.values()
        source = synthetic([made for row in one_each if (made := describe(model, row))])
        crowd: list[np.ndarray] = []
        for size in [len(ids), *map(int, sizes.split(","))]:
            server.stop()
            while (lacking := size - len(ids) - sum(map(len, crowd))) > 0:
                made = [next(source) for _ in range(min(CHUNK, lacking))]
                fill(database, version.name, model, made)
                crowd.append(np.array([model.matcher.subject([one]).description for one in made]))
            database.close()
            started = time.perf_counter()
            api = server.start().wait_until_ready().api()
            click.echo(
                f"{version.name}, {size:,} subjects: ready in {time.perf_counter() - started:.1f} s"
            )
            for name in ("muct", "muct-covered"):
                rows = protocol(data, name, "probe")
                median, firsts = first_answers(api, rows)
                found = [(row, first) for row, first in zip(rows, firsts, strict=True) if first]
                checked = found[:: max(1, len(found) // compare)]
                same = sum(
                    exhaustive(model, real, crowd, describe(model, row))
                    == (first["subject_id"] if first["subject_id"] in real else None)
                    for row, first in checked
                )
                click.echo(f"  {name}: {median:.1f} ms; as exhaustive for {same} of {len(checked)}")
            memory = sum(
                each.memory_full_info().pss for each in (server.process, *server.workers())
            )
            click.echo(f"  {write_times(api)}, {memory / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
