"""/watch, as a camera's program uses it. The version is flexible, which has no liveness check."""

import json
from contextlib import suppress
from urllib.parse import quote

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from mien_service.schemas.watch import MAX_FRAME_BYTES
from tests.support.api import ok
from tests.support.faces import photo, scene
from tests.support.server import Server, eventually
from tests.support.watching import Camera, address, watching

ADA, GRACE, STRANGER = 0, 1, 5


def frames(*people, count=6, start=0):
    """Side by side, moving slowly to the right."""
    return [
        scene(
            (640, 400),
            *[(photo(who, 2), 40 + 300 * at + 4 * step, 70, 2) for at, who in enumerate(people)],
            format="JPEG",
        )
        for step in range(start, start + count)
    ]


def enrol_members(api):
    for name, who in (("Ada", ADA), ("Grace", GRACE)):
        ok(api.enrol(name, *(photo(who, index) for index in range(3))))
    return api


@pytest.fixture
def admin(server, collection):
    return enrol_members(server.api(collection))


@pytest.fixture
def camera(server, admin, collection):
    with watching(server, collection=collection, door="Gate") as connected:
        yield connected


def door_key(admin, **fields):
    return ok(admin.post("/keys", json={"name": "Lobby", "collection": admin.collection, **fields}))


def failures(admin):
    return ok(admin.get("/identifications", params={"failed": True}))["items"]


def test_a_visit_is_one_arrival(any_server, api, collection):
    enrol_members(api)
    with watching(any_server, door_key(api)["key"]) as camera:
        seen = camera.play(frames(ADA, count=30))
        (arrival,) = camera.arrivals
    assert {(face["visit"], face["subject"]) for (face,) in seen} == {(1, "Ada")}
    assert seen[-1][0]["box"][0] - seen[0][0]["box"][0] == pytest.approx(4 * 29, abs=10)
    (stored,) = ok(api.get("/arrivals"))["items"]
    assert (stored["id"], stored["subject"], stored["door"]) == (arrival["id"], "Ada", "Lobby")
    assert arrival["stored"] and not arrival["repeat"]


def test_coming_back_is_a_new_visit_and_a_repeat(admin, camera):
    camera.play([*frames(ADA), *frames(count=25), *frames(ADA)])
    assert [(each["visit"], each["repeat"]) for each in camera.arrivals] == [(1, False), (2, True)]
    assert len(ok(admin.get("/arrivals"))["items"]) == 1


def test_a_face_that_is_hidden_for_a_moment_keeps_its_visit(camera):
    seen = camera.play([*frames(ADA), *frames(count=5), *frames(ADA)])
    assert seen[8] == [] and seen[-1][0]["visit"] == 1
    assert camera.end() == ["Ada"]


def test_two_people_at_once(camera):
    last = camera.play(frames(ADA, GRACE))[-1]
    assert [face["subject"] for face in sorted(last, key=lambda f: f["box"])] == ["Ada", "Grace"]
    assert sorted(camera.end()) == ["Ada", "Grace"]


def test_somebody_who_joins_is_noticed(camera):
    camera.play([*frames(ADA), *frames(ADA, GRACE, start=6)])
    assert camera.end() == ["Ada", "Grace"]


def test_nobody_inherits_the_name_of_the_face_before(camera):
    camera.play(frames(ADA))
    assert [face["subject"] for (face,) in camera.play(frames(STRANGER, start=6))] == [None] * 6
    assert {face["subject"] for (face,) in camera.play(frames(GRACE, start=12))} == {"Grace"}
    assert camera.end() == ["Ada", "Grace"]


def test_a_strangers_visit_is_one_failed_attempt(admin, camera):
    seen = camera.play(frames(STRANGER, count=120, start=-20))
    assert (seen[0][0]["state"], seen[0][0]["reason"]) == ("pending", None)
    assert (seen[9][0]["state"], seen[9][0]["reason"]) == ("unknown", "no_one_close")
    assert camera.end() == []
    assert [(each["reason"], each["door"]) for each in failures(admin)] == [
        ("no_one_close", "Gate")
    ]


