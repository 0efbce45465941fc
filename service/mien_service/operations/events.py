"""The events of refusals and cameras. An arrival's is queued in the arrival's own transaction."""

import sqlalchemy as sa

from mien_service.domain.doors import DoorRecord
from mien_service.domain.events import DoorEventType, Event, refusal_type
from mien_service.domain.reasons import Reason
from mien_service.errors import Unavailable
from mien_service.operations.call import Call
from mien_service.runtime.logs import facts, log
from mien_service.storage import outbox, subjects, targets
from mien_service.storage.tables import new_id, now


def announce_refusal(
    call: Call, door: DoorRecord, reason: Reason | None, subject_id: str | None
) -> None:
    """It writes only if a target asks for such events, and the door is answered whatever fails."""
    kind, place = refusal_type(reason), (door.collection, door.name)
    event = Event(new_id(), kind, now(), call.key.id, *place, subject_id, reason)
    try:
        with call.service.database.read() as connection:
            if not any(target.wants(event) for target in targets.every(connection)):
                return
        with call.service.database.write() as connection:
            if subject_id is None or subjects.present(connection, [subject_id]):
                outbox.enqueue(connection, event)
    except Unavailable as error:
        log.warning("An event could not be queued.", extra=facts(type=kind, code=error.code))
    call.service.events_waiting.set()


def announce_camera(
    connection: sa.Connection, door: DoorRecord, online: bool, reason: str | None
) -> None:
    """Set `Service.events_waiting` after the commit."""
    kind: DoorEventType = "camera.online" if online else "camera.offline"
    event = Event(new_id(), kind, now(), "", door.collection, door.name, reason=reason)
    outbox.enqueue(connection, event)
