"""Stored arrivals, their corrections, and who they say is inside."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from mien_service.domain.arrivals import (
    NO_DOOR,
    ArrivalFilter,
    ArrivalRecord,
    FirstArrival,
    NewArrival,
)
from mien_service.domain.events import Event
from mien_service.domain.paging import RecordPage
from mien_service.domain.periods import EARLIEST
from mien_service.storage import collections, cooldowns, outbox, retention
from mien_service.storage import subjects as people
from mien_service.storage.conditions import distinct_values, matching, unindexed, within
from mien_service.storage.paging import read_page
from mien_service.storage.tables import arrivals, microseconds, now, subjects
from mien_service.storage.tables.results import corrections, presence

ORDER = list(arrivals.c["created_at", "number"])
_NEWEST_FIRST = [part.desc() for part in ORDER]
_HIGHEST = sa.select(sa.func.coalesce(sa.func.max(arrivals.c.number), 0))
_CORRECTION = corrections.alias("correction")
_NOT_STRUCK = ~sa.exists().where(
    _CORRECTION.c.number == arrivals.c.number, _CORRECTION.c.struck_reason.is_not(None)
)


def add(connection: sa.Connection, arrival: NewArrival) -> FirstArrival | None:
    """Store it with its events, unless it repeats another. Returns whichever of them stands.

    Adding twice is harmless. None if the subject was erased meanwhile.
    """
    if not people.present(connection, [arrival.subject_id]):
        return None
    settings = collections.settings_of(connection, arrival.collection)
    own, last = FirstArrival(arrival.id, arrival.created_at), cooldowns.cause(connection, arrival)
    same = sa.exists().where(*matching(arrivals, **asdict(arrival)))
    if last == own or connection.scalar(sa.select(same)):
        return own
    if last and last.covers(arrival, settings.cooldown):
        return last
    if last is None or last.created_at <= arrival.created_at:
        cooldowns.begin(connection, arrival, settings.cooldown)
    if settings.arrival_retention:
        _insert(connection, arrival)
    event = Event(
        arrival.id,
        "arrival",
        arrival.created_at,
        arrival.key_id,
        arrival.collection,
        arrival.door,
        arrival.subject_id,
    )
    outbox.enqueue(connection, event)
    return own


def add_by_hand(connection: sa.Connection, arrival: NewArrival, reason: str) -> int:
    """It sends no event, which could open a door. Returns its number."""
    number = _insert(connection, arrival)
    connection.execute(corrections.insert(), {"number": number, "added_reason": reason})
    cooldowns.end(connection, arrival.subject_id)
    return number


def strike(connection: sa.Connection, arrival: ArrivalRecord, reason: str) -> None:
    row = {"number": arrival.number, "struck_reason": reason}
    own = corrections.update().where(corrections.c.number == arrival.number)
    connection.execute(corrections.insert() if arrival.added_reason is None else own, row)
    cooldowns.end(connection, arrival.subject_id)
    _update_presence(connection, arrival.subject_id)


def move(connection: sa.Connection, source: str, target: str) -> None:
    """Give one subject's arrivals to another."""
    own = arrivals.update().where(arrivals.c.subject_id == source)
    connection.execute(own.values(subject_id=target))
    cooldowns.move(connection, source, target)
    for subject_id in (source, target):
        _update_presence(connection, subject_id)


def number_of(connection: sa.Connection, arrival_id: str) -> int | None:
    """No index holds the ids, so this is not for a write's transaction."""
    own = sa.select(arrivals.c.number).where(arrivals.c.id == arrival_id)
    number: int | None = connection.scalar(own)
    return number


def read(connection: sa.Connection, number: int, collection: str | None) -> ArrivalRecord | None:
    own = matching(arrivals, number=number, collection=collection)
    kept = retention.kept_arrivals(connection, collection)
    row = connection.execute(_with_names().where(*own, kept)).first()
    return None if row is None else ArrivalRecord(**row._asdict())


def any_of(connection: sa.Connection, subject_id: str) -> bool:
    own = sa.exists().where(arrivals.c.subject_id == subject_id)
    return bool(connection.scalar(sa.select(own)))


def chosen(
    connection: sa.Connection, wanted: ArrivalFilter, start: datetime = EARLIEST
) -> list[sa.ColumnElement[bool]]:
    """The arrivals that pass the filter and are still kept, from `start` on."""
    conditions = [
        retention.kept_arrivals(connection, wanted.collection),
        *within(arrivals, wanted.period, start),
        *([] if wanted.include_struck else [_NOT_STRUCK]),
    ]
    ids = people.ids_of(connection, wanted.collection, wanted.subject, wanted.subject_id)
    by_person = [arrivals.c.subject_id.in_(own) for own in (ids, wanted.among) if own is not None]
    if by_person:
        return [*conditions, *by_person, *at_door(wanted)]
    own = matching(arrivals, collection=wanted.collection, door=wanted.door, key_id=wanted.key_id)
    return [*conditions, *own]


