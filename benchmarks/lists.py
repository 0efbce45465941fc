"""How quick the lists are with 100,000 subjects and a million arrivals.

    python -m benchmarks.lists [--database-url URL]

The subjects have no photos, and the arrivals are stays of eight hours, spread over 89 days and ten
doors. One stay in a hundred lacks its exit. One subject has a hundredth of the arrivals, and one
door has only the oldest. The database must be empty.
"""

import math
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

import click

from benchmarks.targets import Targets
from mien_service.domain.doors import DoorRecord
from mien_service.storage import collections, doors, subjects, tables
from mien_service.storage.database import Database
from mien_service.storage.schema import migrate
from mien_service.storage.tables.results import presence
from tests.support.api import ok
from tests.support.server import Server

PERIOD, STAY = timedelta(days=89), timedelta(hours=8)
GIVEN_NAMES = ["Émile", "Ольга", "Ada", "Søren", "Grace", "Nguyễn", "Alan", "Zoë"]
PAGE_SECONDS, FILE_SECONDS = 0.3, 5
"""The bounds for a page, and for work that reads every name or makes a day's file."""
DOORS = [f"Door {number}" for number in range(9)]
REPEATS = 5
MONTH = timedelta(days=30)


def _passages(
    chance: random.Random, ids: list[str], start: datetime
) -> Iterator[tuple[datetime, str, str]]:
    while True:
        subject_id = ids[0] if chance.random() < 0.01 else chance.choice(ids)
        entered = start + PERIOD * chance.random()
        yield entered, subject_id, "in"
        if chance.random() > 0.01 and entered + STAY < start + PERIOD:
            yield entered + STAY, subject_id, "out"


def fill(database: Database, people: int, arrivals: int) -> list[str]:
    """Returns the subjects' ids, the most frequent first."""
    chance, ids = random.Random(0), [tables.new_id() for _ in range(people)]
    start = tables.now() - PERIOD

    def subject(number: int) -> dict[str, object]:
        label = f"{chance.choice(GIVEN_NAMES)} {chance.randbytes(4).hex()}"
        return {"id": ids[number], "label": label, **subjects.name_columns(f"S{number}")}

    passages = sorted(islice(_passages(chance, ids, start), arrivals))

    def arrival(number: int) -> dict[str, object]:
        time, subject_id, direction = passages[number]
        return {
            "number": number,
            "id": tables.new_id(),
            "created_at": time,
            "subject_id": subject_id,
            "door": chance.choice(DOORS) if number else "Old door",
            "direction": direction,
            "key_id": "local",
        }

    for table, row, count in (
        (tables.subjects, subject, people),
        (tables.arrivals, arrival, arrivals),
    ):
        for first in range(0, count, 100_000):
            rows = [
                row(n) | {"collection": "default"}
                for n in range(first, min(first + 100_000, count))
            ]
            with database.write() as connection:
                if connection.dialect.name == "sqlite":
                    connection.exec_driver_sql("PRAGMA cache_size = -500000")
                collections.ensure(connection, "default")
                connection.execute(table.insert(), rows)
    last = {subject_id: number for number, (_, subject_id, _) in enumerate(passages)}
    inside = [{"subject_id": own, "number": n} for own, n in last.items() if passages[n][2] == "in"]
    with database.write() as connection:
        connection.execute(presence.insert(), inside)
        for name in [*DOORS, "Old door"]:
            doors.save(connection, DoorRecord(tables.new_id(), name, "default", start))
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("ANALYZE")  # As autovacuum would, within a minute.
    return ids


@click.command()
@click.option("--database-url", help="Default: SQLite in a temporary folder.")
@click.option("--subjects", "people", default=100_000)
@click.option("--arrivals", default=1_000_000)
def main(database_url: str | None, people: int, arrivals: int) -> None:
    with tempfile.TemporaryDirectory() as folder, Targets() as targets:
        server = Server(Path(folder), database_url=database_url)
        with closing(Database(server.database)) as database:
            migrate(database)
            frequent, usual, *_ = fill(database, people, arrivals)
        with server:
            api = server.api()

            def report(
                what: str, request: Callable[[], object], bound: float, repeats: int
            ) -> None:
                times, cpu = [], sum(server.process.cpu_times()[:2])
                for _ in range(repeats):
                    began = time.perf_counter()
                    request()
                    times.append(time.perf_counter() - began)
                cpu = (sum(server.process.cpu_times()[:2]) - cpu) / repeats
                median = statistics.median(times)
                click.echo(f"{what:42} {1000 * median:6.0f} ms, {1000 * cpu:6.0f} ms of Mien's CPU")
                targets.at_most(what, median, bound)

            def get(path: str, **query: str) -> object:
                return api.get(path, params=query).raise_for_status()

            def resident() -> float:
                return float(server.process.memory_info().rss / 2**20)

            day = (tables.now() - PERIOD / 2).date().isoformat()
            one_day = {"since": day, "until": day, "tz": "Europe/London"}
            month = one_day | {"until": (tables.now() - PERIOD / 2 + MONTH).date().isoformat()}
            before = resident()

            def roll_call() -> int:
                people, after = 0, ""
                while after is not None:
                    page = ok(api.get("/presence", params={"after": after}))
                    people, after = people + len(page["items"]), page["next"]
                return people

            report("The first search", partial(get, "/subjects", search="emile"), FILE_SECONDS, 1)
            click.echo(f"It added {resident() - before:.0f} MiB of memory.")
            latest = ok(api.get("/arrivals"))["latest"]
            pages = {
                "Subjects, with their total": partial(get, "/subjects"),
                "Subjects by name": partial(get, "/subjects", order="label"),
                "A search": partial(get, "/subjects", search="ольга 1f", order="label"),
                "Arrivals": partial(get, "/arrivals"),
                "Arrivals of a day": partial(get, "/arrivals", **one_day),
                "Arrivals of a person": partial(get, "/arrivals", subject_id=usual),
                "Arrivals of a person at a door": partial(
                    get, "/arrivals", subject_id=usual, door="Door 1"
                ),
                "Arrivals at a door long unused": partial(
                    get, "/arrivals", door="Old door", collection="default"
                ),
                "A poll with nothing new": partial(get, "/arrivals", newer_than=latest),
                "A poll with ten new arrivals": partial(
                    get, "/arrivals", newer_than=str(int(latest) - 10), collection="default"
                ),
                "Doors": partial(get, "/doors", collection="default"),
                "Attendance of a day": partial(get, "/attendance", **one_day),
                "Attendance of a month": partial(get, "/attendance", **month),
                "Attendance of a month, 1,000 rows": partial(
                    get, "/attendance", limit="1000", **month
                ),
                "A person's whole month": partial(get, "/attendance", subject_id=usual, **month),
                f"Presence, all {roll_call():,} people": roll_call,
                "Presence, 1,000 rows": partial(get, "/presence", collection="default"),
                "Attendance of all days": partial(get, "/attendance", collection="default"),
                "Attendance of a person": partial(get, "/attendance", subject_id=frequent),
            }
            for what, request in pages.items():
                report(what, request, PAGE_SECONDS, REPEATS)
            day_file = partial(get, "/attendance", format="csv", **one_day)
            report("A day's attendance as CSV", day_file, FILE_SECONDS, 1)
            month_file = partial(get, "/attendance", format="csv", **month)
            report("A month's attendance as CSV", month_file, math.inf, 1)
            report(
                "Erasing a subject", lambda: ok(api.delete(f"/subjects/{usual}")), FILE_SECONDS, 1
            )


if __name__ == "__main__":
    main()
