"""Filling a server with a little of everything, and reading all of it back, through the API."""

import hashlib

import pytest

from tests.support.api import ok
from tests.support.faces import photo, scene
from tests.support.server import eventually

COLLECTION = "Équipe 1"
NAMES = ["Ada", "Ольга", "=Grace O'Neil", "Disabled", "Erased"]
STRANGER = 6
NEW_ACTIONS = ("model.upgrade", "backup.write", "backup.restore")
CARD = ("name", "kind", "state", "pinned", "cues", "licence", "credits", "notes", "created_at")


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


def fill(server):
    """Returns the secrets of a live key and of a revoked one."""
    api, ids = server.api(COLLECTION), enrol_everybody(server)
    ok(api.put(f"/collections/{COLLECTION}", json={"max_fpir": 0.002, "keep_results_hours": 720}))
    ok(server.api().post("/subjects", json={"subject": "No photos"}))
    door = {"name": "Door", "collection": COLLECTION, "decision_only": True}
    live, revoked = (ok(api.post("/keys", json=door)) for _ in range(2))
    for person in range(len(NAMES)):
        ok(server.api(key=revoked["key"]).identify(photo(person, 3)))
    pair = scene((420, 260), (photo(0), 10, 10, 2), (photo(1), 220, 10, 2))
    ok(api.identify(pair, all_faces=True))
    ok(api.get("/identifications"))  # Which writes the results that are waiting.
    ok(api.delete(f"/keys/{revoked['id']}"))
    ok(api.patch(f"/subjects/{ids['Disabled']}", json={"disabled": True}))
    ok(api.delete(f"/subjects/{ids['Erased']}"))
    return live["key"], revoked["key"]


def answers(server, model=""):
    """The decision, name and best score for two photos of each person and of a stranger."""
    api = server.api(COLLECTION)
    eventually(lambda: api.identify(photo(0), model=model).is_success)
    people = [*range(len(NAMES)), STRANGER]
    probes = [photo(person, index) for index in (0, 3) for person in people]
    found = [ok(api.identify(probe, model=model)) for probe in probes]
    return [(one["decision"], one["subject"], one["matches"][0]["score"]) for one in found]


def assert_same_answers(now, before):
    """A successor need not score exactly alike, but another model would score far otherwise."""
    assert [one[:2] for one in now] == [one[:2] for one in before]
    assert [one[2] for one in now] == pytest.approx([one[2] for one in before], rel=0.1, abs=0.3)


def everything(server):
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
        "collections": collections,
        "subjects": subjects,
        "keys": listed("/keys"),
        "results": results,
        "answers": [ok(api.get(f"/identifications/{result['id']}")) for result in results],
        "versions": [{name: one[name] for name in CARD} for one in listed("/models")],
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
