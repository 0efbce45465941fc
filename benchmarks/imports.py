"""How long `mien enrol --sync` takes over a list that has not changed.

    python -m benchmarks.imports

Each figure is the whole command, against a real server on SQLite. The photos are random bytes
whose digests are written straight to the database, so the model could not enrol one: a run that
sent any would fail.
"""

import hashlib
import os
import random
import secrets
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path

import click

from benchmarks.targets import Targets
from mien_service.settings import Settings
from mien_service.storage import imports, tables
from mien_service.storage.database import Database
from tests.support.files import workbook
from tests.support.server import Server

UNCHANGED_SECONDS = 10
HEADINGS = ["Staff No", "Name", "Groups", "Consent note", "First day", "Last day"]


def staff(people: int) -> list[list[str]]:
    chance = random.Random(0)

    def day(first_year: int) -> str:
        parts = chance.randint(1, 28), chance.randint(1, 12), first_year + chance.randrange(20)
        return "{:02}/{:02}/{}".format(*parts)

    return [
        [f"{n:06}", f"Person {n}", f"staff; team {n % 40}", f"Form {n}", day(2000), day(2050)]
        for n in range(people)
    ]


def add_photos(database: Database, folder: Path, size: int) -> None:
    with database.write() as connection:
        rows = []
        for subject in imports.everybody(connection, "default"):
            (folder / f"{subject.subject}.jpg").write_bytes(data := secrets.token_bytes(size))
            digest = hashlib.sha256(data).hexdigest()
            rows.append({"id": tables.new_id(), "subject_id": subject.subject_id, "sha256": digest})
        connection.execute(tables.faces.insert(), rows)


def processor_seconds(server: Server) -> float:
    """Of the server, its workers and the commands that have ended."""
    running = [each.cpu_times() for each in (server.process, *server.workers())]
    ended = os.times()
    return float(
        sum(t.user + t.system for t in running) + ended.children_user + ended.children_system
    )


@click.command()
@click.option("--people", default=10_000, show_default=True)
@click.option("--photo-bytes", default=50_000, show_default=True)
@click.option("--encrypted", is_flag=True, help="With an encryption key.")
def main(people: int, photo_bytes: int, encrypted: bool) -> None:
    with tempfile.TemporaryDirectory() as name, Targets() as targets:
        top, rows = Path(name), [HEADINGS, *staff(people)]
        (folder := top / "staff").mkdir()
        for place in (top, folder):
            (place / "staff.csv").write_text("\n".join(map(",".join, rows)))
        (top / "staff.xlsx").write_bytes(workbook(staff=rows))
        (key := top / "key").write_bytes(secrets.token_bytes(32))
        key_file = key if encrypted else None

        with Server(top / "server", encryption_key_file=key_file) as server:

            def timed(what: str, source: Path, *options: str) -> tuple[float, str]:
                start, used = time.perf_counter(), processor_seconds(server)
                output = server.run("enrol", source, "--sync", *options).stdout
                seconds, used = time.perf_counter() - start, processor_seconds(server) - used
                click.echo(f"{what}: {seconds:.1f} s, with {used:.1f} s of processor time")
                return seconds, output

            timed("The first import, without photos", top / "staff.csv", "--allow", "no-photo")
            secret = Settings(encryption_key_file=key_file).encryption_key
            with closing(Database(server.database, secret)) as database:
                add_photos(database, folder, photo_bytes)
            with zipfile.ZipFile(top / "staff.zip", "w") as archive:
                for file in folder.iterdir():
                    archive.write(file, file.name)
            for what, source in {
                "An unchanged CSV file": "staff.csv",
                "An unchanged workbook": "staff.xlsx",
                "An unchanged folder, with a photo each": "staff",
                "An unchanged zip, with a photo each": "staff.zip",
            }.items():
                seconds, output = timed(what, top / source)
                assert f"0 new, 0 changed, {people:,} unchanged" in output, output
                targets.at_most(what, seconds, UNCHANGED_SECONDS)


if __name__ == "__main__":
    main()
