"""Many mixed requests of varied sizes, bad ones too: no 500, and memory flat after warm-up.

python -m benchmarks.soak [--requests 20000] [--postgres]
"""

import base64
import io
import os
import random
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import click
from PIL import Image

from tests.support.faces import blank, people, photo, saved, scene, variant
from tests.support.postgres import new_database
from tests.support.server import Server

ROUNDS = 40
WARM_UP = 10
"""Rounds, for caches and pools to fill."""
GROWTH = 0.05


def uploads(chance: random.Random) -> list[bytes]:
    good = []
    for person in range(len(people())):
        good.append(photo(person))
        width = chance.choice([300, 500, 640, 900, 1300]) + chance.randrange(90)
        placed = (photo(person, 1), width // 4, width // 8, width / 300)
        picture = Image.open(io.BytesIO(scene((width, width * 3 // 4), placed))).convert("RGB")
        good += [saved(picture, "JPEG"), saved(picture, chance.choice(["PNG", "WEBP", "BMP"]))]
    good.append(scene((4000, 3000), (photo(0), 1500, 900, 9), format="JPEG"))
    truncated = [data[: len(data) // 2] for data in chance.sample(good, 6)]
    return [*good, *truncated, b"", blank(), b"Just text", os.urandom(3_000_000)]


def one_request(api, files: list[bytes], seed: int) -> int:
    chance = random.Random(seed)
    image, name = chance.choice(files), f"Person {chance.randrange(40)}"

    def erase():
        found = api.get("/subjects", params={"subject": name})
        for subject in found.json().get("items", []):
            return api.delete(f"/subjects/{subject['subject_id']}")
        return found

    actions = {
        lambda: api.identify(image): 35,
        lambda: api.identify(image, nose_x=chance.uniform(-9, 300), nose_y=70): 10,
        lambda: api.identify(image, all_faces=True, top=chance.randrange(12)): 5,
        lambda: api.post("/identify", json={"image": base64.b64encode(image).decode()}): 5,
        lambda: api.verify(image, subject=name): 5,
        lambda: api.verify(image, other_image=chance.choice(files)): 3,
        lambda: api.upload("/analyse", image=image): 3,
        lambda: api.upload("/reconstruct", image=image): 3,
        lambda: api.enrol(name, image, variant(photo(int(name[7:]) % len(people())), seed)): 6,
        erase: 3,
        lambda: api.get("/identifications", params={"limit": 20}): 2,
        lambda: api.get(f"/subjects/{seed}"): 5,
        lambda: api.post("/enrol", content=chance.randbytes(chance.randrange(99_000))): 5,
        lambda: api.post("/identify", content=image, headers={"X-API-Key": str(seed)}): 5,
        lambda: api.get(f"/{seed}"): 5,
    }
    (action,) = chance.choices(list(actions), list(actions.values()))
    return action().status_code


def megabytes(server: Server) -> float:
    """Resident memory: the proportional figure would move with other programs' libraries."""
    time.sleep(2.2)  # A worker gives back its free memory every two seconds.
    return sum(each.memory_info().rss for each in (server.process, *server.workers())) / 1e6


@click.command(help=__doc__)
@click.option("--requests", default=20_000)
@click.option("--postgres", is_flag=True, help="Run it under .ci/postgres.")
def main(requests: int, postgres: bool) -> None:
    files, statuses, memory = uploads(random.Random(0)), Counter(), []
    database = new_database() if postgres else None
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, database_url=database) as server,
        ThreadPoolExecutor(4) as pool,
    ):
        api, (worker,) = server.api(), server.workers()
        for first in range(ROUNDS):
            seeds = range(first, requests, ROUNDS)
            statuses.update(pool.map(lambda seed: one_request(api, files, seed), seeds))
            memory.append(megabytes(server))
        faults = [line for line in server.log() if line["level"] == "error"]
        replaced = server.workers() != [worker]
    early, late = (statistics.median(part) for part in (memory[WARM_UP:][:5], memory[-5:]))
    click.echo(f"Statuses: {dict(sorted(statuses.items()))}")
    click.echo(f"Memory by round, MB: {' '.join(f'{size:.0f}' for size in memory)}")
    click.echo(f"After warm-up {early:.0f} MB, at the end {late:.0f} MB: {late / early - 1:+.1%}")
    if faults or replaced or max(statuses) >= 500 or late > early * (1 + GROWTH):
        raise click.ClickException(f"The soak failed. First errors: {faults[:3]}")


if __name__ == "__main__":
    main()
