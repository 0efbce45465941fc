"""In and out: attendance from stays, who is inside, and corrections."""

import random
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from mien_service.domain.periods import EARLIEST, LATEST
from mien_service.domain.stays import Passage, days
from mien_service.storage import collections
from mien_service.storage.database import Database
from tests.service.api.test_attendance import YEAR, every_page, sheet
from tests.support.api import ok, refusal

ZONE = "America/Los_Angeles"


def prepare(server, api, zone, *names):
    with closing(Database(server.database)) as database, database.write() as connection:
        # The API would begin by erasing what is over 90 days old.
        collections.change(connection, api.collection, time_zone=zone, keep_arrivals_days=3660)
    return {name: ok(api.post("/subjects", json={"subject": name}))["subject_id"] for name in names}


@pytest.fixture
def ids(any_server, api):
    """Of people with no photo."""
    return prepare(any_server, api, ZONE, "Ada", "Grace")


def add(api, subject, direction, time=None):
    entry = {"subject": subject, "direction": direction, "reason": "Signed the book"}
    return ok(api.post("/arrivals", json=entry | {"time": time and str(time)}))


def inside(api, **query):
    return [one["subject"] for one in every_page(api, "/presence", **query)]


def test_night_shifts_count_whole_on_the_local_day_they_began(api, ids):
    for direction, time in [
        *(("in", "01T22:00"), ("out", "02T06:00"), ("in", "02T22:00"), ("out", "03T01:30")),
        *(("in", "03T02:00"), (None, "03T03:00"), ("out", "03T06:00"), ("in", "03T22:00")),
    ]:
        add(api, "Ada", direction, f"{YEAR}-02-{time}")

    def rows(**query):
        found = every_page(api, "/attendance", limit=1, **query)
        return [(row["day"][-2:], row["hours"], row["missing_exit"]) for row in found]

    assert rows() == [("01", 8, False), ("02", 7.5, False), ("03", None, True)]
    assert rows(since=f"{YEAR}-02-02", until=f"{YEAR}-02-02") == [("02", 7.5, False)]
    assert [day for day, *_ in rows(tz="UTC")] == ["02", "03", "04"]
    first, _, last = sheet(api, "/attendance")
    assert first["stays"] == f"{YEAR}-02-01T22:00:00-08:00/{YEAR}-02-02T06:00:00-08:00"
    assert last["stays"] == f"{YEAR}-02-03T22:00:00-08:00/.."


def test_pages_agree_with_pairing_everything_at_once(api, ids):
    chance, expected = random.Random(1), []
    for name in ids:
        moment, passages = datetime(YEAR, 3, 5, tzinfo=UTC), []
        for direction in chance.choices(["in", "out", None], k=30):
            moment += timedelta(hours=chance.choice([1, 3, 9, 26]))
            add(api, name, direction, moment)
            passages.append(Passage(moment, direction))
        found = days(passages, ZoneInfo(ZONE), EARLIEST, LATEST).items()
        expected += [(str(day), name, len(own.times), len(own.stays)) for day, own in found]
    rows = every_page(api, "/attendance", limit=2)
    shown = [(row["day"], row["subject"], row["arrivals"], len(row["stays"])) for row in rows]
    assert sorted(shown) == sorted(expected)


def test_each_collection_has_its_own_days_in_one_list(any_server, api, ids, collection):
    other = any_server.api(f"{collection}-east")
    prepare(any_server, other, "Asia/Tokyo", "Ada")
    for client in (api, other):
        for time in ("06-01T23:30", "06-02T00:30", "06-02T23:30", "06-03T00:30"):
            add(client, "Ada", None, f"{YEAR}-{time}")
    day = {"since": f"{YEAR}-06-02", "until": f"{YEAR}-06-02"}
    found = every_page(any_server.api(), "/arrivals", **day)
    times = [one["created_at"][11:] for one in found if one["collection"].startswith(collection)]
    assert times == ["23:30:00-07:00", "23:30:00+09:00", "00:30:00-07:00", "00:30:00+09:00"]


