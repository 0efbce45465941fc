from datetime import date, datetime
from pathlib import Path

import pytest

from tests.support.faces import photo

NIGHTS = {"group": "night staff", "days": ["sat", "sun", "mon"], "from": "18:00", "until": "02:00"}


@pytest.fixture
def local(mien, server, collection):
    """Runs a command on the server's database, in the test's collection."""

    def run(*arguments, **options):
        place = "--data-dir", str(server.data_dir), "--collection", collection
        return mien(*arguments, *place, **options)

    return run


def test_the_commands_set_up_a_door(local, client, server):
    client.enrol("Ada", [photo(0)])
    rules = "--allow", "night staff=Sat-Mon 18:00-2:00", "--allow", "it"
    door = local("doors", "add", "Front", "--direction", "in", *rules, "--json")
    assert (door["direction"], door["allow"]) == ("in", [NIGHTS, {"group": "it"}])
    assert "Nobody is in night staff or it" in local("doors")
    refused = local("doors", "change", "Front", "--allow", "it=mon-funday", exits=2)
    assert "days.1: 'funday' is not a day" in refused
    assert "Asia/Tokyo" in local("doors", "time-zone", "Asia/Tokyo")
    assert "They are not in the group night staff or it" in local("doors", "check", "Ada")
    side = local("doors", "add", "Side", "--json")
    options = "--door", "front", "--door", "Side", "--no-require-live", "--expires", "2090-06-30"
    key = local("keys", "create", "Cameras", *options, "--json")
    assert (key["door"], key["other_door_ids"], key["decision_only"]) == (
        "Front",
        [side["id"]],
        True,
    )
    assert key["expires_at"] == "2090-06-30T15:00:00Z"
    assert local("doors", "change", "Front", "--everybody", "--json")["allow"] is None
    local("doors", "remove", "Side", "--yes")
    assert [door.name for door in client.doors] == ["Front"]


def test_the_client_sets_up_a_door(client):
    ada = client.enrol("Ada", [photo(0)], groups=["night staff"]).subject_id
    client.doors.set_time_zone("Europe/London")
    door = client.doors.add("Front", allow=[NIGHTS])
    changed = client.doors.change(door.id, "Lobby", direction="in", allow=door.allow)
    assert (changed.name, changed.allow[0].model_dump()) == ("Lobby", NIGHTS)
    assert [client.doors.check(ada, datetime(2031, 3, 4, n))[0].allowed for n in (1, 2)] == [
        True,
        False,
    ]
    assert [(group.name, group.subjects) for group in client.doors.groups()] == [("night staff", 1)]
    key = client.admin.issue_key("Tablet", door_id=door.id, expires_at=date(2090, 6, 30))
    assert (key.door, key.decision_only, key.expires_at.hour) == ("Lobby", True, 23)
    client.doors.remove(door.id)
    assert list(client.doors) == []


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"groups": []}, "not_allowed"),
        ({"disabled": True}, "disabled"),
        ({"valid_until": date(2020, 1, 1)}, "outside_dates"),
    ],
)
def test_last_weeks_list_reopens_no_door(mien, client, change, reason):
    client.doors.add("Vault", allow=[{"group": "it"}])
    Path("ada.pgm").write_bytes(photo(0))
    Path("staff.csv").write_text("subject,image,groups,valid_until\nAda,ada.pgm,it,2090-01-01\n")
    mien("enrol", "staff.csv")
    ada = client.subject("Ada").subject_id
    assert client.doors.check(ada)[0].allowed
    client.change_subject(ada, **change)
    mien("enrol", "staff.csv", "--sync", exits=1)
    assert client.doors.check(ada)[0].reason == reason
