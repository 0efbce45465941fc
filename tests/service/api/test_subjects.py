import io
import json
import zipfile
from datetime import UTC, datetime, timedelta

from PIL import Image

from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.server import eventually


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


def named(api, **query):
    found, cursor = [], ""
    while cursor is not None:
        page = ok(api.get("/subjects", params={**query, "limit": 2, "after": cursor}))
        found, cursor = found + [one["subject"] for one in page["items"]], page["next"]
    assert page["total"] == len(found)
    return found


def test_a_search_ignores_case_and_accents_in_any_script(api):
    typed = {
        "Émile Zola": ["émile", "EMILE", "zola  emi"],
        "Ольга Ёлкина": ["ольга", "елкина"],
        "Οδυσσέας": ["ΟΔΥΣΣΕΑΣ"],
        "Søren Łukasz Weiß": ["soren lukasz WEISS"],
        "I\u015f\u0131l İnan": ["isil inan", "IŞIL"],
        "Nguyễn Đức": ["nguyen duc"],
        "مُحَمَّد": ["محمد"],
        "שָׂרָה": ["שרה"],
        "ﾔﾏﾀﾞ 太郎": ["ヤマダ", "太"],
        "O\u2019Neil_100%": ["o'neil", "%", "_"],
    }
    for name in typed:
        ok(api.post("/subjects", json={"subject": name}))
    for name, searches in typed.items():
        for search in searches:
            assert named(api, search=search) == [name], search
    assert (
        named(api, same_name="ÉMILE ZOLA")
        == named(api, subject="Émile Zola", search="zo")
        == ["Émile Zola"]
    )
    assert named(api, same_name="emile zola") == named(api, subject="émile zola") == []


def test_the_order_by_name_follows_every_change(api):
    names = ["zoe", "Émile", "No 10", "Ada", "No 9", "eve"]
    ids = {name: ok(api.post("/subjects", json={"subject": name}))["subject_id"] for name in names}
    assert named(api) == names
    assert named(api, order="name") == ["Ada", "Émile", "eve", "No 9", "No 10", "zoe"]
    ok(api.delete(f"/subjects/{ids['eve']}"))
    ok(api.patch(f"/subjects/{ids['zoe']}", json={"label": "Bea"}))
    ok(api.patch(f"/subjects/{ids['Ada']}", json={"subject": "Yan"}))
    ok(api.post("/subjects", json={"subject": "Cy"}))
    assert named(api, order="label") == ["zoe", "Cy", "Émile", "No 9", "No 10", "Yan"]
    assert named(api, search="e") == ["zoe", "Émile"]
    assert refusal(api.get("/subjects", params={"order": "name", "after": "x_y"}))[0] == 422


def test_dates_suspend_a_subject_by_the_clock_and_erase_nothing(api):
    def soon():
        return (datetime.now(UTC) + timedelta(seconds=0.5)).isoformat()

    def decisions():
        replies = api.identify(photo(0)), api.verify(photo(0), subject="Ada")
        return {ok(reply)["decision"] for reply in replies}

    path = f"/subjects/{ok(api.enrol('Ada', photo(0), valid_from='2999-01-01'))['subject_id']}"
    assert decisions() == {"unknown"} and ok(api.get(path))["suspended"]
    assert refusal(api.patch(path, json={"valid_until": "2998-01-01"})) == (422, "invalid_request")
    ok(api.patch(path, json={"valid_from": soon()}))
    eventually(lambda: decisions() == {"match"})
    ok(api.patch(path, json={"valid_until": soon()}))
    eventually(lambda: decisions() == {"unknown"})
    assert ok(api.get(path)).items() >= {"suspended": True, "photos": 1}.items()
    later = ok(api.patch(path, json={"valid_until": "2999-03-10"}))
    assert (later["valid_until"], decisions()) == ("2999-03-11T00:00:00Z", {"match"})


def test_a_review_says_which_photo_is_poor(api):
    dark = io.BytesIO()
    Image.open(io.BytesIO(photo(0, 2))).point(lambda grey: grey // 4).save(dark, "PNG")
    path = f"/subjects/{ok(api.enrol('Ada', photo(0), photo(0, 1)))['subject_id']}/review"
    ok(api.enrol("Ada", dark.getvalue()))
    ok(api.enrol("Ada", photo(1), force=True))
    review = ok(api.get(path))
    assert [one["problems"] for one in review["photos"]] == [[], [], ["dark"], ["unlike_others"]]
    assert "three good ones" in review["advice"][0]
