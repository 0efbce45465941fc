import json
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import jinja2
import pytest
from paho.mqtt.client import topic_matches_sub

from mien_service.domain.cameras import Camera
from mien_service.events.mqtt.connection import Connection
from mien_service.events.transport import Undelivered
from mien_service.operations.events import announce_camera
from mien_service.storage import cameras, doors
from mien_service.storage.database import Database
from tests.support.api import ok
from tests.support.receivers import Mosquitto, Subscriber, certificate, needs_mosquitto
from tests.support.server import eventually
from tests.support.site import STRANGER

pytestmark = needs_mosquitto


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as running:
        yield running


def entities(subscriber):
    """Of the events, by the names of their device and their own."""
    configs = map(json.loads, subscriber.latest("homeassistant/event/").values())
    return {(config["device"]["name"], config["name"]): config for config in configs}


def rendered(config, message, moment, **attributes):
    """The entity's template, with what Home Assistant gives it."""
    environment = jinja2.Environment()
    environment.filters["to_json"] = json.dumps
    return environment.from_string(config["value_template"]).render(
        value_json=json.loads(message.payload),
        this=SimpleNamespace(attributes=attributes),
        as_datetime=datetime.fromisoformat,
        now=lambda: moment,
    )


def test_home_assistant_learns_the_doors_and_their_fresh_events(site, broker):
    site.add(broker.url, events=["unknown"], collection=site.collection)
    with Subscriber(broker) as subscriber:
        eventually(lambda: ("Front door", "Arrival") in entities(subscriber))
        arrival_id = site.arrive()
        site.show(STRANGER)
        eventually(lambda: subscriber.under("mien/unknown/"))
        [message] = eventually(lambda: subscriber.under("mien/arrival/"))
    listening = {
        name: config
        for name, config in entities(subscriber).items()
        if topic_matches_sub(config["state_topic"], message.topic)
    }
    assert message.topic == "mien/arrival/Front door"
    assert set(listening) == {("Front door", "Arrival"), ("Mien", "Arrival")}
    config = listening["Front door", "Arrival"]
    moment = datetime.fromisoformat(json.loads(message.payload)["timestamp"])
    shown = json.loads(rendered(config, message, moment))
    assert (shown["event_type"], shown["subject"], shown["id"]) == ("arrival", "Ada", arrival_id)
    assert rendered(config, message, moment, id=arrival_id) == ""
    assert rendered(config, message, datetime.now(UTC) + timedelta(seconds=61)) == ""


def test_each_door_is_a_device_that_hears_only_its_own_collection(site, broker):
    name, other = f"Gate of {site.collection}", f"{site.collection}-annex"
    key = site.add_door(name)
    ok(site.server.api().post("/doors", json={"name": name, "collection": other}))
    ok(site.server.api().patch(site.add(broker.url, door=name)["path"], json={"collection": None}))
    with Subscriber(broker) as subscriber:
        eventually(lambda: len(entities(subscriber)) == 3)
        site.arrive(key=key)
        [message] = eventually(lambda: subscriber.under("mien/arrival/"))
    heard = {
        device: bool(rendered(config, message, datetime.now(UTC)))
        for (device, _), config in entities(subscriber).items()
    }
    assert heard == {"Mien": True, name: True, f"{name} ({other})": False}


def test_a_camera_that_goes_offline_is_an_event_and_a_state(site, broker, receiver):
    site.add(broker.url, events="camera.offline", collection=site.collection)
    site.add(receiver.url, events="camera.offline", collection=site.collection)
    with Subscriber(broker) as subscriber:
        eventually(lambda: ("Front door", "Camera offline") in entities(subscriber))
        with closing(Database(site.server.database)) as database, database.write() as connection:
            door = doors.every(connection)[site.key["door_id"]]
            cameras.store(connection, door.id, Camera("offline", datetime.now(UTC)))
            announce_camera(connection, door, online=False, reason="frozen")
        [message] = eventually(lambda: subscriber.under("mien/camera.offline/Front door"))
        [state] = eventually(lambda: subscriber.under("mien/camera/"))
        eventually(lambda: len(subscriber.latest("homeassistant/binary_sensor/")) == 2)
    sensors = map(json.loads, subscriber.latest("homeassistant/binary_sensor/").values())
    [sensor] = [each for each in sensors if each["state_topic"] == state.topic]
    assert (sensor["device"]["name"], state.payload) == ("Front door", b"offline")
    [event] = receiver.events(1)
    assert event == json.loads(message.payload)
    assert (event["data"]["door"], event["data"]["reason"]) == ("Front door", "frozen")


