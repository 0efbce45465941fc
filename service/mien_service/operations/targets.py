"""Adding, testing and removing webhooks and MQTT brokers."""

import time
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import sqlalchemy as sa

from mien_service.domain.events import Event, Target, TargetKind
from mien_service.errors import Conflict, Invalid, NotFound
from mien_service.events import addresses
from mien_service.events.sender import CLAIM
from mien_service.events.signatures import new_secret
from mien_service.events.transport import Undelivered
from mien_service.operations.call import Call
from mien_service.operations.replies import page_of, reply
from mien_service.schemas.events import (
    AddedWebhook,
    Broker,
    Delivery,
    EventTarget,
    NewBroker,
    NewTarget,
    NewWebhook,
)
from mien_service.schemas.fields import Page, PageQuery
from mien_service.storage import outbox, targets, tombstones
from mien_service.storage.tables import new_id, now

MAX_TARGETS = 50
HIDDEN = "***"

Shown = TypeVar("Shown", bound=EventTarget)


def add_webhook(call: Call, request: NewWebhook) -> AddedWebhook:
    return _add(call, AddedWebhook, "webhook", request, str(request.url), secret=new_secret())


def add_broker(call: Call, request: NewBroker) -> Broker:
    url = urlsplit(str(request.url))
    if url.path.strip("/") or url.query or url.fragment:
        raise Invalid("invalid_request", "url: It must end with the host or the port.")
    if request.username is not None:
        login = ":".join(quote(one or "", safe="") for one in (request.username, request.password))
        url = url._replace(netloc=f"{login.removesuffix(':')}@{url.netloc.rpartition('@')[2]}")
    elif request.password is not None:
        raise Invalid("invalid_request", "password: It needs a username.")
    prefix = request.discovery_prefix if request.home_assistant else None
    return _add(
        call, Broker, "mqtt", request, url.geturl(), topic=request.topic, discovery_prefix=prefix
    )


def list_targets(call: Call, kind: TargetKind, shown: type[Shown]) -> Page[Shown]:
    with call.service.database.read() as connection:
        found = [target for target in targets.every(connection) if target.kind == kind]
        return Page(items=[_shown(connection, shown, target) for target in found], next=None)


def remove_target(call: Call, kind: TargetKind, target_id: str) -> None:
    with call.service.database.write(use_reserve=True) as connection:
        _existing(connection, kind, target_id)
        tombstones.remove_target(connection, target_id)
        call.record(connection, f"{kind}.remove", [target_id])


def list_deliveries(
    call: Call, kind: TargetKind, target_id: str, query: PageQuery
) -> Page[Delivery]:
    with call.service.database.read() as connection:
        _existing(connection, kind, target_id)
        return page_of(Delivery, outbox.page(connection, target_id, query.after, query.limit))


def send_test(call: Call, kind: TargetKind, target_id: str) -> Delivery:
    """It takes the path of every event, and waits for its one attempt."""
    event = Event(new_id(), "test", now(), call.key.id)
    with call.service.database.write() as connection:
        _existing(connection, kind, target_id)
        outbox.add(connection, target_id, event)
    call.service.events_waiting.set()
    while True:
        time.sleep(0.05)
        with call.service.database.read() as connection:
            if (delivery := outbox.read(connection, target_id, event.id)) is None:
                raise _unknown()
        if delivery.state != "pending" or now() > event.created_at + CLAIM:
            return reply(Delivery, delivery)


def _add(
    call: Call, shown: type[Shown], kind: TargetKind, request: NewTarget, url: str, **more: Any
) -> Shown:
    _check_address(url)
    options = request.model_dump(include=set(NewTarget.model_fields))
    options["events"] = list(dict.fromkeys(["arrival", *request.events]))
    target = Target(id=new_id(), kind=kind, created_at=now(), url=url, **options, **more)
    with call.service.database.write() as connection:
        if len(targets.every(connection)) >= MAX_TARGETS:
            detail = f"There are {MAX_TARGETS} webhooks and brokers already. Remove one first."
            raise Conflict("too_many_targets", detail)
        targets.add(connection, target)
        call.record(connection, f"{kind}.add", [target.id])
        added = _shown(connection, shown, target)
    call.service.events_waiting.set()
    return added


def _check_address(url: str) -> None:
    try:
        addresses.resolve(str(urlsplit(url).hostname))
    except addresses.RefusedAddress as error:
        raise Invalid("refused_address", f"url: {error}") from None
    except Undelivered:
        return  # The receiver may be switched off. Every attempt checks its name again.


def _existing(connection: sa.Connection, kind: TargetKind, target_id: str) -> None:
    if not any((one.id, one.kind) == (target_id, kind) for one in targets.every(connection)):
        raise _unknown()


def _unknown() -> NotFound:
    return NotFound("unknown_target", "No target of this kind has this id.")


def _shown(connection: sa.Connection, shown: type[Shown], target: Target) -> Shown:
    url = urlsplit(target.url)
    login, at, host = url.netloc.rpartition("@")
    url = url._replace(netloc=(login and HIDDEN) + at + host, query=url.query and HIDDEN)
    return reply(
        shown,
        target,
        url=url.geturl(),
        pending=outbox.count_pending(connection, target.id),
        last_delivery=next(iter(outbox.page(connection, target.id, None, 1).items), None),
    )
