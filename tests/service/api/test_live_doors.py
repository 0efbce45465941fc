"""What the liveness check means for a decision, on a hybrid version."""

import numpy as np
import pytest

from mien_models.bundle.archive import write_arrays
from mien_models.bundle.components import pack
from mien_service.images import encode_jpeg
from tests.support.api import ok
from tests.support.faces import photo
from tests.support.hybrids import built
from tests.support.presentations import held_up, in_a_room
from tests.support.server import Server
from tests.support.watching import watching

LIVE = encode_jpeg(in_a_room())
PRINT = encode_jpeg(held_up())
GREY = encode_jpeg(np.dstack([in_a_room()[..., 1]] * 3))


@pytest.fixture(scope="module")
def hybrid(tmp_path_factory):
    server = Server(folder := tmp_path_factory.mktemp("hybrid"))
    write_arrays(folder / "hybrid.npz", pack(built("onnx")))
    server.run("models", "import", folder / "hybrid.npz", "--activate")
    with server:
        yield server


@pytest.fixture
def admin(hybrid, collection):
    """Enrolment does not check liveness, so the print will do."""
    ok((api := hybrid.api(collection)).enrol("Eileen", PRINT))
    return api


def key_of(admin, **fields):
    return ok(admin.post("/keys", json={"name": "Door", "collection": admin.collection, **fields}))


def gist(response):
    answer = ok(response)
    return answer["decision"], answer["subject"], answer["face"]["liveness"], answer["reason"]


def test_only_a_live_face_is_a_match_at_a_door(hybrid, admin):
    door = hybrid.api(key=key_of(admin)["key"])
    for ask in (door.identify, lambda image, **more: door.verify(image, subject="Eileen", **more)):
        assert gist(ask(PRINT, require_live=False)) == ("unknown", None, "spoof", "spoof")
        assert gist(ask(GREY)) == ("unknown", None, "unsure", "unsure")
        assert "colour" in ok(ask(GREY))["advice"]
        assert gist(ask(photo(0))) == ("unknown", None, None, "no_one_close")
    assert ok(admin.get("/arrivals"))["items"] == []
    other_door = hybrid.api(key=key_of(admin, name="Other")["key"])
    assert gist(other_door.identify(LIVE)) == ("match", "Eileen", "live", None)


@pytest.mark.parametrize("claim", [{}, {"subject": "Eileen"}])
def test_a_door_remembers_a_spoof(hybrid, admin, claim):
    door, route = hybrid.api(key=key_of(admin)["key"]), "/verify" if claim else "/identify"
    reasons = [gist(door.upload(route, image=image, **claim))[3] for image in (LIVE, PRINT, LIVE)]
    assert reasons == [None, "spoof", "unsure"]


def test_a_version_without_the_check_fails_closed(any_server, api):
    ok(api.enrol("Ada", photo(2)))
    key = key_of(api)
    door = any_server.api(key=key["key"])
    burst = door.post("/identify", files=[("images", photo(2))] * 2)
    for answer in (door.identify(photo(2)), door.verify(photo(2), subject="Ada"), burst):
        assert gist(answer) == ("unknown", None, None, "unchecked")
    with watching(any_server, key["key"]) as camera:
        assert camera.play([photo(2)] * 4)[-1][0]["reason"] == "unchecked"
        assert camera.end() == []
    ok(api.patch(f"/keys/{key['id']}", json={"require_live": False}))
    assert gist(door.identify(photo(2))) == ("match", "Ada", None, None)


def test_other_keys_are_checked_only_if_they_ask(admin):
    assert gist(admin.identify(PRINT)) == ("match", "Eileen", None, None)
    assert gist(admin.identify(PRINT, require_live=True))[3] == "spoof"
    for image, liveness in ((LIVE, "live"), (PRINT, "spoof"), (GREY, "unsure")):
        assert ok(admin.upload("/analyse", image=image))["faces"][0]["liveness"] == liveness


def test_allowing_unsure_faces_allows_no_spoof(hybrid, admin):
    door = hybrid.api(key=key_of(admin, allow_unsure=True)["key"])
    assert gist(door.identify(GREY)) == ("match", "Eileen", "unsure", None)
    assert gist(door.identify(PRINT))[:2] == ("unknown", None)
    both = door.post("/identify", files=[("images", image) for image in (PRINT, GREY, GREY)])
    assert gist(both)[3] == "spoof"


def test_watch_checks_any_key_and_reports_a_spoof_once(hybrid, admin, collection):
    with watching(hybrid, collection=collection) as camera:
        (face,) = camera.play([PRINT] * 15)[-1]
        assert (face["state"], face["subject"], face["reason"]) == ("unknown", None, "spoof")
        assert camera.end() == []
    with watching(hybrid, key_of(admin)["key"]) as camera:
        camera.play([GREY] * 3 + [LIVE] * 6)
        assert camera.end() == ["Eileen"]
    (failed,) = ok(admin.get("/identifications", params={"failed": True}))["items"]
    assert (failed["reason"], failed["nearest"]) == ("spoof", "Eileen")


def test_a_keys_new_setting_applies_to_its_open_connection(hybrid, admin):
    key = key_of(admin)
    with watching(hybrid, key["key"]) as camera:
        camera.play([GREY] * 4)
        assert camera.arrivals == []
        ok(admin.patch(f"/keys/{key['id']}", json={"allow_unsure": True}))
        camera.play([GREY] * 4)
        assert camera.end() == ["Eileen"]