def test_presence_follows_the_last_entry_that_counts(api, ids):
    long_ago = add(api, "Grace", "in", f"{YEAR}-01-05T09:00")
    entry = add(api, "Ada", "in")
    add(api, "Ada", "out", f"{YEAR}-01-05T17:00")
    add(api, "Ada", None)
    grace, ada = every_page(api, "/presence", limit=1)
    assert (grace["since"], grace["missing_exit"]) == (long_ago["created_at"], True)
    assert (ada["since"], ada["missing_exit"], ada["door"]) == (entry["created_at"], False, None)
    today = every_page(api, "/attendance", subject="Ada")[-1]
    assert (today["inside"], today["missing_exit"], today["hours"]) == (True, False, None)
    mistake = add(api, "Ada", "out")
    assert inside(api) == ["Grace"]
    ok(api.post(f"/arrivals/{mistake['id']}/strike", json={"reason": "The wrong person"}))
    assert inside(api) == ["Grace", "Ada"]
    ok(api.post(f"/subjects/{ids['Ada']}/merge", json={"into": ids["Grace"], "force": True}))
    assert [one["since"] for one in every_page(api, "/presence")] == [entry["created_at"]]
    ok(api.delete(f"/subjects/{ids['Grace']}"))
    assert inside(api) == []


def test_a_struck_arrival_stays_on_record_and_both_corrections_are_audited(api, ids):
    entry = add(api, "Ada", "in")
    path, why = f"/arrivals/{entry['id']}/strike", {"reason": "She was on leave"}
    struck = ok(api.post(path, json=why))
    assert struck == entry | {"struck_reason": why["reason"]}
    assert refusal(api.post(path, json=why)) == (409, "already_struck")
    assert every_page(api, "/arrivals") == every_page(api, "/attendance") == []
    assert every_page(api, "/arrivals", include_struck=True) == [struck]
    audit = ok(api.get("/audit", params={"target": ids["Ada"]}))["items"]
    assert [one["action"] for one in audit[:2]] == ["arrival.strike", "arrival.add"]


def test_a_download_is_audited_and_a_page_is_not(api, ids, collection):
    for path in ("/arrivals", "/attendance", "/presence", "/identifications"):
        ok(api.get(path))
        sheet(api, path)
    sheet(api, "/attendance", subject_id=ids["Ada"])

    def downloads(target):
        entries = ok(api.get("/audit", params={"target": target}))["items"]
        return [one["action"][:-7] for one in entries if one["action"].endswith(".export")]

    assert downloads(collection) == ["results", "presence", "attendance", "arrivals"]
    assert downloads(ids["Ada"]) == ["attendance"]


def test_bad_corrections_change_nothing(any_server, api, ids, collection):
    good = {"subject": "Ada", "direction": "in", "reason": "Signed the book"}
    for bad in (
        *({"reason": " "}, {"direction": "up"}, {"subject": None}, {"door": "Front"}),
        *({"time": "2999-01-01T09:00"}, {"time": "1990-01-01T09:00"}),
    ):
        assert refusal(api.post("/arrivals", json=good | bad)) == (422, "invalid_request"), bad
    assert refusal(api.post("/arrivals", json=good | {"subject": "Bob"}))[0] == 404
    assert every_page(api, "/arrivals") == []
    path = f"/arrivals/{add(api, 'Ada', 'in')['id']}/strike"
    for scopes, bound, status in (("arrivals", collection, 403), ("admin", "elsewhere", 404)):
        key = ok(api.post("/keys", json={"name": "Desk", "scopes": scopes, "collection": bound}))
        client = any_server.api(key=key["key"])
        entry = good | {"subject": None, "subject_id": ids["Ada"]}
        assert client.post("/arrivals", json=entry).status_code == status
        assert client.post(path, json={"reason": "No"}).status_code == status
        assert inside(client) == (["Ada"] if bound == collection else [])
    ok(api.put(f"/collections/{collection}", json={"keep_arrivals_days": 0}))
    assert refusal(api.post("/arrivals", json=good)) == (409, "arrivals_not_kept")
    assert inside(api) == []
