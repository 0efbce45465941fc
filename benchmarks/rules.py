"""What admission adds to a match, among 100,000 subjects.

python -m benchmarks.rules
"""

import random
import statistics
import tempfile
import time
import tracemalloc
from pathlib import Path

import click

from benchmarks.targets import Targets
from mien_models.matching.search import RankedSubject
from mien_service.inference.results import Outcome
from mien_service.operations import doors, keys
from mien_service.operations.admission import admit
from mien_service.operations.call import Call
from mien_service.operations.own_doors import door_of_key
from mien_service.schemas.doors import MAX_RULES, DoorRule, NewDoor
from mien_service.schemas.keys import NewKey
from mien_service.service import Service
from mien_service.settings import Settings
from mien_service.storage import changes, collections, subjects, tables
from mien_service.storage.standings import Standings

BOUND_MICROSECONDS = 200
GROUPS = [f"Group {number}" for number in range(20)]


def fill(service: Service, people: int) -> list[str]:
    """Everybody is in `staff` and two other groups."""
    chance = random.Random(0)
    ids = [tables.new_id() for _ in range(people)]
    rows = [
        {"id": own, "collection": "default", "groups": ["staff", *chance.sample(GROUPS, 2)]}
        | subjects.name_columns(f"S{number}")
        for number, own in enumerate(ids)
    ]
    with service.write() as connection:
        collections.change(connection, "default", time_zone="Europe/London")
        connection.execute(tables.subjects.insert(), rows)
        changes.note_everything(connection)
    return ids


def microseconds(service: Service, rules: int, ids: list[str]) -> float:
    """The median for a match that no rule admits, though each is for one of their groups."""
    later = f"{(tables.now().hour + 12) % 24:02}"
    rule = DoorRule.model_validate(
        {"group": "staff", "from": f"{later}:00", "until": f"{later}:30"}
    )
    admin = Call.local(service)
    door = doors.create_door(admin, NewDoor(name=f"{rules} rules", allow=[rule] * rules))
    made = keys.issue_key(admin, NewKey(name=door.name, door_id=door.id))
    (key,) = (each for each in service.cache.current().keys.values() if each.id == made.id)
    call, times = Call(service, key), []
    for subject_id in random.Random(1).choices(ids, k=5000):
        match = Outcome("match", RankedSubject(subject_id, "", None, 9, {}))
        start = time.perf_counter()
        outcome = admit(call, door_of_key(call, "default"), match)
        times.append(time.perf_counter() - start)
        assert outcome.reason == "not_allowed"
    return 1e6 * statistics.median(times)


@click.command(help=__doc__)
@click.option("--people", default=100_000)
def main(people: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(Settings(data_dir=Path(folder))) as service,
        Targets() as targets,
    ):
        ids = fill(service, people)
        start = time.perf_counter()
        service.cache.standings.follow()
        click.echo(f"Reading {people:,} subjects: {time.perf_counter() - start:.2f} s")
        for rules in (5, MAX_RULES):
            cost = microseconds(service, rules, ids)
            click.echo(f"{rules} rules: {cost:.0f} microseconds")
            targets.at_most(f"Microseconds with {rules} rules", cost, BOUND_MICROSECONDS)
        tracemalloc.start()
        standings = Standings(service.database)
        standings.follow()
        click.echo(f"Memory: {tracemalloc.get_traced_memory()[0] / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
