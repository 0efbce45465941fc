"""`kill -9` during enrolment: no acknowledged photo is lost, and no subject is half stored.

python -m benchmarks.crashes [--kills 50] [--postgres]
"""

import itertools
import random
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import click
import httpx
import sqlalchemy as sa

from mien_service.storage.database import Database
from mien_service.storage.tables import faces, subjects, templates
from tests.support.api import Api, ok
from tests.support.faces import photo, variant
from tests.support.postgres import new_database
from tests.support.server import Server, eventually

PHOTOS = 3
CLIENTS = 3


def keep_enrolling(server: Server, client: int, acknowledged: list, stop: threading.Event) -> None:
    for number in itertools.count():
        if stop.wait(0 if server.url else 0.05):
            return
        if not (url := server.url):
            continue
        images = [variant(photo(client), f"{number}-{index}") for index in range(PHOTOS)]
        with suppress(httpx.TransportError), Api(url, server.key, verify=False) as api:
            reply = api.enrol(f"{client}-{number}", *images)
            if reply.status_code != 503:
                acknowledged.extend(one["face_id"] for one in ok(reply)["accepted"])


def damage(server: Server, acknowledged: list[str]) -> dict[str, int]:
    whole = sa.select(*faces.c["id", "subject_id"]).join_from(faces, templates)
    whole = whole.where(faces.c.crop.is_not(None), templates.c.usable)
    with closing(Database(server.database)) as database, database.read() as connection:
        owners = dict(connection.execute(whole).all())
        everybody = connection.scalars(sa.select(subjects.c.id)).all()
    photos = list(owners.values())
    return {
        "lost photos": len(set(acknowledged) - set(owners)),
        "half-stored subjects": sum(photos.count(subject) != PHOTOS for subject in everybody),
    }


@click.command(help=__doc__)
@click.option("--kills", default=50)
@click.option("--postgres", is_flag=True, help="Run it under .ci/postgres.")
def main(kills: int, postgres: bool) -> None:
    chance, acknowledged, stop = random.Random(0), [], threading.Event()
    database = new_database() if postgres else None
    with tempfile.TemporaryDirectory() as folder, Server(folder, database_url=database) as server:
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [
                pool.submit(keep_enrolling, server, client, acknowledged, stop)
                for client in range(CLIENTS)
            ]
            try:
                for kill in range(kills):
                    eventually(lambda before=len(acknowledged): len(acknowledged) > before)  # noqa: B008
                    time.sleep(chance.uniform(0, 0.2))
                    if kill % 2:
                        server.workers()[0].kill()
                    else:
                        server.kill()
                        server.start()
                    server.wait_until_ready()
            finally:
                stop.set()
        for client in clients:
            client.result()
        found = damage(server, acknowledged)
    click.echo(f"{kills} kills, {len(acknowledged)} photos acknowledged: {found}")
    if any(found.values()):
        raise click.ClickException("Data was lost.")


if __name__ == "__main__":
    main()
