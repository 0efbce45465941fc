"""The docs' automation, in Home Assistant itself.

HOME_ASSISTANT_PYTHON=... pytest tests/service/events/check_home_assistant.py

That Python needs the packages homeassistant, paho-mqtt and aiohasupervisor.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.api import ok
from tests.support.receivers import Mosquitto, Subscriber, needs_mosquitto
from tests.support.server import eventually
from tests.support.site import STRANGER

DOCS = Path(__file__).parents[3] / "docs/events.md"
SESSION = Path(__file__).with_name("home_assistant_session.py")
DOOR = "event.front_door_arrival"


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as running:
        yield running


@pytest.fixture
def said(broker, tmp_path):
    """A function that gives the lines which Home Assistant has printed and which have a field."""
    if not (python := os.environ.get("HOME_ASSISTANT_PYTHON")):
        pytest.skip("set HOME_ASSISTANT_PYTHON to a Python with Home Assistant")
    automation = re.search(r"```yaml\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]
    command, output = (
        [python, "-I", SESSION, tmp_path, str(broker.port), automation],
        tmp_path / "out",
    )

    def lines(field):
        assert process.poll() is None
        return [one for one in map(json.loads, output.read_text().split("\n")[:-1]) if field in one]

    with output.open("w") as stream, subprocess.Popen(command, stdout=stream) as process:
        try:
            eventually(lambda: lines("started"))
            yield lines
        finally:
            process.kill()


@needs_mosquitto
def test_only_a_fresh_arrival_opens_the_lock_and_only_once(site, broker, said):
    def states(entity):
        return [one["state"] for one in said("entity") if one["entity"] == entity]

    def stranger_is_seen():
        """Messages come in order, so Home Assistant has then handled the earlier ones."""
        before = len(states("event.front_door_unknown_visitor"))
        site.show(STRANGER)
        eventually(lambda: len(states("event.front_door_unknown_visitor")) > before)

    site.add(broker.url, events=["unknown"])
    eventually(lambda: states(DOOR) and "on" in states("binary_sensor.mien_connected"))
    with Subscriber(broker, "mien/arrival/#") as subscriber:
        site.arrive("Ada")
        eventually(lambda: said("unlocked") and subscriber.messages)
        message = subscriber.messages[0]
        stale = json.loads(message.payload)
        stale["data"] |= {"id": "another", "fresh_until": stale["timestamp"]}
        for payload in (message.payload, json.dumps(stale)):
            subscriber.client.publish(message.topic, payload, qos=1).wait_for_publish()
        stranger_is_seen()
    assert len(said("unlocked")) == 1

    broker.kill()
    eventually(lambda: states(DOOR)[-1] == "unavailable")
    broker.start()
    eventually(lambda: states(DOOR)[-1] != "unavailable")
    eventually(lambda: states("binary_sensor.mien_connected")[-1] == "on")
    eventually(lambda: site.show(STRANGER) and len(set(states("event.mien_unknown_visitor"))) > 3)
    assert len(said("unlocked")) == 1

    ok(site.api.patch(f"/subjects/{site.ids['Grace']}", json={"label": "{{ 1 / 0 }}"}))
    site.arrive("Grace")
    eventually(lambda: len(said("unlocked")) == 2)
    named = [one["subject"] for one in said("entity") if one["entity"] == "event.mien_arrival"]
    assert named[-1] == "Grace"
