"""`mien arrivals`, `mien attendance` and `mien presence`, and so the client under them."""

import csv
from datetime import date, timedelta

from tests.support.api import ok


def test_a_night_shift_from_its_entry_to_its_hours(mien, server, collection):
    api, day = server.api(collection), date.today() - timedelta(days=5)
    ok(api.put(f"/collections/{collection}", json={"time_zone": "Asia/Kathmandu"}))
    ok(api.post("/subjects", json={"subject": "7001", "label": "Zoë Night"}))

    def add(direction, time):
        arguments = ["7001", direction, "--time", time, "--reason", "Book", "--json"]
        return mien("arrivals", "add", *arguments)[0]

    assert add("in", f"{day}T22:00")["created_at"] == f"{day}T22:00:00+05:45"
    assert f"{day} 22:00" in mien("presence") and "missing exit" in mien("attendance")
    wrong = add("out", f"{day}T23:00")
    assert "struck: Typo" in mien("arrivals", "strike", wrong["id"], "--reason", "Typo")
    add("out", f"{day + timedelta(days=1)}T06:00")
    assert mien("presence", "--json") == []
    assert [one["direction"] for one in mien("arrivals", "--json")] == ["out", "in"]
    file = mien("attendance", "--since", str(day), "--until", str(day), "--search", "zoe", "--csv")
    [row] = csv.DictReader(file.removeprefix("\ufeff").splitlines())
    assert (row["day"], row["hours"]) == (str(day), "8.0")
    assert "no such subject" in mien("arrivals", "add", "Bob", "in", "--reason", "Book", exits=2)
