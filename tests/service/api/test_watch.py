"""/watch, as a camera's program uses it, with keys that require no live face."""

import json
import socket
from contextlib import ExitStack, suppress
from urllib.parse import quote

import pytest
from websockets.client import ClientProtocol
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect
from websockets.uri import parse_uri

from mien_service.api.sockets import OWN_BYTES, SHARED_BYTES
from mien_service.schemas.watch import MAX_FRAME_BYTES
from tests.support.api import ok
from tests.support.faces import photo, scene
from tests.support.server import Server, eventually
from tests.support.watching import PATIENCE, Camera, address, watching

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
def camera(server, admin):
    with watching(server, door_key(admin, name="Gate")["key"]) as connected:
        yield connected


def door_key(admin, **fields):
    usual = {"name": "Lobby", "collection": admin.collection, "require_live": False}
    return ok(admin.post("/keys", json=usual | fields))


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


def test_a_face_follows_its_subjects_record_at_the_next_frame(admin, camera):
    def after(**change):
        ok(admin.patch(f"/subjects/{subject_id}", json=change))
        (face,) = camera.show(frames(ADA)[-1])["faces"]
        return face["state"], face["subject"], face["reason"]

    camera.play(frames(ADA))
    subject_id = camera.arrivals[0]["subject_id"]
    assert after(subject="Augusta") == ("match", "Augusta", None)
    assert after(valid_until="2020-01-01") == ("unknown", None, "outside_dates")
    assert after(valid_until=None) == ("match", "Augusta", None)
    assert len(camera.arrivals) == 1


def test_a_face_loses_its_name_when_its_key_comes_to_require_a_live_one(server, admin):
    key = door_key(admin)
    with watching(server, key["key"]) as camera:
        assert camera.play(frames(ADA))[-1][0]["subject"] == "Ada"
        ok(admin.patch(f"/keys/{key['id']}", json={"require_live": True}))
        assert camera.show(frames(ADA)[-1])["faces"][0]["subject"] is None


def test_somebody_who_was_refused_arrives_once_they_are_allowed(admin, camera):
    (ada,) = (each for each in ok(admin.get("/subjects"))["items"] if each["subject"] == "Ada")
    ok(admin.patch(f"/subjects/{ada['subject_id']}", json={"disabled": True}))
    (face,) = camera.play(frames(ADA))[-1]
    assert (face["subject"], face["reason"], camera.arrivals) == (None, "disabled", [])
    assert [each["reason"] for each in eventually(lambda: failures(admin))] == ["disabled"]
    ok(admin.patch(f"/subjects/{ada['subject_id']}", json={"disabled": False}))
    assert camera.play(frames(ADA, start=6))[0][0]["subject"] == "Ada"
    assert camera.end() == ["Ada"]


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
        (None, {"zone": "0.8,0,0.2,1"}, (422, "invalid_request")),
    ):
        with pytest.raises(InvalidStatus) as refused, watching(server, key, **query):
            pass
        response = refused.value.response
        assert (response.status_code, json.loads(response.body)["code"]) == expected


def test_a_browser_gives_its_key_as_a_subprotocol(server, admin, collection):
    offered = ["mien", f"key.{quote(door_key(admin)['key'])}"]
    with connect(address(server, collection=collection), subprotocols=offered, proxy=None) as page:
        assert page.subprotocol == "mien"
        assert Camera(page).play(frames(ADA))[-1][0]["subject"] == "Ada"
    with connect(address(server, min_face="wide"), subprotocols=offered, proxy=None) as page:
        assert Camera(page).receive()["code"] == "invalid_request"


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


def test_a_client_that_reads_no_answers_is_cut_off(server, admin):
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 100)  # Small buffers fill sooner.
        protocol = shake_hands(deaf, server, door_key(admin)["key"])
        protocol.send_text(b'{"type": "end"}')
        (end,) = protocol.data_to_send()
        with pytest.raises(ConnectionError):
            while True:
                deaf.sendall(end * 1000)


def test_large_frames_share_one_budget_and_leave_room_for_ordinary_ones(server, admin, camera):
    key, count = door_key(admin)["key"], SHARED_BYTES // (MAX_FRAME_BYTES - OWN_BYTES)
    with ExitStack() as connections:
        for _ in range(count + 3):
            stalled = connections.enter_context(socket.socket())
            protocol = shake_hands(stalled, server, key)
            protocol.send_binary(bytes(MAX_FRAME_BYTES))
            with suppress(ConnectionError):
                stalled.sendall(b"".join(protocol.data_to_send())[:-1])
        cut_off = eventually(lambda: server.log_file.read_text().count("A camera was cut off"))
        assert camera.play(frames(ADA))[-1][0]["subject"] == "Ada"
    assert cut_off <= 3
    assert camera.show(bytes(MAX_FRAME_BYTES))["error"]["code"] == "unsupported_image"


def shake_hands(plain, server, key):
    """A client that does nothing more by itself."""
    protocol = ClientProtocol(parse_uri(address(server)))
    request = protocol.connect()
    request.headers["X-API-Key"] = key
    protocol.send_request(request)
    plain.settimeout(PATIENCE)
    plain.connect((protocol.uri.host, protocol.uri.port))
    plain.sendall(b"".join(protocol.data_to_send()))
    while not protocol.events_received():
        protocol.receive_data(plain.recv(4096))
    return protocol


def test_places_are_shared_and_a_connection_outlives_its_worker_and_version(tmp_path, other_model):
    with Server(tmp_path, max_requests=2) as server, ExitStack() as connections:
        admin = enrol_members(server.api("default"))
        ok(admin.put("/collections/default", json={"cooldown_seconds": 3600}))
        key = door_key(admin, name="Gate")["key"]
        camera = connections.enter_context(watching(server, key))
        with watching(server, key) as idle:
            camera.play(frames(ADA))
            with pytest.raises(InvalidStatus, match="503"), watching(server, key):
                pass
            with watching(server, door_key(admin)["key"]) as other_door:
                assert idle.receive()["code"] == "overloaded"
                assert other_door.play(frames(count=1)) == [[]]
        server.workers()[0].kill()
        assert camera.play(frames(ADA, start=6))[-1][0]["visit"] == 1
        server.run("models", "import", other_model)
        ok(admin.post("/models/flexible-2/activate"))
        eventually(lambda: ok(admin.get("/models/active"))["name"] == "flexible-2")
        (face,) = camera.play(frames(ADA, start=12))[-1]
        assert (face["visit"], face["subject"]) == (2, "Ada")
        assert len(ok(admin.get("/arrivals"))["items"]) == 1
