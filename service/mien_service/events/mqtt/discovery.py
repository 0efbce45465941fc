"""Home Assistant's discovery: a device for each door's key, and one for Mien and any door.

Each type of event is an entity of its own, so that an automation on arrivals sees no stranger. The
event entities have no availability topic: becoming available again would trigger automations.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from mien_service.domain.events import DoorEventType, Target
from mien_service.domain.keys import KeyRecord
from mien_service.events.mqtt import topics

NAMES: dict[DoorEventType, str] = {
    "arrival": "Arrival",
    "denied": "Denied",
    "unknown": "Unknown visitor",
    "spoof": "Spoof",
    "camera.online": "Camera online",
    "camera.offline": "Camera offline",
}
VALUE_TEMPLATE = (
    "{% if as_datetime(value_json.data.fresh_until) > now()"
    " and value_json.data.id != this.attributes.get('id') %}"
    "{{ dict(value_json.data, event_type=value_json.type) | to_json }}"
    "{% endif %}"
)
"""Home Assistant ignores an empty result: here, of a stale message or of the last one again."""

_Config = dict[str, Any]


def configs(target: Target, keys: Iterable[KeyRecord]) -> dict[str, str]:
    """The messages to retain, by topic."""
    if target.discovery_prefix is None:
        return {}
    node = f"mien_{target.id[:8]}"
    return {
        f"{target.discovery_prefix}/{platform}/{node}/{name.replace('.', '_')}/config": json.dumps(
            {"unique_id": f"{node}_{name}", "origin": {"name": "Mien"}, **config}
        )
        for platform, name, config in _entities(target, node, _doors(target, keys))
    }


def config_filter(target: Target) -> str:
    return f"{target.discovery_prefix}/+/mien_{target.id[:8]}/+/config"


def _doors(target: Target, keys: Iterable[KeyRecord]) -> set[str]:
    return {
        key.name
        for key in keys
        if key.is_door
        and key.revoked_at is None
        and target.door in (None, key.name)
        and (target.collection is None or key.collection in (None, target.collection))
    }


def _entities(target: Target, node: str, doors: set[str]) -> Iterator[tuple[str, str, _Config]]:
    """Each with its platform and its name in the topic."""
    service = {"identifiers": [node], "name": "Mien", "manufacturer": "Mien"}
    yield "binary_sensor", "status", _status(target) | {"device": service}
    for kind in target.events:
        yield "event", kind, _event(kind, topics.any_door_filter(target, kind), service)
    for door in sorted(doors):
        name = hashlib.sha256(door.encode()).hexdigest()[:12]
        device = {"identifiers": [f"{node}_{name}"], "name": door, "manufacturer": "Mien"}
        for kind in target.events:
            topic = topics.event_topic(target, kind, door)
            yield "event", f"{name}_{kind}", _event(kind, topic, device)


def _status(target: Target) -> _Config:
    return {
        "name": "Connected",
        "device_class": "connectivity",
        "entity_category": "diagnostic",
        "state_topic": topics.status_topic(target),
        "payload_on": topics.ONLINE,
        "payload_off": topics.OFFLINE,
    }


def _event(kind: DoorEventType, topic: str, device: _Config) -> _Config:
    return {
        "name": NAMES[kind],
        "state_topic": topic,
        "event_types": [kind],
        "value_template": VALUE_TEMPLATE,
        "qos": 0,  # The broker then keeps nothing for a Home Assistant that is away.
        "device": device,
    }
