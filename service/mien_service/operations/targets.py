"""Adding, changing, testing and removing webhooks and MQTT brokers."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import SplitResult, quote, urlsplit

import sqlalchemy as sa

from mien_service.domain.events import Event, Target, TargetKind
from mien_service.errors import Conflict, Invalid, NotFound
from mien_service.events import addresses
from mien_service.events.sender import CLAIM
from mien_service.events.signatures import new_secret
from mien_service.events.transport import CONNECT_TIMEOUT, Undelivered
from mien_service.operations.call import Call
from mien_service.operations.replies import page_of, reply
from mien_service.schemas.events import (
    AddedWebhook,
    Broker,
    BrokerChange,
    Delivery,
    EventTarget,
    Login,
    NewBroker,
    NewWebhook,
    TargetSettings,
    WebhookChange,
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
    url = _broker_url(str(request.url), request)
    prefix = request.discovery_prefix if request.home_assistant else None
    return _add(call, Broker, "mqtt", request, url, topic=request.topic, discovery_prefix=prefix)


def change_webhook(call: Call, target_id: str, request: WebhookChange) -> EventTarget:
    return _change(
        call, EventTarget, "webhook", target_id, request, lambda old: str(request.url or old)
    )


def change_broker(call: Call, target_id: str, request: BrokerChange) -> Broker:
    def url_after(old: str) -> str:
        return _broker_url(str(request.url or old), request, _login_in(old))

    return _change(call, Broker, "mqtt", target_id, request, url_after)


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
    call: Call, shown: type[Shown], kind: TargetKind, request: TargetSettings, url: str, **more: Any
) -> Shown:
    _check_address(url)
    settings = request.model_dump(include=set(TargetSettings.model_fields))
    target = _with_arrivals(Target(new_id(), kind, now(), url=url, **settings, **more))
    with call.service.database.write() as connection:
        if len(targets.every(connection)) >= MAX_TARGETS:
            detail = f"There are {MAX_TARGETS} webhooks and brokers already. Remove one first."
            raise Conflict("too_many_targets", detail)
        targets.add(connection, target)
        call.record(connection, f"{kind}.add", [target.id])
        added = _shown(connection, shown, target)
    call.service.events_waiting.set()
    return added


def _change(
    call: Call,
    shown: type[Shown],
    kind: TargetKind,
    target_id: str,
    request: WebhookChange | BrokerChange,
    url_after: Callable[[str], str],
) -> Shown:
    if request.url is not None:
        _check_address(str(request.url))
    settings = request.model_dump(include=set(TargetSettings.model_fields), exclude_unset=True)
    with call.service.database.write() as connection:
        before = _existing(connection, kind, target_id)
        target = _with_arrivals(replace(before, url=url_after(before.url), **settings))
        targets.change(connection, target)
        call.record(connection, f"{kind}.change", [target.id], request.model_fields_set)
        changed = _shown(connection, shown, target)
    call.service.events_waiting.set()
    return changed


def _with_arrivals(target: Target) -> Target:
    return replace(target, events=list(dict.fromkeys(["arrival", *target.events])))


def _broker_url(address: str, given: Login, former_login: str = "") -> str:
    """A broker's login is kept in its URL."""
    url = urlsplit(address)
    if url.path.strip("/") or url.query or url.fragment:
        raise Invalid("invalid_request", "url: It must end with the host or the port.")
    if given.username is not None:
        parts = (quote(part or "", safe="") for part in (given.username, given.password))
        login = ":".join(parts).removesuffix(":")
    elif given.password is not None:
        raise Invalid("invalid_request", "password: It needs a username.")
    else:
        login = _login_in(address) or former_login
    return _with_login(url, login).geturl()


def _login_in(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[0]


def _with_login(url: SplitResult, login: str) -> SplitResult:
    return url._replace(netloc=f"{login}@{url.netloc.rpartition('@')[2]}".removeprefix("@"))


def _check_address(url: str) -> None:
    if HIDDEN in (_login_in(url), urlsplit(url).query):
        raise Invalid("invalid_request", f"url: Give it whole. {HIDDEN} stands for a hidden part.")
    try:
        addresses.resolve(str(urlsplit(url).hostname), time.monotonic() + CONNECT_TIMEOUT)
    except addresses.RefusedAddress as error:
        raise Invalid("refused_address", f"url: {error}") from None
    except Undelivered:
        return  # The receiver may be switched off. Every attempt checks its name again.


def _existing(connection: sa.Connection, kind: TargetKind, target_id: str) -> Target:
    for target in targets.every(connection):
        if (target.id, target.kind) == (target_id, kind):
            return target
    raise _unknown()


def _unknown() -> NotFound:
    return NotFound("unknown_target", "No target of this kind has this id.")


def _shown(connection: sa.Connection, shown: type[Shown], target: Target) -> Shown:
    url = _with_login(urlsplit(target.url), _login_in(target.url) and HIDDEN)
    url = url._replace(query=url.query and HIDDEN)
    return reply(
        shown,
        target,
        url=url.geturl(),
        pending=outbox.count_pending(connection, target.id),
        last_delivery=next(iter(outbox.page(connection, target.id, None, 1).items), None),
    )
