"""End to end: JPEG frames on /watch, with a door's key that always challenges."""

from collections.abc import Iterable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.challenges.footage import Footage, Sitter
from benchmarks.challenges.tally import Tally
from benchmarks.targets import Targets, add_hybrid
from mien_models.arrays import Pixels
from mien_service.images import encode_jpeg
from tests.support.actors import Follower, replay
from tests.support.api import ok
from tests.support.drawn import SHEETS
from tests.support.server import Server
from tests.support.webcam import Webcam, visit


def measure(
    camera: Webcam,
    sitters: Iterable[Sitter],
    captures: Iterable[Footage],
    weights: Path | None,
    embedder: Path | None,
    targets: Targets,
) -> None:
    """Each is enrolled from one of the frames that it shows, so that a picture is recognised."""
    random, people, attacks = Random(0), Tally(), Tally()
    with TemporaryDirectory() as folder, Server(folder) as server:
        if weights:
            add_hybrid(server, weights, embedder)
        for sitter in sitters:
            views = sitter.views()
            if key := _door_for(server, views[0], random):
                seconds = visit(server, key, Follower(camera.person(*views), random))
                people.add(["Everybody", sitter.source], [seconds])
        for capture in captures:
            ahead = camera.at_rest(capture.frames)
            if not (ahead and (key := _door_for(server, ahead[0], random))):
                continue
            if capture.kind == "live":
                person = Follower(camera.filmed_person(capture.frames, capture.shut_eyes), random)
                people.add(["Everybody", "Filmed people"], [visit(server, key, person)])
                continue
            bent = Follower(camera.held_picture(ahead[0], SHEETS["bent"]), random)
            actor = replay(capture.frames, random) if capture.is_film else bent
            attacks.add([capture.description], [visit(server, key, actor)])
    people.show_people(targets, "Everybody")
    attacks.show_attacks(targets)


def _door_for(server: Server, member: Pixels, random: Random) -> str | None:
    """The key of a new collection's door, unless the photo is too poor to enrol."""
    collection = f"site-{random.getrandbits(64):x}"
    with server.api(collection) as admin:
        if not admin.enrol("Member", encode_jpeg(member, 95)).is_success:
            return None
        fields = {"name": "Door", "collection": collection, "challenge": "always"}
        return str(ok(admin.post("/keys", json=fields))["key"])
