from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.api import ok, refusal
from tests.support.faces import photo, scene
from tests.support.server import eventually
from tests.support.watching import watching

ADA, GRACE = 0, 1
ONLY_IT = [{"group": "it"}]
COMPREFACE = "/api/v1/recognition"


def frames(person, count=5):
    placed = ((photo(person, 2), 40 + 4 * step, 70, 2) for step in range(count))
    return [scene((640, 400), each, format="JPEG") for each in placed]


class Site:
    """Ada is in `it`, and Grace in no group."""

    def __init__(self, server, api):
        self.server, self.api, self.collection = server, api, api.collection
        self.ada = ok(api.enrol("Ada", *(photo(ADA, n) for n in range(3)), groups="IT"))
        self.grace = ok(api.enrol("Grace", *(photo(GRACE, n) for n in range(3))))

    def door(self, name="Vault", **fields):
        return ok(self.api.post("/doors", json={"name": name, **fields}))

    def key(self, door=None, **fields):
        own = {"door_id": door["id"]} if door else {"collection": self.collection}
        fields = {"name": "Tablet", "require_live": False, **own, **fields}
        return ok(self.api.post("/keys", json=fields))

    def at(self, door=None, **fields):
        return self.server.api(key=self.key(door, **fields)["key"])

    def change(self, person, **fields):
        ok(self.api.patch(f"/subjects/{person['subject_id']}", json=fields))

    def listed(self, path, **filters):
        return ok(self.api.get(path, params=filters))["items"]

    def refusal_to_watch(self, key, **query):
        with pytest.raises(InvalidStatus) as refused, watching(self.server, key["key"], **query):
            pass
        return refused.value.response.status_code


@pytest.fixture
def site(any_server, api):
    return Site(any_server, api)


def test_a_door_is_made_changed_and_removed(api, collection):
    night = {"group": "cleaners", "days": ["mon", "tue"], "from": "18:00", "until": "02:00"}
    door = ok(api.post("/doors", json={"name": "Front", "direction": "in", "allow": [night]}))
    assert (door["collection"], door["allow"], door["camera"]) == (collection, [night], None)
    assert (door["empty_groups"], "cleaners" in door["notice"]) == (["cleaners"], True)
    assert refusal(api.post("/doors", json={"name": "FRONT"})) == (409, "door_exists")
    ok(api.post("/subjects", json={"subject": "Bo", "groups": ["Cleaners"]}))
    path = f"/doors/{door['id']}"
    changed = ok(api.patch(path, json={"name": "Lobby", "direction": None}))
    renamed = {"name": "Lobby", "door": "Lobby", "direction": None}
    assert changed == door | renamed | {"empty_groups": [], "notice": None}
    assert ok(api.get("/doors"))["items"] == [changed]
    assert ok(api.get("/groups"))["items"] == [{"name": "Cleaners", "subjects": 1}]
    ok(api.delete(path))
    assert refusal(api.get(path)) == (404, "unknown_door")


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ({"days": ["mon", "funday"]}, "funday"),
        ({"days": []}, "days"),
        ({"from": "25:00"}, "25:00"),
        ({"until": "6pm"}, "6pm"),
        ({"from": "24:00"}, "24:00"),
        ({"from": "9:00", "until": "09:00"}, "09:00"),
        ({"to": "18:00"}, "to"),
        ({"group": " "}, "group"),
    ],
)
def test_a_bad_rule_is_named(server, collection, rule, named):
    door = {"name": "Front", "allow": [{"group": "it", **rule}]}
    reply = server.api(collection).post("/doors", json=door)
    assert (refusal(reply), named in reply.json()["detail"]) == ((422, "invalid_request"), True)


def test_only_null_opens_a_door_to_everybody(server, collection):
    api = server.api(collection)
    path = f"/doors/{ok(api.post('/doors', data={'name': 'Vault', 'allow': '[]'}))['id']}"
    for wrong in ("", " ", "{}", "it", "[null]", "false"):
        assert refusal(api.patch(path, data={"allow": wrong})) == (422, "invalid_request"), wrong
    assert ok(api.patch(path, data={"direction": "in"}))["allow"] == []
    assert ok(api.patch(path, data={"allow": "null"}))["allow"] is None


