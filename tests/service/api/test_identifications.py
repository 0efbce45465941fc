import csv
import io
from datetime import datetime, timedelta

from tests.support.api import ok, refusal
from tests.support.faces import photo


def test_a_result_can_be_read_again_until_it_expires(api, collection):
    ok(api.enrol("Ada", photo(0)))
    answer = ok(api.identify(photo(0)))
    path = f"/identifications/{answer['id']}"
    assert ok(api.get(path)) == answer
    ok(api.put(f"/collections/{collection}", json={"keep_results_hours": 0}))
    assert refusal(api.get(path)) == (404, "unknown_identification")
    ok(api.identify(photo(0)))
    assert ok(api.get("/identifications"))["items"] == []


def test_the_list_says_who_came_through_which_door(any_server, api, collection):
    ok(api.enrol("=Ada", photo(0)))
    key = ok(api.post("/keys", json={"name": "Front door", "require_live": False}))
    first = ok(any_server.api(collection, key["key"]).identify(photo(0)))
    second = ok(api.identify(photo(7)))

    def listed(**query):
        return [entry["id"] for entry in ok(api.get("/identifications", params=query))["items"]]

    assert listed() == [second["id"], first["id"]]
    assert listed(key_id=key["id"]) == listed(subject="=Ada") == [first["id"]]
    assert listed(decision="unknown") == listed(since=second["created_at"]) == [second["id"]]
    assert listed(until=second["created_at"]) == [first["id"]]
    assert listed(after=ok(api.get("/identifications", params={"limit": 1}))["next"]) == [
        first["id"]
    ]
    table = api.get("/identifications", headers={"Accept": "text/csv"}).content.decode("utf-8-sig")
    rows = [(row["key_name"], row["subject"]) for row in csv.DictReader(io.StringIO(table))]
    assert rows == [("", ""), ("Front door", "'=Ada")]


def test_a_date_alone_includes_that_day(api):
    moment = datetime.fromisoformat(ok(api.identify(photo(0)))["created_at"])

    def count(until):
        return len(ok(api.get("/identifications", params={"until": until}))["items"])

    day = moment.date()
    assert [count(day), count(day - timedelta(days=1)), count(f"{day}T00:00:00")] == [1, 0, 0]
