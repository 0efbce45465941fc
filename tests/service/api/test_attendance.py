"""Reading arrivals and attendance."""

import csv
import io
import random
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from mien_service.storage import collections
from mien_service.storage.database import Database
from tests.support.api import ok, refusal
from tests.support.results import add_arrivals

YEAR = datetime.now(UTC).year - 1


@pytest.fixture
def arrive(any_server, api, collection):
    """Stores visits, each a name, a time and a door."""
    ids = {}

    def store(*visits):
        for name in {name for name, _, _ in visits} - set(ids):
            ids[name] = ok(api.post("/subjects", json={"subject": name}))["subject_id"]
        add_arrivals(database, [(ids[name], *rest) for name, *rest in visits], collection)

    with closing(Database(any_server.database)) as database:
        with database.write() as connection:  # The API would erase what is over 90 days old.
            collections.change(connection, collection, keep_arrivals_days=3660, time_zone="UTC")
        yield store


def at(month, day, hour, minute=0):
    return datetime(YEAR, month, day, hour, minute, tzinfo=UTC)


def every_page(api, path, **query):
    found, cursor = [], ""
    while cursor is not None:
        page = ok(api.get(path, params={**query, "after": cursor}))
        found, cursor = found + page["items"], page["next"]
    return found


def sheet(api, path, **query):
    reply = api.get(path, params={**query, "format": "csv"})
    assert reply.headers["content-type"].startswith("text/csv")
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def changes_of_offset(zone):
    hours = [at(1, 1, 0) + timedelta(hours=number) for number in range(365 * 24)]
    offsets = [hour.astimezone(zone).utcoffset() for hour in hours]
    return [
        hour for hour, *pair in zip(hours, offsets, offsets[1:], strict=False) if len({*pair}) > 1
    ]


@pytest.mark.parametrize(
    "tz",
    [
        "Europe/London",
        "America/Santiago",
        "America/Havana",
        "Australia/Lord_Howe",
        "Asia/Kathmandu",
    ],
)
def test_attendance_agrees_with_the_local_date_of_each_arrival(api, arrive, tz):
    zone, chance = ZoneInfo(tz), random.Random(tz)
    visits = [
        (
            name,
            moment + timedelta(minutes=15 * quarter, microseconds=chance.choice([-1, 0])),
            "Front",
        )
        for moment in [*changes_of_offset(zone), at(1, 1, 0)]
        for quarter in range(-130, 130)
        for name in chance.sample("ABC", chance.randrange(3))
    ]
    arrive(*visits)
    days = defaultdict(list)
    for name, moment, _ in visits:
        days[moment.astimezone(zone).date().isoformat(), name].append(moment)
    found = every_page(api, "/attendance", tz=tz, limit=7)
    assert sorted((row["day"], row["subject"]) for row in found) == sorted(days)
    assert [row["day"] for row in found] == sorted(row["day"] for row in found)
    for row in found:
        times = days[row["day"], row["subject"]]
        assert row["first"].startswith(row["day"]) and row["last"].startswith(row["day"])
        assert [datetime.fromisoformat(row[end]) for end in ("first", "last")] == [
            min(times),
            max(times),
        ]
        assert (row["hours"], row["stays"], row["arrivals"]) == (None, [], len(times))
    day = found[len(found) // 2]["day"]
    that_day = [row for row in found if row["day"] == day]
    assert every_page(api, "/attendance", tz=tz, since=day, until=day) == that_day
    log = every_page(api, "/arrivals", tz=tz, since=day, until=day, limit=40)
    assert len({one["id"] for one in log}) == sum(row["arrivals"] for row in that_day)


def test_filters_and_spreadsheets(api, arrive):
    arrive(
        ("=Ada", at(7, 1, 8), "Front"),
        ("Ольга", at(7, 1, 9), "Front"),
        ("=Ada", at(7, 1, 17), "Back"),
    )

    def hours(**query):
        return [one["created_at"][11:13] for one in every_page(api, "/arrivals", limit=1, **query)]

    assert hours() == ["17", "09", "08"]
    assert hours(door="Front") == ["09", "08"]
    assert hours(subject="=Ada", door="Front") == ["08"]
    assert hours(search="ОЛЬ") == ["09"]
    assert hours(search="Nobody") == hours(subject="Nobody") == hours(key_id="other") == []
    assert hours(since=f"{YEAR}-07-01T10:00", tz="Europe/London") == ["18", "10"]
    assert hours(until=f"{YEAR}-07-01T09:00Z", tz="Europe/London") == ["09"]
    assert [row["subject"] for row in sheet(api, "/arrivals")] == ["'=Ada", "Ольга", "'=Ada"]
    ada, _ = sheet(api, "/attendance", tz="Europe/London")
    assert (ada["first"], ada["hours"]) == (f"{YEAR}-07-01T09:00:00+01:00", "")
    assert [row["arrivals"] for row in sheet(api, "/attendance", door="Back")] == ["1"]


def test_polling_gives_each_arrival_once_even_if_it_was_written_late(api, arrive):
    page = ok(api.get("/arrivals"))
    for hour in (9, 10, 8):
        arrive(("Ada", at(7, 1, hour), f"{hour}"))
        page = ok(api.get("/arrivals", params={"newer_than": page["latest"]}))
        assert [one["door"] for one in page["items"]] == [f"{hour}"]
    assert ok(api.get("/arrivals", params={"newer_than": page["latest"]})) == {**page, "items": []}


@pytest.mark.parametrize("path", ["/arrivals", "/attendance"])
def test_bad_queries_are_refused(api, path):
    zones = [
        "Mars/Olympus",
        "../../etc/passwd",
        "Europe",
        "+01:00",
        "zone.tab",
        "x" * 200,
        "é" * 200,
    ]
    cursors = ["x", "1_2_3", "x_y"]
    for query in (
        *({"tz": tz} for tz in zones),
        *({"after": after} for after in cursors),
        {"since": "2020-01-03", "until": "2020-01-01"},
        {"employee": "1"},
    ):
        assert refusal(api.get(path, params=query)) == (422, "invalid_request"), query
    for tz in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):
        ok(api.get(path, params={"tz": tz, "since": "1970-01-01", "until": "9998-12-31"}))


def test_a_key_may_read_its_arrivals_and_nothing_else(any_server, api, arrive, collection):
    arrive(("Ada", at(7, 1, 8), "Front"))

    def client(**fields):
        return any_server.api(key=ok(api.post("/keys", json={"name": "Payroll", **fields}))["key"])

    payroll, stranger = (
        client(scopes="arrivals", collection=name) for name in (collection, "none")
    )
    door = client(scopes="identify,enrol")
    for path in ("/arrivals", "/attendance"):
        assert len(ok(payroll.get(path))["items"]) == 1
        assert ok(stranger.get(path))["items"] == []
        assert refusal(stranger.get(path, params={"collection": collection}))[0] == 403
        assert refusal(door.get(path)) == (403, "missing_scope")
    for path in ("/subjects", "/identifications", "/keys", "/audit", "/metrics", "/collections"):
        assert refusal(payroll.get(path)) == (403, "missing_scope")
    assert refusal(payroll.post("/identify")) == (403, "missing_scope")
