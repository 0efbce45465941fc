"""`mien watch` from end to end. These servers have no liveness check, and the faces are grey."""

import json
import signal
from urllib.parse import quote

import numpy as np
import pytest

from mien_service.client import Client, ServiceError
from mien_service.images import encode_jpeg
from tests.support.cameras import (
    PASSWORD,
    MjpegCamera,
    RtspCamera,
    RtspServer,
    Watcher,
    free_port,
)
from tests.support.faces import photo
from tests.support.server import Server, eventually
from tests.support.videos import encoded, view

ADA, GRACE, ALAN, STRANGER = 0, 1, 2, 5


def standing(person=None, frames=5):
    return encoded([view(person)] * frames)


@pytest.fixture
def key(key_for):
    return key_for("identify", require_live=False)


def names(watcher):
    return [arrival["subject"] for arrival in watcher.arrivals()]


@pytest.mark.usefixtures("staff")
def test_a_file_gives_one_line_a_visit(server, client, key, tmp_path):
    """Nobody moves, and the file was filmed on its side."""
    visits = [None, ADA, None, STRANGER, None, GRACE]
    pictures = [np.rot90(view(person)).copy() for person in visits for _ in range(30)]
    file = tmp_path / "a=b:c.mp4"
    file.write_bytes(encoded(pictures, rotation=-90))
    done = server.run("watch", file, "--json", "--door", "Hall", "--api-key", key)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["subject"], line["door"]) for line in lines] == [
        ("Ada", "Hall"),
        ("Grace", "Hall"),
    ]
    assert 3 <= lines[0]["position"] < 6
    assert "not named [no_one_close]" in done.stderr
    assert [arrival.subject for arrival in client.arrivals(door="Hall")] == ["Grace", "Ada"]


@pytest.mark.usefixtures("staff")
def test_a_camera_on_its_side_can_be_turned(mien, key, tmp_path):
    (tmp_path / "side.mp4").write_bytes(encoded([np.rot90(view(ADA)).copy()] * 10))
    assert "--rotate" in mien("watch", "Yard=side.mp4", MIEN_API_KEY=key)
    said = mien("watch", "Yard=side.mp4", "--rotate", "90", MIEN_API_KEY=key)
    assert "Ada arrived at Yard" in said


def test_what_cannot_work_is_refused_without_quoting_a_password(mien, tmp_path):
    (tmp_path / "notes.mp4").write_text("Not a video.")
    (tmp_path / "door.mp4").write_bytes(standing())
    assert "cannot be read as video" in mien("watch", "notes.mp4", exits=2)
    assert "hunter2" not in mien("watch", "admin:hunter2@127.0.0.1/stream", exits=2)
    assert "unknown_key" in mien("watch", "door.mp4", exits=3, MIEN_API_KEY="wröng-ключ")
    nowhere = f"http://127.0.0.1:{free_port()}"
    assert "unreachable" in mien("watch", "door.mp4", exits=3, MIEN_URL=nowhere)


@pytest.mark.usefixtures("staff")
def test_the_client_is_told_of_a_bad_frame_and_goes_on(server, key):
    with Client(server.url, key) as client, client.watch(door="Cloister") as watch:
        with pytest.raises(ServiceError, match="image"):
            watch.send(b"Not a photo.")
        answers = [watch.send(encode_jpeg(view(ADA)), number / 10) for number in range(10)]
        assert watch.end() == []
    assert [arrival.subject for answer in answers for arrival in answer.arrivals] == ["Ada"]
    assert [face.state for face in answers[-1].faces] == ["match"]


@pytest.mark.usefixtures("staff")
def test_a_dead_camera_holds_up_no_other_and_a_revoked_key_ends_all(server, client, collection):
    key = client.admin.issue_key("Doors", collection=collection, require_live=False)

    def cameras():
        doors = server.api(collection).get("/doors").json()["items"]
        return {one["name"]: (one["camera"], one["camera_fault"]) for one in doors if one["camera"]}

    dead = f"http://127.0.0.1:{free_port()}/video?password=hunter2"
    with (
        MjpegCamera(encode_jpeg(view(ADA))) as front,
        Watcher(server, key.key, f"Back={dead}", f"Front={front.url}") as watcher,
    ):
        assert eventually(watcher.arrivals)[0]["door"] == "Front"
        doors = eventually(lambda: len(found := cameras()) == 2 and found)
        assert doors["Back"] == ("offline", "no_picture")
        front.picture = None
        eventually(lambda: "Front: No picture" in watcher.said())
        front.picture = encode_jpeg(view(GRACE))
        eventually(lambda: "Grace" in names(watcher))
        client.admin.revoke_key(key.id)
        assert watcher.process.wait(120) == 3
    assert watcher.said().count("Back: No picture from the camera: Connection refused") == 1
    assert "hunter2" not in watcher.said()


def test_it_outlives_the_camera_and_the_service(tmp_path):
    with (
        RtspServer(tmp_path) as rtsp,
        RtspCamera(rtsp, "door", standing(ADA)) as camera,
        Server(tmp_path, port=free_port()) as server,
        Client(server.url, server.key) as client,
    ):
        for person, name in ((ADA, "Ada"), (GRACE, "Grace"), (ALAN, "Alan")):
            client.enrol(name, [photo(person, index) for index in range(4)])
        sources = rtsp.url("door"), rtsp.url("door", f"not-{PASSWORD}")
        key = client.admin.issue_key("Front", require_live=False).key
        with Watcher(server, key, *sources) as watcher:
            eventually(lambda: "Ada" in names(watcher))
            eventually(lambda: "Source 2: No picture from the camera: It refused" in watcher.said())

            rtsp.kill()
            camera.clip = standing(GRACE)
            rtsp.start()
            eventually(lambda: "Grace" in names(watcher))

            server.kill()
            camera.clip = standing(ALAN)
            eventually(lambda: "Is the service running?" in watcher.said())
            server.start().wait_until_ready()
            eventually(lambda: "Alan" in names(watcher))

            watcher.process.send_signal(signal.SIGINT)
            assert watcher.process.wait(120) == 130
        assert {arrival.subject for arrival in client.arrivals()} == {"Ada", "Grace", "Alan"}
    assert not any(text in watcher.said() for text in (PASSWORD, quote(PASSWORD), "Traceback"))
