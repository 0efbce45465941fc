"""Webhooks, MQTT brokers, and the deliveries of events to them."""

from datetime import datetime
from typing import Annotated, TypeAlias

from pydantic import AnyUrl, Field, StringConstraints, UrlConstraints

from mien_service.domain.events import DeliveryState, DoorEventType, EventType
from mien_service.schemas.fields import CommaSeparated, Name, Reply, Slug, StrictRequest

Topic: TypeAlias = Annotated[
    str, StringConstraints(max_length=200, pattern=r"^[\w .-]+(/[\w .-]+)*$")
]
Credential: TypeAlias = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00]*$")]


def _url(*schemes: str) -> UrlConstraints:
    return UrlConstraints(max_length=2000, allowed_schemes=list(schemes), host_required=True)


WebhookUrl: TypeAlias = Annotated[AnyUrl, _url("http", "https")]
BrokerUrl: TypeAlias = Annotated[AnyUrl, _url("mqtt", "mqtts")]


class Login(StrictRequest):
    username: Credential | None = None
    password: Credential | None = None


class TargetSettings(StrictRequest):
    name: Name | None = None
    events: Annotated[list[DoorEventType], CommaSeparated] = Field(default=["arrival"])
    """Arrivals are always sent."""
    collection: Slug | None = None
    """Send only this collection's events."""
    door: Name | None = None
    """Send only this door's events."""
    fresh_seconds: float = Field(default=60, ge=1, le=3600)
    """An older event is late, and its type says so: `arrival.late`."""
    send_late: bool = True
    """Turn it off for a receiver that acts on every call, such as a relay."""


class NewWebhook(TargetSettings):
    url: WebhookUrl = Field(examples=["https://hooks.example/mien"])
    """A user name and password in it are sent as basic authentication."""


class NewBroker(Login, TargetSettings):
    url: BrokerUrl = Field(examples=["mqtt://broker.example"])
    topic: Topic = "mien"
    """Events go to `<topic>/<type>/<door>`."""
    home_assistant: bool = True
    """Describe the doors to Home Assistant, under `discovery_prefix`."""
    discovery_prefix: Topic = "homeassistant"


class WebhookChange(TargetSettings):
    url: WebhookUrl | None = None


class BrokerChange(Login, TargetSettings):
    url: BrokerUrl | None = None
    """The login stays, unless another is given."""


class Delivery(Reply):
    """One event on its way to one target. It names nobody."""

    id: str
    """The event's id, which for an arrival is the arrival's."""
    type: EventType
    created_at: datetime
    collection: str | None
    door: str | None
    state: DeliveryState
    late: bool
    """Whether the last attempt sent it as late."""
    attempts: int
    attempted_at: datetime | None
    due_at: datetime | None
    """The earliest time of the next attempt."""
    error: str | None
    """Why the last attempt failed."""


class EventTarget(Reply):
    id: str
    name: str | None
    url: str
    """With its credentials and its query hidden."""
    events: list[DoorEventType]
    collection: str | None
    door: str | None
    fresh_seconds: float
    send_late: bool
    created_at: datetime
    pending: int
    """How many events have yet to be delivered."""
    last_delivery: Delivery | None


class AddedWebhook(EventTarget):
    secret: str
    """It signs every call, and is shown only here."""


class Broker(EventTarget):
    topic: str
    discovery_prefix: str | None
    """Null if Home Assistant is not told."""
