"""Webhooks and MQTT."""

from typing import Annotated

from fastapi import Query

from mien_service.api.access import ServerAdmin
from mien_service.api.bodies import parsed
from mien_service.api.filters import NoFilters
from mien_service.api.openapi import documented_router
from mien_service.operations import targets
from mien_service.schemas.events import (
    AddedWebhook,
    Broker,
    BrokerChange,
    Delivery,
    EventTarget,
    NewBroker,
    NewWebhook,
    WebhookChange,
)
from mien_service.schemas.fields import Id, Page, PageQuery

router = documented_router("Events")


@router.get("/webhooks")
def list_webhooks(call: ServerAdmin, _: NoFilters) -> Page[EventTarget]:
    return targets.list_targets(call, "webhook", EventTarget)


@router.post("/webhooks", status_code=201)
def add_webhook(call: ServerAdmin, body: Annotated[NewWebhook, parsed(NewWebhook)]) -> AddedWebhook:
    """Calls follow Standard Webhooks. The secret that signs them is shown once."""
    return targets.add_webhook(call, body)


@router.patch("/webhooks/{target_id}")
def change_webhook(
    call: ServerAdmin, target_id: Id, body: Annotated[WebhookChange, parsed(WebhookChange)]
) -> EventTarget:
    """It keeps its secret, its pending events and the fields that are not given."""
    return targets.change_webhook(call, target_id, body)


@router.delete("/webhooks/{target_id}", status_code=204)
def remove_webhook(call: ServerAdmin, target_id: Id) -> None:
    """Its pending events are dropped."""
    targets.remove_target(call, "webhook", target_id)


@router.post("/webhooks/{target_id}/test")
def test_webhook(call: ServerAdmin, target_id: Id) -> Delivery:
    """Sends one event of the type `test`. `state` and `error` say how it went."""
    return targets.send_test(call, "webhook", target_id)


@router.get("/webhooks/{target_id}/deliveries")
def list_webhook_deliveries(
    call: ServerAdmin, target_id: Id, query: Annotated[PageQuery, Query()]
) -> Page[Delivery]:
    """The pending and the recent ones, newest first."""
    return targets.list_deliveries(call, "webhook", target_id, query)


@router.get("/mqtt")
def list_brokers(call: ServerAdmin, _: NoFilters) -> Page[Broker]:
    return targets.list_targets(call, "mqtt", Broker)


@router.post("/mqtt", status_code=201)
def add_broker(call: ServerAdmin, body: Annotated[NewBroker, parsed(NewBroker)]) -> Broker:
    """The broker must speak MQTT 5."""
    return targets.add_broker(call, body)


@router.patch("/mqtt/{target_id}")
def change_broker(
    call: ServerAdmin, target_id: Id, body: Annotated[BrokerChange, parsed(BrokerChange)]
) -> Broker:
    """It keeps its pending events and the fields that are not given."""
    return targets.change_broker(call, target_id, body)


@router.delete("/mqtt/{target_id}", status_code=204)
def remove_broker(call: ServerAdmin, target_id: Id) -> None:
    """Its pending events are dropped, and its devices leave Home Assistant."""
    targets.remove_target(call, "mqtt", target_id)


@router.post("/mqtt/{target_id}/test")
def test_broker(call: ServerAdmin, target_id: Id) -> Delivery:
    """Publishes one event to `<topic>/test`. `state` and `error` say how it went."""
    return targets.send_test(call, "mqtt", target_id)


@router.get("/mqtt/{target_id}/deliveries")
def list_broker_deliveries(
    call: ServerAdmin, target_id: Id, query: Annotated[PageQuery, Query()]
) -> Page[Delivery]:
    """The pending and the recent ones, newest first."""
    return targets.list_deliveries(call, "mqtt", target_id, query)
