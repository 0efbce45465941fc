from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from hashlib import sha256

import pytest

from mien_service.storage import tables, traces
from mien_service.storage.database import Database
from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.server import eventually


@pytest.fixture
def look_up(any_server, collection):
    def look(*texts):
        with closing(Database(any_server.database)) as database, database.read() as connection:
            found = traces.look_up(connection, collection, texts)
        return [found.get(text, "no trace") for text in texts]

    return look


def added(api, name, **details):
    return ok(api.post("/subjects", json={"subject": name, **details}))["subject_id"]


@pytest.mark.parametrize(
    "given", [["Staff", "cleaners", "staff"], "Staff, cleaners", '["Staff", " cleaners"]']
)
def test_groups_come_in_any_form_and_stay_until_they_are_replaced(api, given):
    path = f"/subjects/{ok(api.enrol('Ada', photo(0), groups=given))['subject_id']}"
    ok(api.enrol("Ada", photo(0, 1), groups=""))
    assert ok(api.patch(path, json={"label": "Ada L."}))["groups"] == ["cleaners", "Staff"]
    assert ok(api.patch(path, json={"groups": ["IT"]}))["groups"] == ["IT"]
    assert ok(api.patch(path, json={"groups": None}))["groups"] == []
    for bad in ([""], [["IT"]], [str(number) for number in range(101)], {"IT": 1}):
        assert refusal(api.patch(path, json={"groups": bad})) == (422, "invalid_request")


def test_a_merge_gives_no_face_a_group(api):
    ada = ok(api.enrol("Ada", photo(0), groups="staff"))["subject_id"]
    twin = ok(api.enrol("Twin", photo(0, 1), groups="vault"))["subject_id"]
    assert ok(api.post(f"/subjects/{twin}/merge", json={"into": ada}))["groups"] == ["staff"]
    into = {"into": added(api, "No photo", groups=["staff", "vault"])}
    assert refusal(api.post(f"/subjects/{ada}/merge", json=into)) == (409, "would_lift_restriction")


@pytest.mark.parametrize(
    ("zone", "given", "stored"),
    [
        ("America/Los_Angeles", "2031-01-04", "2031-01-05T08:00:00Z"),
        ("America/Los_Angeles", "2031-03-09", "2031-03-10T07:00:00Z"),
        ("America/Santiago", "2031-09-06", "2031-09-07T04:00:00Z"),
        ("Asia/Tokyo", "2031-01-04T17:00", "2031-01-04T08:00:00Z"),
        ("Asia/Tokyo", "2031-01-04T17:00+01:00", "2031-01-04T16:00:00Z"),
    ],
)
def test_a_last_day_lasts_through_the_local_day(api, collection, zone, given, stored):
    ok(api.put(f"/collections/{collection}", json={"time_zone": zone}))
    ada = ok(api.post("/subjects", json={"subject": "Ada", "valid_until": given}))
    grace = ok(api.patch(f"/subjects/{added(api, 'Grace')}", json={"valid_until": given}))
    assert (ada["valid_until"], grace["valid_until"], ada["time_zone"]) == (stored, stored, zone)


def test_photos_are_added_by_id_whatever_the_name_has_become(api):
    ada = ok(api.enrol("Ada", photo(0), consent="On paper"))["subject_id"]
    before = ok(api.patch(f"/subjects/{ada}", json={"subject": "Augusta"}))
    assert ok(api.enrol("Ada", photo(0, 1), subject_id=ada))["subject"] == "Augusta"
    after = ok(api.get(f"/subjects/{ada}"))
    assert after == before | {"photos": 2, "faces": after["faces"]}
    assert refusal(api.enrol("", photo(0, 2), subject_id=ada, consent="New"))[0] == 422
    ok(api.delete(f"/subjects/{ada}"))
    assert refusal(api.enrol("", photo(0, 2), subject_id=ada)) == (404, "unknown_subject")
    assert refusal(api.enrol("", photo(0, 2))) == (422, "invalid_request")


def test_a_unique_face_is_stored_under_one_name_even_if_disabled_or_sent_at_once(api):
    for person in (1, 2, 3):
        ok(api.enrol(f"Other {person}", photo(person), unique=True))
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda name: api.enrol(name, photo(0), unique=True), "ABC"))
    (first,) = (reply.json() for reply in replies if reply.is_success)
    ok(api.patch(f"/subjects/{first['subject_id']}", json={"disabled": True}))
    again = api.enrol("D", photo(0), photo(0, 7), unique=True, dry_run=True)
    assert refusal(again) == (422, "known_face")
    assert [one["also_enrolled_as"] for one in again.json()["rejected"]] == [first["subject"]] * 2
    assert len(api.names()) == 4


def test_former_names_lead_to_whoever_stays_and_then_to_nobody(api, collection, look_up):
    twin = ok(api.enrol("0101", photo(0)))["subject_id"]
    ada = ok(api.enrol("Ada", photo(0, 1), photo(0, 2)))["subject_id"]
    ok(api.patch(f"/subjects/{twin}", json={"subject": "Zoë"}))
    ok(api.post(f"/subjects/{twin}/merge", json={"into": ada}))
    names = [traces.of_name(name) for name in ("101", "ZOE", "Ada")]
    assert look_up(*names) == [ada, ada, "no trace"]

    kept, erased = (sha256(photo(0, index)).hexdigest() for index in (1, 2))
    face = ok(api.enrol("Ada", photo(0, 2)))["accepted"][0]["face_id"]
    ok(api.delete(f"/faces/{face}"))
    assert look_up(traces.of_erased_photo(ada, erased)) == [ada]
    ok(api.delete(f"/subjects/{ada}"))
    assert look_up(*names, traces.of_photo(kept)) == [None] * 4
    ok(api.enrol("Ada", photo(0, 1)))
    ok(api.delete(f"/collections/{collection}"))
    assert look_up(*names) == ["no trace"] * 3


def test_a_trace_is_removed_when_its_time_is_over(api, any_server, collection, look_up):
    ok(api.delete(f"/subjects/{added(api, 'Ada')}"))
    table = tables.history.traces
    own = table.c.collection == collection

    def stored():
        with closing(Database(any_server.database)) as database, database.read() as connection:
            return connection.execute(table.select().where(own)).all()

    (trace,) = stored()
    assert round((trace.until - trace.created_at) / timedelta(days=1)) == 365
    any_server.execute(table.update().where(own).values(until=tables.now()))
    assert look_up(traces.of_name("Ada")) == ["no trace"]
    eventually(lambda: not stored())


def test_the_command_says_where_else_an_erased_name_is(server, collection):
    name, other = f"Ada {collection}", f"{collection}-vault"
    added(server.api(other), name)
    details = ["--groups", "staff, IT", "--valid-until", "2031-01-04", "--collection", collection]
    shown = server.run("subjects", "add", name, *details).stdout
    assert "IT, staff" in shown
    assert "last day 2031-01-04" in shown
    said = server.run("subjects", "erase", name, "--yes", "--collection", collection).stdout
    assert f"still enrolled in: {other}." in said
