"""Visits that named nobody, as events. An arrival's is queued in the arrival's own transaction."""

from typing import Literal

from mien_service.domain.events import Event
from mien_service.errors import Unavailable
from mien_service.operations.call import Call
from mien_service.runtime.logs import facts, log
from mien_service.storage import outbox, targets
from mien_service.storage.tables import new_id, now


def announce_refusal(
    call: Call, kind: Literal["unknown", "spoof"], collection: str, door: str, reason: str | None
) -> None:
    """It writes only if a target asks for such events, and the door is answered whatever fails."""
    event = Event(new_id(), kind, now(), call.key.id, collection, door, reason=reason)
    try:
        with call.service.database.read() as connection:
            if not any(target.wants(event) for target in targets.every(connection)):
                return
        with call.service.database.write() as connection:
            outbox.enqueue(connection, event)
    except Unavailable as error:
        log.warning("An event could not be queued.", extra=facts(type=kind, code=error.code))
    call.service.events_waiting.set()
