"""What happens at doors, and the webhooks and MQTT brokers that are told."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from mien_service.domain.reasons import DENIALS, Reason

DoorEventType = Literal["arrival", "denied", "unknown", "spoof", "camera.online", "camera.offline"]
EventType = Literal[DoorEventType, "test"]
TargetKind = Literal["webhook", "mqtt"]
DeliveryState = Literal["pending", "delivered", "failed"]


def refusal_type(reason: Reason | None) -> DoorEventType:
    return "denied" if reason in DENIALS else "spoof" if reason == "spoof" else "unknown"


@dataclass(frozen=True)
class Event:
    id: str
    """Of an arrival, the arrival's own."""
    type: EventType
    created_at: datetime
    key_id: str
    collection: str | None = None
    door: str | None = None
    subject_id: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Target:
    id: str
    kind: TargetKind
    created_at: datetime
    events: list[DoorEventType]
    collection: str | None
    door: str | None
    fresh_seconds: float
    send_late: bool
    name: str | None
    url: str = field(repr=False)
    secret: str | None = field(default=None, repr=False)
    """A webhook's signing key."""
    topic: str | None = None
    discovery_prefix: str | None = None

    def wants(self, event: Event) -> bool:
        return event.type in self.events and self.hears(event.collection, event.door)

    def hears(self, collection: str | None, door: str | None) -> bool:
        return self.collection in (None, collection) and self.door in (None, door)

    @property
    def freshness(self) -> timedelta:
        return timedelta(seconds=self.fresh_seconds)


@dataclass(frozen=True)
class PendingEvent(Event):
    """With its subject as they are now. The outbox itself holds no name."""

    subject: str | None = None
    label: str | None = None
    withdrawn: bool = False
    """It is an arrival whose subject or key may no longer open the door."""


@dataclass(frozen=True)
class DeliveryRecord:
    id: str
    type: EventType
    created_at: datetime
    collection: str | None
    door: str | None
    state: DeliveryState
    late: bool
    attempts: int
    attempted_at: datetime | None
    due_at: datetime | None
    error: str | None
