"""Damaged annotations, model files, weights and backups: a clear refusal, never a crash or hang.

python -m benchmarks.fuzz_files [--cases 300] [--weights FOLDER] [--only PARSER]
"""

import io
import multiprocessing
import random
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import click
import numpy as np

from mien_models.bundle.archive import SHIPPED, read_arrays, read_shipped, write_arrays
from mien_models.errors import DataError, ModelError
from mien_models.networks.dlib.five_points import FivePoints
from mien_models.networks.dlib.layers import read_detector, read_resnet
from mien_models.networks.weights import DETECTOR, PREDICTOR, RESNET
from mien_models.training.annotations import SCHEMES, SchemeFile, read_annotations
from mien_service.errors import MienError
from mien_service.operations import backup, keys, subjects
from mien_service.operations.call import Call
from mien_service.schemas.keys import NewKey
from mien_service.schemas.subjects import NewSubject
from mien_service.service import Service
from mien_service.settings import Settings
from mien_service.workers.subprocess_tasks import upgrade

Case = Callable[[random.Random], object]

SECONDS = 120
OUTCOMES = {0: "accepted", 3: "refused"}
TOKENS = (b"\0", b"\xff", b"-1", b"9" * 25, b"nan", b"null", b"[]", b'"', b",", b"\n", b"{")


def damaged(data: bytes, chance: random.Random) -> bytes:
    """Formats keep their structure near their ends, so most of the damage goes there."""
    result = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        reach = min(len(result), chance.choice([200, 2000, len(result)]))
        at = (
            chance.randint(0, reach)
            if chance.random() < 0.6
            else len(result) - chance.randint(0, reach)
        )
        patch = chance.choice([b"", chance.randbytes(1), chance.choice(TOKENS)])
        result[at : at + chance.choice([0, len(patch), len(patch), 8, len(result)])] = patch
    return bytes(result)


def damaged_member(data: bytes, chance: random.Random) -> bytes:
    """A zip whose own checksums are right."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(copy, "w") as target:
        victim = chance.choice(source.namelist())
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, damaged(content, chance) if name == victim else content)
    return copy.getvalue()


def annotations(folder: Path) -> Case:
    points = [f"{20 + n} {30 + n % 7}" for n in range(76)]
    columns = ",".join(f"x{n:02},y{n:02}" for n in range(76))
    files = {
        "a-1.tem": "\n".join(["76", *points, "0"]),
        "b-1.pts": "\n".join(["version: 1", "n_points: 76", "{", *points, "}"]),
        "muct.csv": f"name,tag,{columns}\nc-1,0,{' '.join(points).replace(' ', ',')}\n",
        "people.csv": "image,person\na-1.png,a\nb-1.png,b\nc-1.png,c\n",
        "scheme.toml": (SCHEMES / "muct.toml").read_text(),
    }

    def case(chance: random.Random) -> object:
        victim = chance.choice(list(files))
        for name, text in files.items():
            (folder / name).write_bytes(
                damaged(text.encode(), chance) if name == victim else text.encode()
            )
        photos = [folder / f"{name}-1.png" for name in "abc"]
        scheme = SchemeFile.read(str(folder / "scheme.toml"))
        return read_annotations(folder, photos, scheme, str(folder / "people.csv")), scheme.scheme

    return case


def model_files(folder: Path) -> Case:
    data, arrays = (SHIPPED / "flexible.npz").read_bytes(), read_shipped("flexible")
    upgrade(arrays, "flexible")  # It compiles, which is no hang.

    def misshapen(chance: random.Random) -> bytes:
        name = chance.choice(list(arrays))
        array, file = arrays[name], io.BytesIO()
        wrong = [
            array[:1],
            array[:0],
            array[..., :-1],
            array.T,
            array.ravel(),
            array * 0,
            ~array.astype(int),
        ]
        wrong += [array * np.nan, array.astype(np.float16), np.full_like(array, 127)]
        write_arrays(file, arrays | {name: chance.choice(wrong)})
        return file.getvalue()

    def case(chance: random.Random) -> object:
        ways = [
            lambda: damaged(data, chance),
            lambda: damaged_member(data, chance),
            lambda: misshapen(chance),
        ]
        (folder / "model.npz").write_bytes(chance.choice(ways)())
        return upgrade(read_arrays(folder / "model.npz"), "model.npz")

    return case


def weights(folder: Path) -> Case:
    """The readers themselves. In use, a wrong hash stops a damaged file before them."""
    readers = {RESNET: read_resnet, DETECTOR: read_detector, PREDICTOR: FivePoints.read}
    files = [(read, file.read(folder)) for file, read in readers.items()]

    def case(chance: random.Random) -> object:
        read, data = chance.choice(files)
        return read(damaged(data, chance))

    return case


def backups(folder: Path) -> Case:
    file, settings = folder / "backup.zip", Settings(data_dir=folder, database_url=None)
    with Service(settings) as service:
        call = Call.local(service)
        keys.revoke_key(call, keys.issue_key(call, NewKey(name="Door")).id)
        subjects.create_subject(call, NewSubject(subject="Ada", expires_at="2999-01-01"))
        backup.back_up(call, file)
    data = file.read_bytes()

    def case(chance: random.Random) -> object:
        file.write_bytes(chance.choice([damaged, damaged_member])(data, chance))
        with Service(settings) as service:
            return backup.restore(Call.local(service), file, replace=True)

    return case


def attempt(case: Case, seed: int) -> None:
    warnings.simplefilter("ignore", RuntimeWarning)
    try:
        case(random.Random(seed))
    except (DataError, ModelError, MienError):
        sys.exit(3)


def outcomes(case: Case, count: int) -> Iterator[str]:
    """Each case has a process of its own, so that a crash or a hang is counted too."""
    for seed in range(count):
        process = multiprocessing.get_context("fork").Process(target=attempt, args=(case, seed))
        process.start()
        process.join(SECONDS)
        ending = process.exitcode
        process.kill()
        yield OUTCOMES.get(
            ending, f"seed {seed} ended with {'a hang' if ending is None else ending}"
        )


@click.command(help=__doc__)
@click.option("--cases", default=300, help="For each parser.")
@click.option("--weights", "dlib", type=click.Path(exists=True, path_type=Path))
@click.option("--only", type=click.Choice(["annotations", "models", "weights", "backups"]))
def main(cases: int, dlib: Path | None, only: str | None) -> None:
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        parsers = {
            "annotations": lambda: annotations(Path(scratch)),
            "models": lambda: model_files(Path(scratch)),
            "backups": lambda: backups(Path(scratch)),
            **({"weights": lambda: weights(dlib)} if dlib else {}),
        }
        for name in [only] if only else parsers:
            tally = Counter(outcomes(parsers[name](), cases))
            click.echo(f"{name}: {dict(tally)}")
            failed |= bool(set(tally) - set(OUTCOMES.values()))
    if failed:
        raise click.ClickException("A parser crashed or hung.")


if __name__ == "__main__":
    main()
