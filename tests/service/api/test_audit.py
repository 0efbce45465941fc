import csv
import io

import pytest

from tests.support.api import ok, refusal
from tests.support.faces import photo


@pytest.fixture
def auditor(any_server, api):
    key = ok(api.post("/keys", json={"name": "Auditor", "scopes": ["audit"]}))
    return any_server.api(key=key["key"])


def entries(auditor, **filters):
    return ok(auditor.get("/audit", params=filters))["items"]


def test_it_says_which_fields_changed_and_holds_no_value(api, auditor, collection):
    name = f"Ada {collection}"
    ada = ok(api.post("/subjects", json={"subject": name, "label": "Countess"}))["subject_id"]
    change = {"label": "Countess", "consent": "Signed", "groups": ["vault"]}
    for _ in range(2):
        ok(api.patch(f"/subjects/{ada}", json=change))
    found = entries(auditor, subject=name)
    assert [(one["action"], one["fields"], one["collection"]) for one in found] == [
        ("subject.change", ["consent", "groups"], collection),
        ("subject.create", ["label"], collection),
    ]
    assert not any(value in str(found) for value in ("Ada", "Countess", "Signed", "vault"))

    changed_at = found[0]["created_at"]
    assert entries(auditor, subject_id=ada, since=changed_at) == found[:1]
    assert entries(auditor, subject_id=ada, until=changed_at) == found[1:]
    assert entries(auditor, subject_id=ada, until=changed_at[:10]) == found
    assert refusal(auditor.get("/audit?since=2031-01-05&until=2031-01-01"))[0] == 422
    ok(api.delete(f"/subjects/{ada}"))
    assert entries(auditor, subject=name) == []
    assert [one["collection"] for one in entries(auditor, subject_id=ada)] == [None] * 3


def test_a_persons_entries_include_what_was_done_with_their_photos(api, auditor):
    ada = ok(api.enrol("Ada", photo(0), photo(0, 1)))
    viewed, erased = (one["face_id"] for one in ada["accepted"])
    assert api.get(f"/faces/{viewed}/image").is_success
    ok(api.delete(f"/faces/{erased}"))
    found = entries(auditor, subject_id=ada["subject_id"])
    assert [(one["action"], one["fields"]) for one in found] == [
        ("subject.change", ["photos"]),
        ("face.view", []),
        ("subject.enrol", ["photos"]),
    ]


@pytest.mark.parametrize(
    ("path", "action"),
    [
        ("/arrivals", "arrivals.export"),
        ("/attendance", "attendance.export"),
        ("/identifications", "results.export"),
    ],
)
def test_a_download_is_recorded(api, auditor, collection, path, action):
    assert api.get(path, params={"format": "csv"}).is_success
    assert [one["action"] for one in entries(auditor, target=collection)] == [action]


def test_it_is_saved_as_csv_by_a_key_that_can_do_nothing_else(api, auditor):
    details = {"subject": "Ada", "label": "A", "consent": "B"}
    ada = ok(api.post("/subjects", json=details))["subject_id"]
    saved = auditor.get("/audit", params={"subject_id": ada, "format": "csv"})
    (row,) = csv.DictReader(io.StringIO(saved.content.decode("utf-8-sig")))
    assert (row["action"], row["target"], row["fields"]) == ("subject.create", ada, "consent label")
    assert entries(auditor, action="audit.export", limit=1)[0]["key_name"] == "Auditor"
    assert "audit.export" in ok(auditor.get("/audit/choices"))["actions"]
    for path in ("/subjects", "/arrivals", "/keys", f"/subjects/{ada}/export"):
        assert refusal(auditor.get(path)) == (403, "missing_scope")