def test_hanging_up_ends_the_visits(admin, camera):
    camera.play(frames(STRANGER))
    camera.socket.close()
    eventually(lambda: failures(admin))


def test_an_erased_person_loses_their_name(admin, camera):
    camera.play(frames(ADA))
    ok(admin.delete(f"/subjects/{camera.arrivals[0]['subject_id']}"))
    assert camera.play(frames(ADA, count=1, start=6))[0][0]["subject"] is None


@pytest.mark.parametrize("frame", [b"", b"not a photo", frames(ADA)[0][:300]], ids=len)
def test_a_bad_frame_is_skipped(camera, frame):
    camera.play(frames(ADA))
    assert camera.show(frame)["error"]["code"] in ("bad_image", "unsupported_image")
    camera.play(frames(ADA, start=6))
    assert camera.end() == ["Ada"]


def test_frames_may_change_size_and_time_may_jump(camera):
    camera.play(frames(ADA))
    for step, frame in ((-1e300, photo(ADA, 4)), (1e308, scene((48, 48))), (0, scene((3000, 48)))):
        assert camera.show(frame, step)["error"] is None
    assert set(camera.end()) == {"Ada"}


@pytest.mark.parametrize(
    "text", ["hello", '{"type": "time", "seconds": "soon"}', "x" * 5000], ids=len
)
def test_a_bad_message_closes_the_connection(camera, text):
    camera.socket.send(text)
    assert camera.receive()["code"] == "invalid_request"
    with pytest.raises(ConnectionClosed, match="1008"):
        camera.receive()


def test_a_frame_over_the_limit_closes_the_connection(camera):
    with pytest.raises(ConnectionClosed):
        camera.show(bytes(MAX_FRAME_BYTES + 1))


def test_refusals_at_the_handshake(server, collection):
    admin = server.api(collection)
    for key, query, expected in (
        ("", {}, (401, "missing_key")),
        ("wrong", {}, (401, "unknown_key")),
        (door_key(admin, scopes=["enrol"])["key"], {}, (403, "missing_scope")),
        (door_key(admin)["key"], {"collection": "other"}, (403, "wrong_collection")),
        (None, {"max_fpir": 0.3}, (422, "invalid_request")),
        (None, {"min_face": "wide"}, (422, "invalid_request")),
    ):
        with pytest.raises(InvalidStatus) as refused, watching(server, key, **query):
            pass
        response = refused.value.response
        assert (response.status_code, json.loads(response.body)["code"]) == expected


def test_a_browser_gives_its_key_as_a_subprotocol(server, admin, collection):
    offered = ["mien", f"key.{quote(server.key)}"]
    with connect(
        address(server, collection=collection), subprotocols=offered, proxy=None
    ) as socket:
        assert socket.subprotocol == "mien"
        assert Camera(socket).play(frames(ADA))[-1][0]["subject"] == "Ada"


@pytest.mark.parametrize("sending", [True, False])
def test_revoking_a_key_closes_its_connections(server, admin, sending):
    key = door_key(admin)
    with watching(server, key["key"]) as camera:
        camera.play(frames(count=1))
        ok(admin.delete(f"/keys/{key['id']}"))
        with suppress(ConnectionClosed):
            if sending:
                camera.socket.send(frames(ADA)[0])
        assert camera.receive()["code"] == "unknown_key"
    assert ok(admin.get("/arrivals"))["items"] == []


def test_a_connection_outlives_its_worker_and_its_version(tmp_path, other_model):
    with Server(tmp_path, max_requests=2) as server, watching(server) as camera:
        admin = enrol_members(server.api())
        with watching(server), pytest.raises(InvalidStatus, match="503"), watching(server):
            pass
        camera.play(frames(ADA))
        server.workers()[0].kill()
        assert camera.play(frames(ADA, start=6))[-1][0]["visit"] == 1
        server.run("models", "import", other_model)
        ok(admin.post("/models/flexible-2/activate"))
        eventually(lambda: ok(admin.get("/models/active"))["name"] == "flexible-2")
        (face,) = camera.play(frames(ADA, start=12))[-1]
        assert (face["visit"], face["subject"]) == (2, "Ada")
        assert len(ok(admin.get("/arrivals"))["items"]) == 1
