import io
import json
import zipfile

from tests.support.api import ok, refusal
from tests.support.faces import photo


def test_pages_hold_everybody_once(api):
    names = [f"Person {number}" for number in range(7)]
    for name in names:
        ok(api.post("/subjects", json={"subject": name}))
    seen, cursor = [], ""
    while cursor is not None:
        page = ok(api.get("/subjects", params={"limit": 3, "after": cursor}))
        seen, cursor = seen + [entry["subject"] for entry in page["items"]], page["next"]
    assert seen == names
    assert refusal(api.get("/subjects", params={"after": "x"})) == (422, "invalid_request")
    assert len(ok(api.get("/subjects", params={"search": "son 3"}))["items"]) == 1
    assert ok(api.get("/subjects", params={"search": "%"}))["items"] == []


def test_a_change_shows_in_the_next_answer(api):
    path = f"/subjects/{ok(api.enrol('Ada', photo(0), label='Countess'))['subject_id']}"
    ok(api.post("/subjects", json={"subject": "Grace"}))
    assert ok(api.identify(photo(0)))["label"] == "Countess"
    assert refusal(api.patch(path, json={"subject": "Grace"})) == (409, "subject_exists")
    assert refusal(api.patch(path, json={"disable": True})) == (422, "invalid_request")
    ok(api.patch(path, json={"subject": 1815, "label": None}))
    answer = ok(api.identify(photo(0)))
    assert (answer["subject"], answer["label"]) == ("1815", None)


def test_a_disabled_subject_is_never_named(api):
    path = f"/subjects/{ok(api.enrol('Ada', photo(0)))['subject_id']}"
    ok(api.patch(path, json={"disabled": True}))
    assert ok(api.identify(photo(0)))["matches"] == []
    assert ok(api.verify(photo(0), subject="Ada"))["decision"] == "unknown"
    ok(api.patch(path, json={"disabled": False}))
    assert ok(api.identify(photo(0)))["subject"] == "Ada"


def test_an_export_has_all_that_is_kept(api):
    enrolment = ok(api.enrol("Ada", photo(0), consent="Signed on paper"))
    result = ok(api.identify(photo(0)))
    face_id = enrolment["accepted"][0]["face_id"]
    archive = zipfile.ZipFile(
        io.BytesIO(api.get(f"/subjects/{enrolment['subject_id']}/export").content)
    )
    assert json.loads(archive.read("subject.json"))["consent"] == "Signed on paper"
    assert json.loads(archive.read("identifications.json"))["items"][0]["id"] == result["id"]
    assert archive.read(f"faces/{face_id}.jpg") == api.get(f"/faces/{face_id}/image").content
    assert archive.read(f"templates/{result['model']}/{face_id}.bin")


def test_a_dry_run_answers_as_an_enrolment_would_and_stores_nothing(api):
    ada = ok(api.enrol("Ada", photo(0)))
    twin = ok(api.enrol("Twin", photo(0), b"no photo", dry_run=True))
    assert (twin["subject_id"], twin["accepted"][0]["face_id"]) == (None, None)
    assert (twin["accepted"][0]["also_enrolled_as"], len(twin["rejected"])) == ("Ada", 1)
    more = ok(api.enrol("Ada", photo(0), photo(0, 1), dry_run=True, label="Countess"))
    assert [one["duplicate"] for one in more["accepted"]] == [True, False]
    assert more["subject_id"] == ada["subject_id"]
    (only,) = ok(api.get("/subjects"))["items"]
    assert (only["photos"], only["label"]) == (1, None)
