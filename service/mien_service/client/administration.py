"""Keys, webhooks and MQTT brokers: `client.admin`."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import TypedDict, Unpack

from pydantic_core import to_jsonable_python

from mien_service.client.connection import Connection, given, path_of
from mien_service.client.options import BrokerOptions, TargetOptions
from mien_service.domain.keys import Challenge
from mien_service.schemas.events import AddedWebhook, Broker, Delivery, EventTarget
from mien_service.schemas.fields import Page
from mien_service.schemas.keys import IssuedKey, Key


class KeySettings(TypedDict, total=False):
    door_id: str
    other_door_ids: Sequence[str]
    decision_only: bool
    require_live: bool | None
    allow_unsure: bool
    challenge: Challenge
    expires_at: date | datetime | None


class Administration:
    """It needs an administrator's key that is bound to no collection."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def api_keys(self) -> Iterator[Key]:
        return self._connection.pages(Page[Key], "/keys")

    def issue_key(
        self,
        name: str,
        scopes: Sequence[str] = ("identify",),
        *,
        collection: str | None = None,
        **settings: Unpack[KeySettings],
    ) -> IssuedKey:
        """By default a door's key. Its secret, `key`, is in this reply only."""
        body = {"name": name, "scopes": scopes, "collection": collection, **settings}
        return self._connection.ask(IssuedKey, "POST", "/keys", json=to_jsonable_python(body))

    def change_key(
        self, key_id: str, name: str | None = None, **settings: Unpack[KeySettings]
    ) -> Key:
        body = to_jsonable_python({**given(name=name), **settings})
        return self._connection.ask(Key, "PATCH", path_of("keys", key_id), json=body)

    def revoke_key(self, key_id: str) -> None:
        self._connection.send("DELETE", path_of("keys", key_id))

    def webhooks(self) -> Iterator[EventTarget]:
        return self._connection.pages(Page[EventTarget], "/webhooks")

    def add_webhook(self, url: str, **options: Unpack[TargetOptions]) -> AddedWebhook:
        """The `secret` that signs its calls is in this reply only."""
        return self._connection.ask(AddedWebhook, "POST", "/webhooks", json={"url": url, **options})

    def change_webhook(
        self, webhook_id: str, url: str | None = None, **options: Unpack[TargetOptions]
    ) -> EventTarget:
        body = {"url": url, **options}
        return self._connection.ask(
            EventTarget, "PATCH", path_of("webhooks", webhook_id), json=body
        )

    def test_webhook(self, webhook_id: str) -> Delivery:
        return self._connection.ask(Delivery, "POST", path_of("webhooks", webhook_id, "test"))

    def remove_webhook(self, webhook_id: str) -> None:
        self._connection.send("DELETE", path_of("webhooks", webhook_id))

    def brokers(self) -> Iterator[Broker]:
        return self._connection.pages(Page[Broker], "/mqtt")

    def add_broker(self, url: str, **options: Unpack[BrokerOptions]) -> Broker:
        return self._connection.ask(Broker, "POST", "/mqtt", json={"url": url, **options})

    def change_broker(
        self, broker_id: str, url: str | None = None, **options: Unpack[TargetOptions]
    ) -> Broker:
        body = {"url": url, **options}
        return self._connection.ask(Broker, "PATCH", path_of("mqtt", broker_id), json=body)

    def test_broker(self, broker_id: str) -> Delivery:
        return self._connection.ask(Delivery, "POST", path_of("mqtt", broker_id, "test"))

    def remove_broker(self, broker_id: str) -> None:
        self._connection.send("DELETE", path_of("mqtt", broker_id))
