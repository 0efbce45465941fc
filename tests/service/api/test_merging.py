"""Finding duplicates, and merging them."""

import json
from contextlib import closing

import sqlalchemy as sa

from mien_service.storage.database import Database
from mien_service.storage.tables import faces, now, templates
from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.results import add_arrivals


def enrolled(api, name, *photos, **details):
    return ok(api.enrol(name, *photos, **details))["subject_id"]


def merge(api, source, target, **fields):
    return api.post(f"/subjects/{source}/merge", json={"into": target, **fields})


def duplicates(api):
    found, cursor = [], ""
    while cursor is not None:
        page = ok(api.get("/subjects/duplicates", params={"after": cursor}))
        found, cursor = found + page["items"], page["next"]
    return [(one["subject"]["subject"], one["other"]["subject"], one["same_face"]) for one in found]


def test_duplicates_are_listed_once_and_merged_with_their_arrivals(any_server, api, collection):
    ada = enrolled(api, "Ada", photo(0), photo(0, 2), label="Countess")
    for person, name in enumerate(["Émile", "Grace", "emile"], 1):
        enrolled(api, name, photo(person))
    twin = enrolled(api, "A. Lovelace", photo(0), photo(0, 1), label="Other", consent="Signed")
    assert duplicates(api) == [("A. Lovelace", "Ada", True), ("emile", "Émile", False)]
    with closing(Database(any_server.database)) as database:
        add_arrivals(database, [(twin, now(), "Front"), (ada, now(), "Back")], collection)
    merged = ok(merge(api, twin, ada))
    assert (merged["photos"], merged["label"], merged["consent"]) == (3, "Countess", "Signed")
    assert refusal(api.get(f"/subjects/{twin}")) == (404, "unknown_subject")
    assert [one["subject"] for one in ok(api.get("/arrivals"))["items"]] == ["Ada", "Ada"]
    assert ok(api.identify(photo(0, 1)))["subject"] == "Ada"
    assert duplicates(api) == [("emile", "Émile", False)]


def test_a_merge_gives_nobody_access_that_they_did_not_have(any_server, api, collection):
    key = ok(api.post("/keys", json={"name": "Desk", "scopes": ["enrol"]}))["key"]
    desk = any_server.api(collection, key)
    ada, grace = enrolled(api, "Ada", photo(0)), enrolled(api, "Grace", photo(1))
    twin = enrolled(api, "Twin", photo(0))
    elsewhere = ok(any_server.api(f"{collection}-2").post("/subjects", json={"subject": "Ada"}))
    assert refusal(merge(desk, grace, ada)) == (409, "other_person")
    assert refusal(merge(desk, grace, ada, force=True)) == (403, "missing_scope")
    assert refusal(merge(desk, ada, ada)) == (422, "invalid_request")
    assert refusal(merge(desk, ada, elsewhere["subject_id"])) == (404, "unknown_subject")
    assert refusal(merge(any_server.api(), ada, elsewhere["subject_id"], force=True))[0] == 422
    dates = dict.fromkeys(["expires_at", "valid_from", "valid_until"], "2999-01-01")
    for field, value in {"disabled": True, **dates}.items():
        ok(api.patch(f"/subjects/{twin}", json={field: value}))
        assert refusal(merge(desk, twin, ada)) == (409, "would_lift_restriction")
        ok(api.patch(f"/subjects/{twin}", json={field: False if value is True else None}))
    assert api.names() == ["Ada", "Grace", "Twin"]
    assert ok(merge(api, grace, ada, force=True))["photos"] == 2


def test_the_commands_list_and_merge_duplicates(server, collection):
    api = server.api(collection)
    enrolled(api, "Ada", photo(0))
    enrolled(api, "Twin", photo(0), photo(0, 1))
    listed = server.run("subjects", "duplicates", "--collection", collection).stdout
    assert listed.splitlines()[-1].split()[:3] == ["Twin", "Ada", "face"]
    merged = server.run(
        "subjects", "merge", "Twin", "--into", "Ada", "-y", "--json", "--collection", collection
    )
    assert (json.loads(merged.stdout)["photos"], api.names()) == (2, ["Ada"])


def test_photos_that_cannot_be_compared_are_not_merged_unasked(any_server, api):
    ada, other = enrolled(api, "Ada", photo(0)), enrolled(api, "Other", photo(1))
    own = sa.select(faces.c.id).where(faces.c.subject_id == other)
    any_server.execute(templates.update().where(templates.c.face_id.in_(own)).values(usable=False))
    assert refusal(merge(api, other, ada)) == (409, "other_person")
    assert ok(merge(api, other, ada, force=True))["photos"] == 2
