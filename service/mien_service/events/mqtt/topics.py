"""The topics under a target's own."""

import re
from urllib.parse import quote

from mien_service.domain.doors import DoorRecord
from mien_service.domain.events import Target

ONLINE, OFFLINE = "online", "offline"


def status_topic(target: Target) -> str:
    return f"{target.topic}/status"


def event_topic(target: Target, event_type: str, door: str | None) -> str:
    """A door's name is one level, whatever it holds."""
    if door is None:
        return f"{target.topic}/{event_type}"
    level = re.sub(r"[^\w .-]", lambda found: quote(found[0], safe=""), door)
    return f"{target.topic}/{event_type}/{level}"


def camera_topic(target: Target, door: DoorRecord | None) -> str:
    """Without a door, the filter for every one's."""
    return f"{target.topic}/camera/{target.id[:8]}/{door.id if door else '+'}"


def any_door_filter(target: Target, event_type: str) -> str:
    return f"{target.topic}/{event_type}/+"
