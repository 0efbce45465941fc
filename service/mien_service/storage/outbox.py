"""Events on their way to targets: one delivery for each event and target."""

from dataclasses import asdict, fields, replace
from datetime import datetime

import sqlalchemy as sa

from mien_service.domain.doors import Standing, denial
from mien_service.domain.events import DeliveryRecord, DeliveryState, Event, PendingEvent
from mien_service.domain.paging import RecordPage
from mien_service.domain.subjects import SubjectRecord
from mien_service.storage import collections, doors, keys, subjects, tables, targets
from mien_service.storage.conditions import matching
from mien_service.storage.paging import read_page
from mien_service.storage.tables import now
from mien_service.storage.tables.events import deliveries

KEPT = 200
"""A target's finished deliveries that stay, for administrators to look at."""
BATCH = 500
TOO_LATE = "It was too late to send."

_RECORDS = sa.select(*deliveries.c[*(field.name for field in fields(DeliveryRecord))])
_EVENTS = sa.select(*deliveries.c[*(field.name for field in fields(Event))]).outerjoin(
    tables.subjects
)


def enqueue(connection: sa.Connection, event: Event) -> None:
    """For every target that wants it. Set `Service.events_waiting` after the commit."""
    for target in targets.every(connection):
        if target.wants(event):
            add(connection, target.id, event)


def add(connection: sa.Connection, target_id: str, event: Event) -> None:
    row = asdict(event) | {"target_id": target_id, "due_at": now()}
    connection.execute(deliveries.insert(), row)


def move(connection: sa.Connection, source: str, target: str) -> None:
    """Give one subject's pending events to another."""
    own = deliveries.c.subject_id == source
    connection.execute(deliveries.update().where(own), {"subject_id": target})


def first_due(connection: sa.Connection, target_id: str, since: datetime) -> PendingEvent | None:
    """The oldest event from that moment on whose turn has come."""
    due = (deliveries.c.created_at >= since, deliveries.c.due_at <= now(), subjects.unexpired())
    rows = _EVENTS.where(*matching(deliveries, target_id=target_id, state="pending"), *due)
    row = connection.execute(rows.order_by(deliveries.c.created_at).limit(1)).first()
    if row is None:
        return None
    event = PendingEvent(*row)
    if event.subject_id is None:
        return event
    if (subject := subjects.by_id(connection, event.subject_id, None)) is None:
        return None
    withdrawn = event.type == "arrival" and not _still_admitted(connection, event, subject)
    return replace(event, subject=subject.subject, label=subject.label, withdrawn=withdrawn)


def _still_admitted(connection: sa.Connection, event: Event, subject: SubjectRecord) -> bool:
    """By the key, the door and the subject as they are now."""
    key = next((one for one in keys.every(connection).values() if one.id == event.key_id), None)
    door = doors.called(doors.every(connection).values(), subject.collection, str(event.door))
    if door is None or (key and key.ended) or not subject.nameable:
        return False
    zone = collections.settings_of(connection, subject.collection).zone
    return denial(Standing.of(subject), door, event.created_at, zone) is None


def claim(
    connection: sa.Connection, target_id: str, event_id: str, until: datetime, *, late: bool
) -> None:
    """Begin an attempt. If its process dies, the event is due again at `until`."""
    attempt = {"attempts": deliveries.c.attempts + 1, "attempted_at": now(), "late": late}
    connection.execute(_change(target_id, id=event_id).values(due_at=until, **attempt))


def postpone(
    connection: sa.Connection, target_id: str, event_id: str, until: datetime, error: str
) -> None:
    connection.execute(_change(target_id, id=event_id).values(due_at=until, error=error))


def finish(connection: sa.Connection, target_id: str, event_id: str, error: str | None) -> None:
    state: DeliveryState = "delivered" if error is None else "failed"
    connection.execute(_finishing(_change(target_id, id=event_id), state).values(error=error))


def overdue(connection: sa.Connection, target_id: str, before: datetime) -> list[str]:
    """A batch of the pending events from before that moment, with no attempt under way."""
    pending = matching(deliveries, target_id=target_id, state="pending")
    old = (deliveries.c.created_at < before, deliveries.c.due_at <= now())
    return list(connection.scalars(sa.select(deliveries.c.id).where(*pending, *old).limit(BATCH)))


def give_up(connection: sa.Connection, target_id: str, event_ids: list[str]) -> None:
    error = sa.func.coalesce(deliveries.c.error, TOO_LATE)
    chosen = _change(target_id).where(deliveries.c.id.in_(event_ids))
    connection.execute(_finishing(chosen, "failed").values(error=error))


def surplus(connection: sa.Connection, target_id: str) -> list[str]:
    """A batch of the finished deliveries that need not stay."""
    finished = deliveries.c.state.in_(["delivered", "failed"])
    rows = sa.select(deliveries.c.id).where(deliveries.c.target_id == target_id, finished)
    newest_first = rows.order_by(deliveries.c.created_at.desc())
    return list(connection.scalars(newest_first.offset(KEPT).limit(BATCH)))


def remove(connection: sa.Connection, target_id: str, event_ids: list[str]) -> None:
    own = deliveries.c.target_id == target_id
    connection.execute(deliveries.delete().where(own, deliveries.c.id.in_(event_ids)))


def read(connection: sa.Connection, target_id: str, event_id: str) -> DeliveryRecord | None:
    own = _RECORDS.where(*matching(deliveries, target_id=target_id, id=event_id))
    row = connection.execute(own).first()
    return None if row is None else DeliveryRecord(*row)


def page(
    connection: sa.Connection, target_id: str, after: str | None, limit: int
) -> RecordPage[DeliveryRecord]:
    rows = _RECORDS.where(deliveries.c.target_id == target_id)
    order = list(deliveries.c["created_at", "id"])
    return read_page(connection, DeliveryRecord, rows, order, after, limit, newest_first=True)


def count_pending(connection: sa.Connection, target_id: str) -> int:
    pending = matching(deliveries, target_id=target_id, state="pending")
    return connection.execute(sa.select(sa.func.count()).where(*pending)).scalar_one()


def _change(target_id: str, **wanted: str) -> sa.Update:
    pending = matching(deliveries, target_id=target_id, state="pending", **wanted)
    return deliveries.update().where(*pending)


def _finishing(change: sa.Update, state: DeliveryState) -> sa.Update:
    return change.values(state=state, due_at=None, subject_id=None)
