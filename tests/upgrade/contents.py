"""Filling a server with a little of everything, and reading all of it back, through the API."""

import hashlib

from tests.support.api import ok
from tests.support.faces import photo, scene
from tests.support.server import START_SECONDS, eventually

COLLECTION = "Équipe 1"
NAMES = ["Ada", "Ольга", "=Grace O'Neil", "Disabled", "Erased"]
STRANGER = 6
CLEAR_MARGIN = 2
"""How far above the threshold a match must have been for its successor to owe it."""
NEW_ACTIONS = ("model.upgrade", "backup.write", "backup.restore", "database.encrypt")
STANDING = ("name", "kind", "state", "pinned", "created_at")


def enrol_everybody(server):
    api = server.api(COLLECTION)
    ids = {}
    for person, name in enumerate(NAMES):
        details = {
            "label": f"{name}, Esq.",
            "consent": "Signed\non paper",
            "expires_at": "2999-01-01",
        }
        photos = [photo(person, index) for index in range(3)]
        ids[name] = ok(api.enrol(name, *photos, **details))["subject_id"]
    return ids


def fill(server, *, with_events):
    """Returns the secrets of a live key and of a revoked one."""
    api, ids = server.api(COLLECTION), enrol_everybody(server)
    ok(api.put(f"/collections/{COLLECTION}", json={"max_fpir": 0.002, "keep_results_hours": 720}))
    ok(server.api().post("/subjects", json={"subject": "No photos"}))
    door = {"name": "Door", "collection": COLLECTION, "decision_only": True}
    live = ok(api.post("/keys", json=door))
    revoked = ok(api.post("/keys", json=door | ({"require_live": False} if with_events else {})))
    ok(api.post("/keys", json={"name": "Archive"}))
    for person in range(len(NAMES)):
        ok(server.api(key=revoked["key"]).identify(photo(person, 3)))
    if with_events:
        ok(api.patch(f"/subjects/{ids[NAMES[0]]}", json={"valid_until": "2998-01-01"}))
        hook = {"url": f"{server.url}/nowhere", "name": "Relay", "door": "Another door"}
        ok(api.post("/webhooks", json=hook))
    pair = scene((420, 260), (photo(0), 10, 10, 2), (photo(1), 220, 10, 2))
    ok(api.identify(pair, all_faces=True))
    ok(api.get("/identifications"))  # Which writes the results that are waiting.
    ok(api.delete(f"/keys/{revoked['id']}"))
    ok(api.patch(f"/subjects/{ids['Disabled']}", json={"disabled": True}))
    ok(api.delete(f"/subjects/{ids['Erased']}"))
    return live["key"], revoked["key"]


def answers(server, model=""):
    """For two photos of each person and of a stranger: who they are, and the reply."""
    api = server.api(COLLECTION)
    eventually(lambda: api.identify(photo(0), model=model).is_success, START_SECONDS)
    eventually(lambda: "deriving" not in {card["state"] for card in cards(server)}, START_SECONDS)
    people = {**dict(enumerate(NAMES[:3])), 3: None, 4: None, STRANGER: None}
    return [
        (name, ok(api.identify(photo(person, index), model=model)))
        for person, name in people.items()
        for index in (0, 3)
    ]


def assert_same_people_named(now, before):
    """A successor may be calibrated anew, so a match by a hair may become `unknown`."""
    for (name, new), (_, old) in zip(now, before, strict=True):
        clear = old["matches"][0]["score"] >= old["threshold"] + CLEAR_MARGIN
        assert new["subject"] in ({name} if clear else {name, None}), (old, new)
        if old["subject"]:
            assert new["matches"][0]["subject"] == old["subject"]


def cards(server):
    return ok(server.api().get("/models"))["items"]


def assert_same_model(now, before):
    """A successor may add to its card. A hybrid's notes hold the hashes of its networks."""
    for field in ("kind", "cues", "licence"):
        assert now[field] == before[field]
    assert set(before["credits"]) <= set(now["credits"])
    assert before["notes"] in now["notes"]


def switch(server, path):
    api = server.api()
    name = ok(api.post(path, params={"wait": 0}))["name"]
    eventually(lambda: ok(api.get(f"/models/{name}"))["state"] == "active", START_SECONDS)


def everything(server, *, with_events):
    """A key's notice is not stored, and its words may change."""
    api = server.api()

    def listed(path, **query):
        page = ok(api.get(path, params=query))
        assert page["next"] is None
        return page["items"]

    collections = listed("/collections")
    subjects = [
        ok(api.get(f"/subjects/{subject['subject_id']}"))
        for collection in collections
        for subject in listed("/subjects", collection=collection["name"])
    ]
    results = listed("/identifications")
    audit = listed("/audit", limit=1000)
    return {
        **{path: listed(path) for path in ("/arrivals", "/webhooks") if with_events},
        "collections": collections,
        "subjects": subjects,
        "keys": [key | {"notice": None} for key in listed("/keys")],
        "results": results,
        "answers": [ok(api.get(f"/identifications/{result['id']}")) for result in results],
        "versions": [{name: one[name] for name in STANDING} for one in listed("/models")],
        "audit": [one for one in audit if one["action"] not in (*NEW_ACTIONS, "face.view")],
        "crops": [
            hashlib.sha256(api.get(f"/faces/{face['face_id']}/image").content).hexdigest()
            for subject in subjects
            for face in subject["faces"]
        ],
    }


def without_new_fields(now, before):
    """A later release may add fields to a reply."""
    if isinstance(now, dict) and isinstance(before, dict):
        return {name: without_new_fields(now[name], before[name]) for name in before if name in now}
    if isinstance(now, list) and isinstance(before, list) and len(now) == len(before):
        return list(map(without_new_fields, now, before))
    return now