def test_no_event_is_retained_or_waits_for_a_subscriber_until_it_is_stale(site, broker):
    target = site.add(broker.url, fresh_seconds=2, send_late=False)
    with Subscriber(broker, "mien/#", session="relay"):
        pass
    eventually(lambda: site.arrive() and site.settled(target)[0]["state"] == "delivered")
    time.sleep(3.1)  # mosquitto counts whole seconds.
    with Subscriber(broker, "mien/#", session="relay") as subscriber:
        site.test(target)
        eventually(lambda: subscriber.under("mien/test"))
    assert {message.topic for message in subscriber.messages} == {"mien/status", "mien/test"}


def test_a_doors_name_is_one_level_of_the_topic(site, broker):
    target = site.add(broker.url, topic="site/a", home_assistant=False)
    with Subscriber(broker) as subscriber:
        site.arrive(key=site.add_door("Tür 1/+#%\u0085\uffff."))
        [message] = eventually(lambda: subscriber.under("site/a/arrival"))
    assert message.topic == "site/a/arrival/Tür 1%2F%2B%23%25%C2%85%EF%BF%BF."
    assert (subscriber.under("homeassistant"), target["discovery_prefix"]) == ([], None)


def test_a_broker_that_was_killed_gets_the_arrival_as_late_and_the_doors_again(site, broker):
    target = site.add(broker.url, fresh_seconds=1)
    assert site.test(target)["state"] == "delivered"
    broker.kill()
    site.arrive()
    eventually(lambda: site.deliveries(target)[0]["late"])
    site.server.process.suspend()
    try:
        subscriber = Subscriber(broker.start())
    finally:
        site.server.process.resume()
    with subscriber:
        eventually(lambda: ("Front door", "Arrival") in entities(subscriber))
        [message] = eventually(lambda: subscriber.under("mien/arrival"))
    assert message.topic == "mien/arrival.late/Front door"


def test_removed_doors_and_removed_targets_leave_home_assistant(site, broker):
    target, door = site.add(broker.url), site.add_door("A door of this test alone")
    with Subscriber(broker) as subscriber:
        eventually(lambda: (door["name"], "Arrival") in entities(subscriber))
        ok(site.api.delete(f"/doors/{door['door_id']}"))
        eventually(lambda: (door["name"], "Arrival") not in entities(subscriber))
        subscriber.client.publish("mien/status", "offline", qos=1, retain=True)  # As a will does.
        eventually(lambda: b"offline" in [one.payload for one in subscriber.messages])
        eventually(lambda: subscriber.latest("mien/status") == {"mien/status": b"online"})
        ok(site.api.delete(target["path"]))
        eventually(lambda: subscriber.latest("") == {})


def test_a_refused_password_or_topic_is_reported(site, tmp_path):
    password, users, rights = "p@ss:/wörd#", tmp_path / "users", tmp_path / "rights"
    subprocess.run(["mosquitto_passwd", "-c", "-b", users, "mien", password], check=True)
    rights.write_text("user mien\ntopic mien/#\ntopic +/status\n")
    with Mosquitto(tmp_path, f"password_file {users}", f"acl_file {rights}") as broker:

        def error(**fields):
            target = site.add(broker.url, **{"username": "mien", "password": password, **fields})
            assert target["url"] == f"mqtt://***@127.0.0.1:{broker.port}"
            return site.test(target)["error"]

        assert error() is None
        assert error(password="wrong") == "The broker refused the connection: Not authorized."
        assert error(topic="other") == "The broker refused the message: Not authorized."
        moved = site.add(f"mqtts://127.0.0.1:{broker.port}", username="mien", password=password)
        ok(site.api.patch(moved["path"], json={"url": broker.url}))
        eventually(lambda: site.test(moved)["state"] == "delivered")


def test_tls_is_checked_against_the_name(tmp_path, monkeypatch):
    cert, key = certificate(tmp_path)
    with Mosquitto(tmp_path, f"certfile {cert}", f"keyfile {key}") as broker:

        def connect(host):
            url = f"mqtts://{host}:{broker.port}"
            Connection(url, ("mien/status", "offline"), time.monotonic() + 60).close()

        with pytest.raises(Undelivered, match="not trusted"):
            connect("localhost")
        monkeypatch.setenv("SSL_CERT_FILE", str(cert))
        with pytest.raises(Undelivered, match="not trusted"):
            connect("127.0.0.1")
        connect("localhost")
