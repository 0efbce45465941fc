import base64
import io
import os
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from tests.support.api import Api, ok
from tests.support.faces import blank, photo, saved, scene
from tests.support.server import Server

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
    assert 230 <= grace["box"]["x_min"] < grace["box"]["x_max"] <= 430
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
    kiosk = connect("identify", decision_only=True, require_live=False)
    (face,) = ok(post(kiosk, "/recognize", photo(0), prediction_count=3))["result"]
    assert face["subjects"] == [{"subject": "Ada", "similarity": 1}]
    image_id = client.subject("Ada").faces[0].face_id
    (face,) = ok(post(kiosk, f"/faces/{image_id}/verify", photo(5)))["result"]
    assert (face["subject"], face["similarity"]) == ("unknown", 0)
    assert error(kiosk.get("/subjects")) == error(kiosk.get("/faces")) == (400, 36)


def test_a_face_that_cannot_be_checked_is_unknown_with_the_reason(connect, staff):
    (face,) = ok(post(connect("identify"), "/recognize", photo(0)))["result"]
    assert (face["subjects"][0]["subject"], face["reason"]) == ("unknown", "unchecked")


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


def test_names_ignore_case(app, client):
    first = ok(post(app, "/faces", photo(0), subject="Éva"))
    assert ok(post(app, "/faces", photo(0, 1), subject="éva"))["subject"] == "Éva"
    assert ok(app.get("/faces", params={"subject": "ÉVA"}))["faces"][0] == first
    assert error(app.post("/subjects", json={"subject": "éVA"})) == (400, 43)
    ok(app.post("/subjects", json={"subject": "Eva"}))
    ok(app.put("/subjects/éva", json={"subject": "ÉVA"}))
    assert ok(app.get("/subjects")) == {"subjects": ["ÉVA", "Eva"]}
    ok(app.put("/subjects/éva", json={"subject": "eva"}))
    assert [(one.subject, one.photos) for one in client.subjects()] == [("Eva", 2)]
    assert ok(app.delete("/subjects/EVA")) == {"subject": "Eva"}


def test_deleting_a_subjects_examples_removes_the_subject(app, staff):
    assert ok(app.delete("/faces", params={"subject": "ADA"})) == {"deleted": 4}
    assert ok(app.delete("/faces", params={"subject": "Ada"})) == {"deleted": 0}
    assert ok(app.get("/subjects")) == {"subjects": ["Grace", "Alan"]}


def edges(face):
    return [face["box"][name] for name in ("x_min", "y_min", "x_max", "y_max")]


def test_a_box_takes_in_the_head_and_stays_within_the_photo(app, client):
    picture = scene((300, 300), (photo(2), 100, 90, 1))
    left, top, right, bottom = client.identify(picture).face.box
    box = edges(ok(post(app, "/recognize", picture))["result"][0])
    area = (box[2] - box[0]) * (box[3] - box[1])
    assert (right - left) * (bottom - top) / area == pytest.approx(0.45, abs=0.02)
    assert top - box[1] > 2 * (box[3] - bottom) > 0
    turned = saved(Image.open(io.BytesIO(picture)).rotate(180))
    upside_down = edges(ok(post(app, "/recognize", turned))["result"][0])
    assert upside_down == pytest.approx([300 - edge for edge in (*box[2:], *box[:2])], abs=6)
    left, top, right, bottom = edges(ok(post(app, "/recognize", photo(2)))["result"][0])
    assert 0 <= left < right == 92 and 0 <= top < bottom <= 112


def test_the_detection_service(app):
    larger, smaller = ok(post(app, "../detection/detect", PAIR))["result"]
    assert set(larger) == {"box"} and edges(larger)[0] > edges(smaller)[2]
    (only,) = ok(post(app, "../detection/detect", PAIR, limit=1, face_plugins="landmarks"))[
        "result"
    ]
    assert only["box"] == larger["box"] and len(only["landmarks"]) == 5
    assert error(post(app, "../detection/detect", blank())) == (400, 28)


def test_the_verification_service(app):
    def verify(source, target):
        files = {"source_image": source, "target_image": target}
        return app.post("../verification/verify", files=files)

    (result,) = ok(verify(photo(0), PAIR))["result"]
    other, same = (face["similarity"] for face in result["face_matches"])
    assert other < 0.4 < 0.6 <= same
    assert edges(result["source_image_face"])[2] <= 92
    large = saved(Image.open(io.BytesIO(photo(0))).resize((920, 1120)).convert("RGB"), "BMP")
    body = dict.fromkeys(("source_image", "target_image"), base64.b64encode(large).decode())
    assert ok(app.post("../verification/verify", json=body))["result"][0]["face_matches"]
    assert error(verify(PAIR, photo(0))) == (400, 31)
    assert error(verify(photo(0), blank())) == (400, 28)


def test_a_photo_by_a_key_in_the_address(connect, key_for, server, client, staff):
    image_id, admin = client.subject("Ada").faces[0].face_id, key_for("admin")
    anybody = connect()
    assert anybody.get(f"../static/{admin}/images/{image_id}").content.startswith(b"\xff\xd8")
    assert error(anybody.get(f"../static/{key_for('enrol')}/images/{image_id}")) == (400, 36)
    assert error(anybody.get(f"../static/wröng/images/{image_id}")) == (404, 10)
    assert admin not in server.log_file.read_text()


def test_what_is_not_supported_is_refused_in_comprefaces_format(app):
    for path in ("/embeddings/recognize", "../verification/embeddings/verify"):
        assert error(app.post(path, json={"embeddings": [[0.1]]})) == (400, 36)
    assert error(app.get("../consistence/status")) == error(app.get("/recognize")) == (404, 36)


def test_browsers_on_other_origins_need_the_setting(app, tmp_path):
    def preflight(api, origin):
        asked = {"method": "POST", "headers": "x-api-key"}
        headers = {f"access-control-request-{name}": value for name, value in asked.items()}
        return api.options("/recognize", headers={"origin": origin, **headers})

    assert "MIEN_CORS_ORIGINS" in preflight(app, "https://desk.test").json()["message"]
    with (
        Server(tmp_path, cors_origins="http://other.test, https://Desk.test/") as server,
        Api(f"{server.url}/api/v1/recognition") as api,
    ):
        allowed = preflight(api, "https://desk.test")
        assert allowed.is_success and allowed.headers["access-control-allow-headers"] == "x-api-key"
        assert "access-control-allow-origin" not in preflight(api, "https://else.test").headers
        refused = api.get("/subjects", headers={"origin": "https://desk.test"})
        assert refused.headers["access-control-allow-origin"] == "https://desk.test"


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
