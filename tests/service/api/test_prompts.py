"""A challenge on /watch. The version is flexible, so prompts are its only liveness check."""

from random import Random

import pytest

from mien_models.versions.loading import load_shipped
from mien_service.images import encode_jpeg
from tests.support.actors import Follower, Repertoire
from tests.support.api import ok
from tests.support.drawn import with_open_mouth, with_shut_eyes
from tests.support.watching import watching
from tests.support.webcam import Webcam, in_view, visit

ADA, STRANGER = 0, 5


@pytest.fixture
def key(server, collection):
    admin = server.api(collection)
    ok(admin.enrol("Ada", encode_jpeg(in_view(ADA), 95)))
    return ok(admin.post("/keys", json={"name": "Lobby", "collection": collection}))["key"]


def ada_with_the_moves_of(person):
    """Somebody who cannot turn their head."""
    pixels = in_view(person)
    face = Webcam(load_shipped()).face(pixels)
    moves = {
        "open_mouth": [with_open_mouth(pixels, face, 0.3)],
        "close_eyes": [with_shut_eyes(pixels, face)],
    }
    return Follower(Repertoire([in_view(ADA)], moves), Random(0))


def test_following_the_prompts_opens_the_door(server, key):
    assert visit(server, key, ada_with_the_moves_of(ADA), seconds=30)


def test_nobody_can_make_the_moves_for_a_picture(server, key):
    assert visit(server, key, ada_with_the_moves_of(STRANGER)) is None


def test_only_a_client_that_shows_prompts_is_given_them(server, key):
    frames = [encode_jpeg(in_view(ADA), 90)] * 15
    with watching(server, key) as camera:
        (face,) = camera.play(frames)[-1]
        assert (face["state"], face["reason"], face["prompt"]) == ("unknown", "unchecked", None)
    with watching(server, key, prompts=True) as camera:
        (face,) = camera.play(frames)[-1]
        assert (face["state"], face["subject"]) == ("pending", None) and face["prompt"]
