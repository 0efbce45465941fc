"""Several frames, one decision; and what a door's key leaves behind."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from tests.support.api import ok, refusal
from tests.support.faces import blank, photo, saved, scene
from tests.support.videos import encoded

ADA, GRACE, STRANGER = 0, 1, 5


@pytest.fixture
def admin(server, collection):
    api = server.api(collection)
    for name, who in (("Ada", ADA), ("Grace", GRACE)):
        ok(api.enrol(name, *(photo(who, index) for index in range(3))))
    return api


def burst(api, *images, path="/identify", **fields):
    return api.post(path, data=fields, files=[("images", image) for image in images])


def pixels(*placed):
    return np.asarray(Image.open(io.BytesIO(scene((640, 400), *placed))).convert("RGB"))


def walk(who, **options):
    steps = [pixels((photo(who, 2), 100 + 5 * step, 40, 1 + step / 10)) for step in range(12)]
    return encoded([pixels()] * 3 + steps, **options)


def test_a_burst_gives_one_decision(admin):
    images = blank(), photo(ADA, 2), photo(ADA, 1), photo(ADA, 5)
    answer = ok(burst(admin, *images))
    assert (answer["subject"], answer["reason"]) == ("Ada", None)
    assert len(ok(admin.get("/identifications"))["items"]) == 1
    assert ok(burst(admin, *images, path="/verify", subject="Ada"))["decision"] == "match"
    other = ok(burst(admin, *images, path="/verify", subject="Grace"))
    assert (other["decision"], other["reason"]) == ("unknown", "no_one_close")
    as_json = {"images": [base64.b64encode(image).decode() for image in images]}
    assert ok(admin.post("/identify", json=as_json))["subject"] == "Ada"


def test_a_burst_is_about_whoever_it_shows_most_and_not_the_best_score(admin):
    images = [photo(ADA, 2), *[photo(STRANGER, 3)] * 3]
    assert ok(burst(admin, *images))["subject"] is None
    faces = ok(burst(admin, *images, all_faces=True))["faces"]
    assert [face["subject"] for face in faces] == [None, "Ada"]


def test_a_clip_gives_one_decision(admin):
    assert ok(admin.upload("/identify", video=walk(ADA)))["subject"] == "Ada"
    assert ok(admin.upload("/identify", video=walk(STRANGER)))["reason"] == "no_one_close"
    webm, headers = walk(GRACE, format="webm", codec="libvpx"), {"Content-Type": "video/webm"}
    whole = admin.post("/verify", params={"subject": "Grace"}, content=webm, headers=headers)
    assert ok(whole)["subject"] == "Grace"


def test_refusals(admin):
    tiny, one = np.zeros((32, 32, 3), np.uint8), photo(ADA)
    for response, expected in (
        (admin.post("/identify", json={"images": []}), (422, "invalid_request")),
        (burst(admin, *[one] * 51), (422, "invalid_request")),
        (admin.upload("/identify", image=one, video=walk(ADA)), (422, "invalid_request")),
        (admin.upload("/identify", video=walk(ADA), nose_x=1, nose_y=1), (422, "bad_hint")),
        (burst(admin, blank(), blank()), (422, "no_face")),
        (burst(admin, one, b"\0 no photo"), (415, "unsupported_image")),
        (admin.upload("/identify", video=encoded([tiny] * 5)), (422, "no_face")),
        (admin.upload("/identify", video=b"\0 no video"), (415, "unsupported_image")),
        (admin.upload("/identify", video=encoded([tiny] * 40, rate=1)), (413, "too_large")),
        (admin.upload("/identify", video=encoded([tiny] * 1900, rate=900)), (413, "too_large")),
    ):
        assert refusal(response) == expected


def test_a_doors_key_leaves_arrivals_and_failed_attempts(server, admin, collection):
    fields = {"name": "Lobby", "collection": collection, "require_live": False}
    key = ok(admin.post("/keys", json=fields))["key"]
    door = server.api(key=key)
    assert "arrival" not in ok(admin.identify(photo(ADA, 2)))
    assert "arrival" not in ok(door.identify(photo(ADA, 2), trial=True))
    assert "arrival" not in ok(door.verify(photo(ADA, 2), other_image=photo(ADA, 2)))
    assert ok(admin.get("/arrivals"))["items"] == []

    assert not ok(door.identify(photo(ADA, 2)))["arrival"]["repeat"]
    assert ok(door.verify(photo(ADA, 2), subject="Ada"))["arrival"]["repeat"]
    assert not ok(door.verify(photo(GRACE, 2), subject="Grace"))["arrival"]["repeat"]
    assert [each["subject"] for each in ok(admin.get("/arrivals"))["items"]] == ["Grace", "Ada"]

    assert refusal(door.identify(blank())) == (422, "no_face")
    ok(door.verify(photo(STRANGER), subject="Ada"))
    failed = ok(admin.get("/identifications", params={"failed": True, "door": "Lobby"}))["items"]
    assert {(each["reason"], each["nearest"]) for each in failed} == {
        ("no_face", None),
        ("no_one_close", None),
    }


def test_a_poor_photo_comes_with_advice(admin):
    soft = Image.open(io.BytesIO(photo(STRANGER))).resize((15, 18)).resize((184, 224), 3)
    answer = ok(admin.identify(saved(soft), nose_x=92, nose_y=130))
    assert answer["reason"] == "poor_photo" and answer["advice"]


def test_an_enrolling_key_may_analyse(server, admin):
    key = ok(admin.post("/keys", json={"name": "Desk", "scopes": ["enrol"]}))["key"]
    (face,) = ok(server.api(key=key).upload("/analyse", image=photo(ADA)))["faces"]
    assert face["liveness"] is None