@pytest.mark.parametrize("zone", ["Mars/Olympus", "europe/london", "../etc/passwd", "Europe"])
def test_an_unknown_zone_is_named(server, collection, zone):
    reply = server.api().put(f"/collections/{collection}", json={"time_zone": zone})
    assert (refusal(reply), zone in reply.json()["detail"]) == ((422, "invalid_request"), True)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, "not_allowed"),
        ({"groups": ["it"], "disabled": True}, "disabled"),
        ({"groups": ["it"], "valid_until": "2020-01-01"}, "outside_dates"),
    ],
    ids=["not_allowed", "disabled", "outside_dates"],
)
def test_no_route_lets_a_refused_person_in_or_names_them(site, change, reason):
    site.change(site.grace, **change)
    key = site.key(site.door(allow=ONLY_IT), decision_only=False)
    door, face = site.server.api(key=key["key"]), photo(GRACE)
    face_id = site.grace["accepted"][0]["face_id"]
    first = door.identify(face)
    for reply in (
        first,
        door.get(f"/identifications/{first.json()['id']}"),
        door.identify(face, trial=True),
        door.identify(face, all_faces=True),
        door.post("/identify", files=[("images", face), ("images", photo(GRACE, 1))]),
        door.verify(face, subject="Grace"),
        door.verify(face, face_id=face_id),
    ):
        assert (ok(reply)["decision"], ok(reply)["reason"]) == ("unknown", reason), reply.url
        assert "Grace" not in reply.text and site.grace["subject_id"] not in reply.text
    for path in ("recognize", f"faces/{face_id}/verify"):
        reply = door.upload(f"{COMPREFACE}/{path}", file=face)
        assert (ok(reply)["result"][0]["reason"], "Grace" in reply.text) == (reason, False)
    assert refusal(door.verify(face, other_image=face)) == (403, "wrong_door")
    for secret in (key["key"], site.key(scopes=["admin"])["key"]):
        with watching(site.server, secret, collection=site.collection, door="Vault") as camera:
            *_, (last,) = seen = camera.play(frames(GRACE))
            assert (last["state"], last["reason"], camera.end()) == ("unknown", reason, [])
            assert "Grace" not in str(seen)
    assert site.listed("/arrivals") == []
    attempts = site.listed("/identifications", door="Vault")
    assert {(one["reason"], one["nearest"]) for one in attempts} == {(reason, "Grace")}
    assert ok(door.identify(photo(ADA)))["arrival"]["door"] == "Vault"


def test_hours_are_read_in_the_collections_zone(site):
    local = datetime.now(ZoneInfo("Asia/Tokyo"))
    opens, closes = (f"{local + timedelta(hours=n):%H:%M}" for n in (-1, 1))
    door = site.at(site.door(allow=[{"group": "it", "from": opens, "until": closes}]))
    for zone, reason in (("Asia/Tokyo", None), ("UTC", "not_allowed")):
        ok(site.api.patch(f"/collections/{site.collection}", json={"time_zone": zone}))
        assert ok(door.identify(photo(ADA)))["reason"] == reason
        assert site.listed(f"/subjects/{site.ada['subject_id']}/doors")[0]["reason"] == reason


def test_why_somebody_may_not_pass(site):
    def why(person, at):
        (answer,) = site.listed(f"/subjects/{person['subject_id']}/doors", at=at)
        return answer["allowed"], answer["detail"]

    ok(site.api.put(f"/collections/{site.collection}", json={"time_zone": "America/Denver"}))
    site.door(allow=[{"group": "it", "days": ["mon"], "from": "22:00", "until": "06:00"}])
    hours = "the group it on Mon from 22:00 until 06:00."
    assert why(site.ada, "2031-03-04T05:59") == (True, f"The door admits {hours}")
    late = f"It is Tuesday 06:00, and the door admits only {hours}"
    assert why(site.ada, "2031-03-04T13:00Z") == (False, late)
    assert why(site.grace, "2031-03-04T05:59") == (False, "They are not in the group it.")
    site.change(site.ada, valid_until="2031-03-03")
    assert why(site.ada, "2031-03-04T05:59")[1] == "Their access ended on 4 March 2031 at 00:00."


