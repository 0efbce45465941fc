import json
from contextlib import closing
from datetime import datetime

import pytest

from mien_service.storage import keys
from mien_service.storage.database import Database
from tests.support.api import ok, refusal
from tests.support.server import eventually


def test_a_key_for_a_misspelt_collection_is_refused(server, collection):
    api, misspelt = server.api(), collection.upper()
    ok(api.put(f"/collections/{collection}", json={}))
    door = {"name": "Side", "collection": misspelt}
    assert refusal(api.post("/keys", json=door)) == (422, "invalid_request")
    refused = server.run("keys", "create", "Side", "--collection", misspelt, check=False)
    assert (refused.returncode, refused.stdout, collection in refused.stderr) == (1, "", True)
    ok(api.put(f"/collections/{misspelt}", json={}))
    ok(api.post("/keys", json=door))


def test_a_key_for_a_collection_that_is_yet_to_be_made_comes_with_a_note(server, collection):
    made = server.run("keys", "create", "Side", "--collection", collection)
    assert f"nobody is enrolled in {collection}" in made.stderr
    assert ok(server.api(key=made.stdout.strip()).get("/keys/self"))["collection"] == collection


@pytest.mark.parametrize(
    ("fields", "door", "on_photos", "on_watch"),
    [
        ({}, True, True, True),
        ({"scopes": ["identify", "identify"]}, True, True, True),
        ({"require_live": False}, True, False, False),
        ({"scopes": ["identify", "enrol"]}, False, False, True),
        ({"scopes": ["admin"], "require_live": True}, False, True, True),
    ],
)
def test_a_door_requires_a_live_face_unless_told_otherwise(api, fields, door, on_photos, on_watch):
    made = ok(api.post("/keys", json={"name": "Side", **fields}))
    (key,) = (one for one in ok(api.get("/keys"))["items"] if one["id"] == made["id"])
    assert (key["is_door"], key["allow_unsure"]) == (door, False)
    assert (key["require_live"], key["watch_requires_live"]) == (on_photos, on_watch)
    assert ("no liveness check" in (made["notice"] or "")) == on_photos


def test_a_change_keeps_the_secret_and_the_other_fields(any_server, api):
    made = ok(api.post("/keys", json={"name": "Side"}))
    path, door = f"/keys/{made['id']}", any_server.api(key=made["key"])
    ok(api.patch(path, json={"allow_unsure": True}))
    ok(api.patch(path, json={"name": "Back"}))
    own = ok(door.get("/keys/self"))
    assert (own["name"], own["require_live"], own["allow_unsure"]) == ("Back", True, True)
    assert refusal(door.patch(path, json={"require_live": False})) == (403, "missing_scope")
    for wrong in ({"name": " "}, {"scopes": ["admin"]}):
        assert refusal(api.patch(path, json=wrong)) == (422, "invalid_request")
    ok(api.delete(path))
    assert refusal(api.patch(path, json={"name": "Again"})) == (409, "key_revoked")


def test_the_commands_make_and_change_a_door(server):
    made = server.run("keys", "create", "Night door", "--allow-unsure", "--json")
    key = json.loads(made.stdout)
    assert key["require_live"] and key["allow_unsure"] and "no liveness check" in made.stderr
    changed = server.run("keys", "change", key["id"], "--no-require-live", "--json")
    assert (
        json.loads(changed.stdout).items() >= {"require_live": False, "allow_unsure": True}.items()
    )


def test_when_a_key_was_last_seen_is_stored(any_server, api):
    def stored():
        with closing(Database(any_server.database)) as database, database.read() as connection:
            return keys.every(connection)[keys.digest(made["key"])].last_seen_at

    made = ok(api.post("/keys", json={"name": "Side"}))
    assert made["last_seen_at"] is None
    seen = ok(any_server.api(key=made["key"]).get("/keys/self"))["last_seen_at"]
    assert eventually(stored) == datetime.fromisoformat(seen)
