import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from tests.support.api import ok, refusal
from tests.support.faces import blank, photo, saved, scene, variant


def test_each_photo_gets_a_verdict(api):
    second, third = variant(photo(0), 2), variant(photo(0), 3)
    reply = api.enrol("Ada", photo(0), blank(), b"no image", photo(0), second)
    assert reply.status_code == 201
    accepted, rejected = reply.json()["accepted"], reply.json()["rejected"]
    assert [(one["index"], one["duplicate"]) for one in accepted] == [
        (0, False),
        (3, True),
        (4, False),
    ]
    assert accepted[0]["face_id"] == accepted[1]["face_id"]
    assert [(one["index"], one["code"]) for one in rejected] == [
        (1, "no_face"),
        (2, "unsupported_image"),
    ]
    assert "images[2]" in rejected[1]["detail"]
    again = ok(api.enrol("Ada", second, third))
    assert [one["duplicate"] for one in again["accepted"]] == [True, False]
    assert ok(api.get(f"/subjects/{again['subject_id']}"))["photos"] == 3


def test_without_a_usable_photo_nothing_is_stored(api, collection):
    reply = api.enrol("Ada", b"no image", blank())
    assert refusal(reply)[0] == 422
    assert len(reply.json()["rejected"]) == 2
    assert api.names() == []
    assert refusal(api.get(f"/collections/{collection}")) == (404, "unknown_collection")


def photos_of(person, count=3):
    return [photo(person, index) for index in range(count)]


def test_another_persons_photos_are_refused_whole_and_change_nothing(api):
    ada = ok(api.enrol("1001", *photos_of(0), label="Ada", consent="Signed"))["subject_id"]
    for person in (1, 2, 3):
        reply = api.enrol("1001", *photos_of(person), label="Somebody else", consent="None")
        assert refusal(reply) == (422, "other_person")
    kept = ok(api.get(f"/subjects/{ada}"))
    assert (kept["label"], kept["consent"], kept["photos"]) == ("Ada", "Signed", 3)
    assert ok(api.enrol("1001", photo(0, 3), photo(0, 4)))["rejected"] == []


def test_a_mixed_set_for_a_new_subject_keeps_one_person(api):
    reply = ok(api.enrol("Ada", *photos_of(1, 2), *photos_of(0), photo(2)))
    assert [each["index"] for each in reply["accepted"]] == [2, 3, 4]


def test_only_an_administrator_can_force_a_changed_appearance(any_server, api, collection):
    ok(api.enrol("Ada", *photos_of(0)))
    key = ok(api.post("/keys", json={"name": "Desk", "scopes": ["enrol"]}))["key"]
    desk = any_server.api(collection, key)
    assert refusal(desk.enrol("Ada", *photos_of(1), force=True)) == (403, "missing_scope")
    assert len(ok(api.enrol("Ada", *photos_of(1), force=True))["accepted"]) == 3


def test_two_people_enrolled_at_once_under_one_name_do_not_both_get_in(api):
    with ThreadPoolExecutor(2) as pool:
        replies = pool.map(lambda person: api.enrol("1001", *photos_of(person)), (0, 1))
        assert sorted(reply.status_code for reply in replies) == [201, 422]


def test_a_disabled_subjects_face_is_reported_under_a_new_name(api):
    ada = ok(api.enrol("Ada", photo(0)))["subject_id"]
    ok(api.patch(f"/subjects/{ada}", json={"disabled": True}))
    assert ok(api.enrol("Grace", photo(0)))["accepted"][0]["also_enrolled_as"] == "Ada"


@pytest.mark.parametrize("others", [0, 4])
def test_one_person_under_two_names_is_ambiguous(api, others):
    ok(api.enrol("Ada", photo(4), photo(4, 1)))
    ok(api.enrol("Lovelace", photo(4, 2), photo(4, 3)))
    for person in range(others):
        ok(api.enrol(str(person), photo(person)))
    answer = ok(api.identify(photo(4, 4)))
    assert answer["decision"] == "ambiguous"
    assert {match["subject"] for match in answer["matches"][:2]} == {"Ada", "Lovelace"}


def test_several_faces_need_a_hint_but_a_bystander_does_not(api):
    pair = scene((560, 280), (photo(0), 20, 20, 2), (photo(1), 340, 20, 2))
    assert refusal(api.enrol("Grace", pair)) == (422, "several_faces")
    assert ok(api.enrol("Grace", pair, noses=[[432, 150]]))["accepted"][0]["face"]["box"][0] > 300
    passing = scene((560, 380), (photo(0), 20, 20, 3), (photo(1), 420, 20, 1))
    assert ok(api.enrol("Ada", passing))["accepted"][0]["face"]["box"][2] < 340


def test_the_crop_has_a_margin_and_no_metadata(api):
    exif = Image.Exif()
    exif[0x010F] = "A camera's maker"
    large = Image.open(io.BytesIO(scene((3000, 2400), (photo(0), 1000, 600, 8))))
    face_id = ok(api.enrol("Ada", saved(large, "JPEG", exif=exif)))["accepted"][0]["face_id"]
    crop = api.get(f"/faces/{face_id}/image").content
    assert b"maker" not in crop
    left, _, right, _ = ok(api.identify(crop))["face"]["box"]
    assert 200 <= right - left <= 300
    assert left > 80
    assert ok(api.identify(crop))["subject"] == "Ada"


@pytest.mark.parametrize("name", ["李雷", "a/b", "50%", "..", "<b>", "=1+1", "'; --", "x" * 200])
def test_any_name_lasts_from_enrolment_to_erasure(api, name):
    subject_id = ok(api.enrol(name, photo(0)))["subject_id"]
    assert ok(api.identify(photo(0)))["subject"] == name
    assert len(ok(api.get("/subjects", params={"subject": name}))["items"]) == 1
    ok(api.delete(f"/subjects/{subject_id}"))
    assert api.names() == []


def test_spellings_of_a_name_are_one_subject(api):
    ok(api.enrol("Jos\u00e9", photo(0)))
    ok(api.enrol(" Jose\u0301 ", variant(photo(0), 1)))
    assert api.names() == ["Jos\u00e9"]


def test_concurrent_enrolment_of_a_new_name_makes_one_subject(api):
    with ThreadPoolExecutor(16) as pool:
        replies = list(
            pool.map(lambda n: ok(api.enrol("Ada", variant(photo(0), n % 4))), range(16))
        )
    (subject,) = ok(api.get("/subjects"))["items"]
    assert {reply["subject_id"] for reply in replies} == {subject["subject_id"]}
    assert subject["photos"] == 4


def test_sixteen_clients_get_the_answers_that_one_gets(api):
    for person in range(6):
        ok(api.enrol(str(person), photo(person), photo(person, 1)))
    probes = [photo(person, index) for person in range(8) for index in (2, 3)]

    def ask(probe):
        answer = ok(api.identify(probe))
        return answer["decision"], answer["matches"], answer["face"]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, probes * 3)) == [ask(probe) for probe in probes] * 3


def test_a_portrait_means_the_person_it_is_framed_on(api):
    portrait = scene((500, 400), (photo(0), 146, 60, 2.2), (photo(1), 335, 40, 2.5))
    enrolled = ok(api.enrol("Ada", portrait))["accepted"][0]["face"]["box"]
    assert enrolled[0] < 250 < enrolled[2]
    assert ok(api.identify(portrait))["face"]["box"] == pytest.approx(enrolled, abs=4)
    group = scene((560, 400), *((photo(n), 186 * n - 10, 60, 2.2) for n in range(3)))
    assert refusal(api.enrol("Grace", group)) == (422, "several_faces")
