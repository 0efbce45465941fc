import base64
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.api import Api, ok
from tests.support.faces import blank, photo, scene

PAIR = scene((500, 240), (photo(0), 20, 30, 1), (photo(1), 260, 30, 1.5))


@pytest.fixture
def connect(server, key_for):
    clients = []

    def client(scopes=None, key=None, **options):
        key = key_for(scopes, **options) if scopes else key
        clients.append(Api(f"{server.url}/api/v1/recognition", key))
        return clients[-1]

    yield client
    for one in clients:
        one.close()


@pytest.fixture
def app(connect):
    return connect("identify,enrol")


def post(app, path, image, **query):
    return app.post(path, files={"file": image}, params=query)


def error(response):
    assert set(response.json()) == {"message", "code"}
    return response.status_code, response.json()["code"]


def test_recognising_as_double_take_asks(app, staff):
    query = {"face_plugins": "undefined", "det_prob_threshold": 0.8, "prediction_count": 3}
    grace, ada = ok(post(app, "/recognize", PAIR, **query))["result"]
    assert 260 <= grace["box"]["x_min"] < grace["box"]["x_max"] <= 400
    assert [face["subjects"][0]["subject"] for face in (grace, ada)] == ["Grace", "Ada"]
    first, *others = (one["similarity"] for one in grace["subjects"])
    assert 0.6 <= first <= 1 and len(others) == 2 and all(0 <= other < 0.4 for other in others)
    assert "landmarks" not in grace


def test_json_a_limit_landmarks_and_a_trailing_slash(app, staff):
    body = {"file": base64.b64encode(PAIR).decode()}
    (face,) = ok(app.post("/recognize/?&limit=1&face_plugins=landmarks,age", json=body))["result"]
    assert [one["subject"] for one in face["subjects"]] == ["Grace"]
    left_eye, right_eye, nose, *mouth = face["landmarks"]
    assert left_eye[0] < nose[0] < right_eye[0] and all(nose[1] < corner[1] for corner in mouth)


def test_a_stranger_is_unknown_and_the_list_never_empty(app, client):
    unknown = [{"subject": "unknown", "similarity": 0}]
    assert ok(post(app, "/recognize", photo(5)))["result"][0]["subjects"] == unknown
    client.enrol("Ada", [photo(0)])
    assert ok(post(app, "/recognize", photo(5)))["result"][0]["subjects"] == unknown


def test_a_doors_key_learns_no_more_than_it_would_from_mien(connect, client, staff):
    kiosk = connect("identify", decision_only=True)
    (face,) = ok(post(kiosk, "/recognize", photo(0), prediction_count=3))["result"]
    assert face["subjects"] == [{"subject": "Ada", "similarity": 1}]
    image_id = client.subject("Ada").faces[0].face_id
    (face,) = ok(post(kiosk, f"/faces/{image_id}/verify", photo(5)))["result"]
    assert (face["subject"], face["similarity"]) == ("unknown", 0)
    assert error(kiosk.get("/subjects")) == error(kiosk.get("/faces")) == (400, 36)


def test_examples_from_adding_to_deleting(app, connect):
    added = [post(app, "/faces", photo(0, index), subject="a/b") for index in range(4)]
    assert {response.status_code for response in added} == {201}
    examples = [response.json() for response in added]
    assert set(examples[0]) == {"image_id", "subject"}
    assert ok(app.get("/faces/", params={"size": 3, "page": 1, "subject": "a/b"})) == {
        "faces": examples[3:],
        "page_number": 1,
        "page_size": 3,
        "total_pages": 2,
        "total_elements": 4,
    }
    first = f"/faces/{examples[0]['image_id']}"
    same, other = (ok(post(app, f"{first}/verify", photo(n)))["result"][0] for n in (0, 5))
    assert other["similarity"] < 0.4 < 0.6 <= same["similarity"]
    assert same["subject"] == other["subject"] == "a/b"
    assert connect("admin").get(f"{first}/img").content.startswith(b"\xff\xd8")
    assert error(app.get(f"{first}/img")) == (400, 36)
    assert ok(app.delete(first)) == examples[0]
    assert ok(app.post("/faces/delete", json=[examples[1]["image_id"], "gone"])) == [examples[1]]
    assert ok(app.delete("/faces", params={"subject": "a/b"})) == {"deleted": 2}


def test_subjects_are_renamed_merged_and_deleted(app, connect, client, staff):
    assert app.post("/subjects", json={"subject": "a/é"}).status_code == 201
    assert ok(app.put("/subjects/Ada", json={"subject": "a/é"})) == {"updated": True}
    assert ok(app.put("/subjects/Alan/", json={"subject": "Al"})) == {"updated": True}
    assert sorted(ok(app.get("/subjects"))["subjects"]) == ["Al", "Grace", "a/é"]
    assert client.identify(photo(0)).subject == "a/é"
    assert ok(app.delete("/subjects/a/e\u0301")) == {"subject": "a/é"}
    assert ok(connect("admin").delete("/subjects")) == {"deleted": 2}


def test_a_missing_name_deletes_nobody(app, connect, client, staff):
    admin = connect("admin")
    assert error(app.delete("/subjects")) == (400, 36)
    for path in ("/faces", "/faces?subject=", "/faces?subject=%20"):
        assert error(admin.delete(path)) == (400, 36)
    assert error(admin.delete("/subjects/")) == (404, 42)
    assert error(admin.delete("/faces/?subject=Ada")) == (404, 44)
    assert [one.photos for one in client.subjects()] == [4, 4, 4]


def test_error_codes(app, connect, staff):
    assert error(post(app, "/recognize", blank())) == (400, 28)
    assert error(post(app, "/faces", blank(), subject="Bo")) == (400, 28)
    assert error(post(app, "/faces", PAIR, subject="Bo")) == (400, 31)
    assert error(post(app, "/recognize", b"text")) == (400, 21)
    assert error(post(app, "/recognize", photo(0), limit="all")) == (400, 36)
    assert error(app.post("/faces/delete", json={"a": 1})) == (400, 36)
    assert error(app.post("/subjects", json={"subject": "Ada"})) == (400, 43)
    assert error(app.put("/subjects/Bo", json={"subject": "Cy"})) == (404, 42)
    assert error(post(app, "/faces/gone/verify", photo(0))) == (404, 44)
    assert error(app.delete("/faces/%00")) == (400, 36)
    assert error(post(connect(), "/recognize", photo(0))) == (400, 20)
    assert error(post(connect(key="wrong"), "/recognize", photo(0))) == (404, 10)


def test_an_unbound_key_keeps_to_the_default_collection(connect, server, client, staff):
    image_id = client.subject("Ada").faces[0].face_id
    assert error(connect(key=server.key).delete(f"/faces/{image_id}")) == (404, 44)


def test_the_real_sdk(server, key_for, tmp_path):
    if not (python := os.environ.get("COMPREFACE_SDK_PYTHON")):
        pytest.skip("set COMPREFACE_SDK_PYTHON to a Python with compreface-sdk and urllib3<2")
    for name, image in {"ada": photo(0), "stranger": photo(5), "wall": blank()}.items():
        (tmp_path / name).write_bytes(image)
    script = Path(__file__).with_name("compreface_sdk_session.py")
    command = [python, script, *server.url.rsplit(":", 1), key_for("admin")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "Every call answered as expected.\n", done.stderr