def test_a_camera_follows_a_change_of_rules_with_the_face_in_view(site):
    door = site.door(allow=[])
    path = f"/doors/{door['id']}"
    with watching(site.server, site.key(door)["key"]) as camera:
        assert camera.play(frames(ADA))[-1][0]["reason"] == "not_allowed"
        ok(site.api.patch(path, json={"allow": ONLY_IT, "name": "Server room"}))
        assert camera.play(frames(ADA))[-1][0]["subject"] == "Ada"
        assert [arrival["door"] for arrival in camera.arrivals] == ["Server room"]
        site.change(site.ada, groups=[])
        assert camera.play(frames(ADA, 1))[0][0]["subject"] is None


def test_a_key_speaks_only_for_its_own_doors(site, collection):
    vault, hall, porch = (site.door(f"{name} {collection}") for name in ("Vault", "Hall", "Porch"))
    cameras = site.key(hall, other_door_ids=[porch["id"]])
    assert (cameras["decision_only"], cameras["collection"]) == (True, collection)
    for door in (hall, porch):
        with watching(site.server, cameras["key"], door=door["name"]) as camera:
            camera.play(frames(ADA))
            assert [arrival["door"] for arrival in camera.arrivals] == [door["name"]]
    for key in (cameras, site.key(), site.key(collection=f"{collection}-other")):
        assert site.refusal_to_watch(key, door=vault["name"]) == 403
        assert site.refusal_to_watch(key, door=vault["name"].upper()) == 403
    assert site.refusal_to_watch(cameras, door="A new door") == 403
    assert site.listed("/arrivals", door=vault["name"]) == []


def test_a_plain_key_adds_doors_until_one_of_them_has_rules(site, collection):
    key, shed = site.key(name=f"Cameras {collection}", collection=None), f"Shed {collection}"
    assert (key["door"], key["decision_only"]) == (key["name"], False)
    with watching(site.server, key["key"], collection=collection, door=shed) as camera:
        camera.play(frames(GRACE))
        assert camera.end() == ["Grace"]
    (door,) = site.listed("/doors")
    assert door["name"] == shed and door["last_arrival_at"]
    ok(site.api.patch(f"/doors/{door['id']}", json={"allow": ONLY_IT, "name": "Store"}))
    assert site.refusal_to_watch(key, collection=collection, door=shed) == 403
    elsewhere = site.server.api(collection, key["key"]).identify(photo(GRACE))
    assert refusal(elsewhere) == (403, "wrong_door")


def test_a_plain_key_with_a_doors_name_gets_its_rules(site):
    site.door(allow=ONLY_IT)
    for bound in (site.collection, None):
        key = site.key(name="vault", collection=bound)["key"]
        answer = ok(site.server.api(site.collection, key).identify(photo(GRACE)))
        assert answer["reason"] == "not_allowed"


def test_one_collections_administrator_cannot_reach_anothers_doors(site, collection):
    door = site.door()
    other = site.at(scopes=["admin"], collection=f"{collection}-other")
    assert ok(other.get("/doors"))["items"] == []
    assert refusal(other.patch(f"/doors/{door['id']}", json={"allow": None}))[0] == 404
    assert refusal(other.get(f"/subjects/{site.ada['subject_id']}/doors"))[0] == 404
    assert refusal(other.post("/doors", json={"name": "A", "collection": collection}))[0] == 403


