"""Keeping a sender for each target while a replica serves."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import assert_never

from mien_service.domain.events import Target
from mien_service.events.sender import Sender
from mien_service.events.transport import Transport
from mien_service.runtime.periodic import PeriodicTasks
from mien_service.service import Service
from mien_service.storage import targets


@contextmanager
def dispatching(service: Service) -> Iterator[None]:
    senders: dict[str, Sender] = {}

    def dispatch() -> None:
        if service.events_waiting.wait(0.5):
            service.events_waiting.clear()
            for sender in senders.values():
                sender.wake()
        with service.database.read() as connection:
            current = {target.id: target for target in targets.every(connection)}
        for target_id, sender in list(senders.items()):
            if sender.target != current.get(target_id):
                _close(senders.pop(target_id), removed=target_id not in current)
        for added in current.keys() - senders.keys():
            target = current[added]
            senders[added] = Sender(service.database, target, _transport(service, target))
            senders[added].wake()

    tasks = PeriodicTasks()
    tasks.repeat("dispatch", dispatch, every=0)
    try:
        yield
    finally:
        tasks.stop()
        for closing in [_close(sender, removed=False) for sender in list(senders.values())]:
            closing.join()


def _close(sender: Sender, *, removed: bool) -> threading.Thread:
    closing = threading.Thread(target=sender.close, kwargs={"removed": removed}, daemon=True)
    closing.start()
    return closing


def _transport(service: Service, target: Target) -> Transport:
    """A service with no target of a kind does not load its library."""
    match target.kind:
        case "webhook":
            from mien_service.events.webhook import Webhook

            return Webhook(target)
        case "mqtt":
            from mien_service.events.mqtt.publisher import Publisher

            return Publisher(target, service.database)
        case _:
            assert_never(target.kind)
