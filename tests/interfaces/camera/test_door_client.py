"""The client's and the commands' ways to visits, arrivals, keys and targets."""

from datetime import UTC, datetime

import pytest

from mien_service.client import Client, ServiceError
from mien_service.images import encode_jpeg
from tests.support.cameras import free_port
from tests.support.faces import photo
from tests.support.videos import encoded, view

pytestmark = pytest.mark.usefixtures("staff")

FRAMES = [encode_jpeg(view(person)) for person in (None, 0, 0)]


def test_a_burst_or_a_clip_gives_one_answer(client):
    clip = encoded([view(0)] * 5)
    assert client.identify(FRAMES).subject == client.identify(video=clip).subject == "Ada"
    assert client.verify(FRAMES, subject="Ada").decision == "match"
    assert client.verify(video=clip, subject="Grace").reason == "no_one_close"
    with pytest.raises(ServiceError, match="one of image, images and video"):
        client.identify(FRAMES, video=clip)


def test_the_commands_take_bursts_and_clips(mien, tmp_path):
    (tmp_path / "door.MP4").write_bytes(encoded([view(1)] * 5))
    (tmp_path / "visit").mkdir()
    for number, frame in enumerate(FRAMES):
        (tmp_path / f"visit/{number}.jpg").write_bytes(frame)
    assert [each["subject"] for each in mien("identify", "visit", "--burst", "--json")] == ["Ada"]
    assert mien("identify", "door.MP4", "--json")[0]["subject"] == "Grace"
    assert "unchecked" in mien("identify", "door.MP4", "--require-live", exits=1)
    assert mien("verify", "visit", "--subject", "Ada").startswith("match")
    assert mien("verify", "door.MP4", "--subject", "Ada", exits=1).startswith("unknown")


def test_a_door_from_its_key_to_the_attendance_sheet(server, client, collection):
    key = client.admin.issue_key("Hall", collection=collection)
    changed = client.admin.change_key(key.id, "Porch", allow_unsure=True)
    assert (changed.name, changed.require_live, changed.allow_unsure) == ("Porch", True, True)
    client.admin.change_key(key.id, require_live=False)
    with Client(server.url, key.key) as door:
        came = [door.identify(photo(person, 3)) for person in (0, 1, 5)]
    client.admin.revoke_key(key.id)
    assert next(each for each in client.admin.api_keys() if each.id == key.id).revoked_at

    day = came[0].created_at.astimezone(UTC).date()
    assert [each.subject for each in client.attendance(since=day)] == ["Ada", "Grace"]
    assert list(client.arrivals(until=datetime(2020, 1, 1, tzinfo=UTC))) == []
    client.merge_subject(came[1].subject_id, came[0].subject_id, force=True)
    arrivals = list(client.arrivals(door="Porch", tz="Asia/Tokyo"))
    assert [each.subject for each in arrivals] == ["Ada", "Ada"]
    assert arrivals[0].created_at.utcoffset().total_seconds() == 9 * 3600


def test_targets_are_added_tested_and_removed(client, collection):
    admin, nowhere = client.admin, f"127.0.0.1:{free_port()}"
    webhook = admin.add_webhook(f"http://{nowhere}", events=["spoof"], collection=collection)
    broker = admin.add_broker(f"mqtt://{nowhere}", topic="doors", collection=collection)
    assert webhook.secret and "spoof" in webhook.events and broker.topic == "doors"
    assert admin.test_webhook(webhook.id).error and admin.test_broker(broker.id).error

    def listed():
        return {each.id for each in (*admin.webhooks(), *admin.brokers())} & {webhook.id, broker.id}

    assert len(listed()) == 2
    admin.remove_webhook(webhook.id)
    admin.remove_broker(broker.id)
    assert not listed()