def at_door(wanted: ArrivalFilter) -> list[sa.ColumnElement[bool]]:
    """The filter's door and key, for a query that reads the index by subject."""
    door = [] if wanted.door is None else [unindexed(arrivals.c.door) == wanted.door]
    return [*door, *matching(arrivals, key_id=wanted.key_id)]


def page(
    connection: sa.Connection,
    wanted: ArrivalFilter,
    after: str | None,
    limit: int,
    newer_than: int | None = None,
) -> RecordPage[ArrivalRecord]:
    """Newest first."""
    rows = _with_names().where(*chosen(connection, wanted))
    if newer_than is not None:
        newer = arrivals.c.number > newer_than
        # Adding 0 makes the database read the few newer rows, and not an index of all times.
        oldest = sa.func.min(sa.type_coerce(arrivals.c.created_at, sa.BigInteger) + 0)
        start = connection.scalar(sa.select(oldest).where(newer))
        if start is None:
            return RecordPage([], None)
        rows = rows.where(
            arrivals.c.number + 0 > newer_than,
            arrivals.c.created_at >= sa.literal(start, sa.BigInteger),
        )
    return read_page(connection, ArrivalRecord, rows, ORDER, after, limit, newest_first=True)


def stream(connection: sa.Connection, wanted: ArrivalFilter) -> Iterator[ArrivalRecord]:
    """Newest first."""
    rows = _with_names().where(*chosen(connection, wanted)).order_by(*_NEWEST_FIRST)
    for row in connection.execute(rows.execution_options(yield_per=1000)):
        yield ArrivalRecord(**row._asdict())


def latest_number(connection: sa.Connection, collection: str | None) -> int:
    if collection is None:
        return int(connection.execute(_HIGHEST).scalar_one())
    own = sa.select(arrivals.c.number).where(arrivals.c.collection == collection)
    return connection.scalar(own.order_by(*_NEWEST_FIRST).limit(1)) or 0


def doors(connection: sa.Connection, collection: str | None) -> dict[str, datetime]:
    """Each door's name, with the time of its last arrival."""
    kept = sa.select(arrivals.c.created_at).where(*chosen(connection, ArrivalFilter(collection)))
    last = kept.where(arrivals.c.door == sa.bindparam("door")).order_by(*_NEWEST_FIRST).limit(1)
    return {
        door: time
        for door in distinct_values(connection, arrivals.c.door)
        if door != NO_DOOR and (time := connection.scalar(last, {"door": door}))
    }


def inside(
    connection: sa.Connection, collection: str | None, after: str | None, limit: int
) -> RecordPage[ArrivalRecord]:
    """The entry of each person who has not left since. New ones join the last page."""
    own = [] if collection is None else [unindexed(arrivals.c.collection) == collection]
    rows = _with_names().join(presence, presence.c.number == arrivals.c.number)
    rows = rows.where(retention.kept_arrivals(connection, collection), *own)
    return read_page(connection, ArrivalRecord, rows, [presence.c.number], after, limit)


def _with_names() -> sa.Select[Any]:
    own = (subjects.c.id == arrivals.c.subject_id) & people.unexpired()
    reasons = corrections.c["added_reason", "struck_reason"]
    rows = sa.select(arrivals, subjects.c.name.label("subject"), subjects.c.label, *reasons)
    corrected = corrections.c.number == arrivals.c.number
    return rows.join_from(arrivals, subjects, own).outerjoin(corrections, corrected)


def _insert(connection: sa.Connection, arrival: NewArrival) -> int:
    # From the clock, so that erasing the newest arrival does not free its number.
    number: int = max(connection.execute(_HIGHEST).scalar_one() + 1, microseconds(now()))
    connection.execute(arrivals.insert(), asdict(arrival) | {"number": number})
    if arrival.direction:
        _update_presence(connection, arrival.subject_id)
    return number


def _update_presence(connection: sa.Connection, subject_id: str) -> None:
    directed = sa.select(*arrivals.c["number", "direction"]).where(
        arrivals.c.subject_id == subject_id, arrivals.c.direction.is_not(None), _NOT_STRUCK
    )
    last = connection.execute(directed.order_by(*_NEWEST_FIRST).limit(1)).first()
    connection.execute(presence.delete().where(presence.c.subject_id == subject_id))
    if last and last.direction == "in":
        connection.execute(presence.insert(), {"number": last.number, "subject_id": subject_id})
