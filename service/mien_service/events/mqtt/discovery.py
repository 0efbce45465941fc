"""Home Assistant's discovery: a device for each door, and one for Mien and any door.

Each type of event is an entity of its own, so that an automation on arrivals sees no stranger. The
event entities have no availability topic: becoming available again would trigger automations.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from string import Template
from typing import Any

from mien_service.domain.cameras import CameraState
from mien_service.domain.doors import DoorRecord
from mien_service.domain.events import DoorEventType, Target
from mien_service.events.mqtt import topics

NAMES: dict[DoorEventType, str] = {
    "arrival": "Arrival",
    "denied": "Denied",
    "unknown": "Unknown visitor",
    "spoof": "Spoof",
    "camera.online": "Camera online",
    "camera.offline": "Camera offline",
}
VALUE_TEMPLATE = Template(
    "{% if as_datetime(value_json.data.fresh_until) > now()"
    " and value_json.data.id != this.attributes.get('id')$condition %}"
    "{{ dict(value_json.data, event_type=value_json.type) | to_json }}"
    "{% endif %}"
)
"""Home Assistant ignores an empty result: here, of a stale message or of the last one again."""

_Config = dict[str, Any]


def retained(
    target: Target, doors: Sequence[DoorRecord], cameras: Mapping[str, CameraState]
) -> dict[str, str]:
    """The entities' descriptions and the cameras' states, by topic. Doors come oldest first."""
    if target.discovery_prefix is None:
        return {}
    heard = [door for door in doors if target.hears(door.collection, door.name)]
    configs = {
        f"{target.discovery_prefix}/{platform}/{_node(target)}/{name}/config": json.dumps(
            {"unique_id": f"{_node(target)}_{name}", "origin": {"name": "Mien"}, **config}
        )
        for platform, name, config in _entities(target, heard, cameras)
    }
    return configs | {
        topics.camera_topic(target, door): cameras[door.id] for door in heard if door.id in cameras
    }


def config_filter(target: Target) -> str:
    return f"{target.discovery_prefix}/+/{_node(target)}/+/config"


def _node(target: Target) -> str:
    return f"mien_{target.id[:8]}"


def _entities(
    target: Target, doors: Sequence[DoorRecord], cameras: Mapping[str, CameraState]
) -> Iterator[tuple[str, str, _Config]]:
    """Each with its platform and its name in the topic."""
    service = _device(_node(target), "Mien")
    yield "binary_sensor", "status", _link("Connected", topics.status_topic(target)) | service
    for kind in target.events:
        topic = topics.any_door_filter(target, kind)
        yield "event", kind.replace(".", "_"), _event(kind, topic) | service
    for door in doors:
        # Doors of one name in several collections share their topics.
        namesakes = [other for other in doors if other.name == door.name]
        title = door.name if door is namesakes[0] else f"{door.name} ({door.collection})"
        only = door.collection if namesakes[1:] else None
        name = hashlib.sha256(title.encode()).hexdigest()[:12]
        device = _device(f"{_node(target)}_{name}", title)
        for kind in target.events:
            topic = topics.event_topic(target, kind, door.name)
            yield "event", f"{name}_{kind.replace('.', '_')}", _event(kind, topic, only) | device
        if door.id in cameras:
            camera = _link("Camera", topics.camera_topic(target, door))
            camera["availability_topic"] = topics.status_topic(target)
            yield "binary_sensor", f"{name}_camera", camera | device


def _device(identifier: str, name: str) -> _Config:
    return {"device": {"identifiers": [identifier], "name": name, "manufacturer": "Mien"}}


def _link(name: str, topic: str) -> _Config:
    return {
        "name": name,
        "device_class": "connectivity",
        "entity_category": "diagnostic",
        "state_topic": topic,
        "payload_on": topics.ONLINE,
        "payload_off": topics.OFFLINE,
    }


def _event(kind: DoorEventType, topic: str, collection: str | None = None) -> _Config:
    condition = f" and value_json.data.collection == '{collection}'" if collection else ""
    return {
        "name": NAMES[kind],
        "state_topic": topic,
        "event_types": [kind],
        "value_template": VALUE_TEMPLATE.substitute(condition=condition),
        "qos": 0,  # The broker then keeps nothing for a Home Assistant that is away.
    }