def test_a_target_and_a_key_follow_a_renamed_door(site):
    door = site.door()
    key = site.at(door)
    hook = {"url": "http://127.0.0.1:9/", "door": "Vault", "collection": site.collection}
    hook = ok(site.api.post("/webhooks", json=hook))
    ok(site.api.patch(f"/doors/{door['id']}", json={"name": "Safe"}))
    (hook,) = (one for one in site.listed("/webhooks") if one["id"] == hook["id"])
    ok(site.api.delete(f"/webhooks/{hook['id']}"))
    assert hook["door"] == ok(key.get("/keys/self"))["door"] == "Safe"


def test_a_key_ends_with_its_last_door(site):
    hall, porch = site.door("Hall"), site.door("Porch")
    key = site.at(hall, other_door_ids=[porch["id"]])
    ok(site.api.delete(f"/doors/{hall['id']}"))
    assert ok(key.get("/keys/self"))["door"] == "Porch"
    ok(site.api.delete(f"/doors/{porch['id']}"))
    assert refusal(key.identify(photo(ADA))) == (401, "unknown_key")


def test_keys_doors_and_targets_end_with_their_collection(site, collection):
    keys = site.at(site.door()), site.at(scopes=["enrol"])
    hook = {"url": "http://127.0.0.1:9/", "collection": collection}
    hook = ok(site.api.post("/webhooks", json=hook))
    ok(site.api.delete(f"/collections/{collection}"))
    assert {refusal(key.get("/keys/self")) for key in keys} == {(401, "unknown_key")}
    assert site.listed("/doors") == [] and hook["id"] not in site.api.get("/webhooks").text
    stale = site.api.patch(f"/collections/{collection}", json={"cooldown_seconds": 5})
    assert refusal(stale) == (404, "unknown_collection")


def test_a_decision_only_key_cannot_learn_who_is_enrolled(site):
    ok(site.api.post("/subjects", json={"subject": "No photo"}))
    door = site.at(site.door())
    for image in (b"x", photo(5)):
        replies = [door.verify(image, subject=name) for name in ("Ada", "Nobody", "No photo")]
        assert len({(reply.status_code, reply.text) for reply in replies}) == 1


def test_no_merge_gives_a_face_the_groups_of_another(site):
    door, desk = site.at(site.door(allow=ONLY_IT)), site.at(scopes=["enrol"])
    merge = desk.post(
        f"/subjects/{site.grace['subject_id']}/merge", json={"into": site.ada["subject_id"]}
    )
    rename = desk.put(f"{COMPREFACE}/subjects/Grace", json={"subject": "Ada"})
    assert (merge.status_code, rename.status_code) == (409, 400)
    assert ok(door.identify(photo(GRACE)))["reason"] == "not_allowed"


def test_training_again_through_compreface_keeps_groups_and_arrivals(site):
    door = site.at(site.door(allow=ONLY_IT), scopes=["identify", "enrol"])
    assert ok(door.identify(photo(ADA)))["subject"] == "Ada"
    assert ok(door.delete(f"{COMPREFACE}/faces", params={"subject": "Ada"})) == {"deleted": 3}
    ok(door.upload(f"{COMPREFACE}/faces", subject="Ada", file=photo(ADA)))
    assert ok(door.identify(photo(ADA)))["subject"] == "Ada"
    assert [arrival["subject"] for arrival in site.listed("/arrivals")] == ["Ada"]


def test_a_key_expires_by_the_clock(server):
    api = server.api()
    made = ok(api.post("/keys", json={"name": "Auditor", "scopes": ["audit"]}))
    auditor, path = server.api(key=made["key"]), f"/keys/{made['id']}"
    assert ok(auditor.get("/audit"))["items"] and refusal(auditor.get("/subjects"))[0] == 403
    assert refusal(api.patch(path, json={"expires_at": "2020-01-01"}))[0] == 422
    soon = datetime.now(UTC) + timedelta(seconds=2)
    ok(api.patch(path, json={"expires_at": soon.isoformat()}))
    eventually(lambda: "expired" in auditor.get("/keys/self").json().get("detail", ""))
    ok(api.patch(path, json={"expires_at": None}))
    assert ok(auditor.get("/keys/self"))["expires_at"] is None
