"""Stored arrivals, and the cooldown that makes repeats one."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from mien_service.domain.arrivals import ArrivalFilter, ArrivalRecord, FirstArrival, NewArrival
from mien_service.domain.events import Event
from mien_service.domain.paging import RecordPage
from mien_service.storage import collections, outbox, retention
from mien_service.storage import subjects as people
from mien_service.storage.paging import between, distinct_values, matching, read_page, unindexed
from mien_service.storage.tables import arrivals, cooldowns, microseconds, now, subjects

_ORDER = list(arrivals.c["created_at", "number"])
_NEWEST_FIRST = [part.desc() for part in _ORDER]
_HIGHEST = sa.select(sa.func.coalesce(sa.func.max(arrivals.c.number), 0))


def add(connection: sa.Connection, arrival: NewArrival) -> FirstArrival | None:
    """Store it with its events, unless it repeats another. Returns whichever of them stands.

    Adding twice is harmless. None if the subject was erased meanwhile.
    """
    if not people.present(connection, [arrival.subject_id]):
        return None
    settings = collections.settings_of(connection, arrival.collection)
    own, last = FirstArrival(arrival.id, arrival.created_at), last_at_door(connection, arrival)
    same = sa.exists().where(*matching(arrivals, **asdict(arrival)))
    if last == own or connection.scalar(sa.select(same)):
        return own
    if last and last.covers(arrival, settings.cooldown):
        return last
    if last is None or last.created_at <= arrival.created_at:
        _begin_cooldown(connection, arrival, settings.cooldown)
    if settings.arrival_retention:
        # From the clock, so that erasing the newest arrival does not free its number.
        number = max(connection.execute(_HIGHEST).scalar_one() + 1, microseconds(now()))
        connection.execute(arrivals.insert(), asdict(arrival) | {"number": number})
    outbox.enqueue(connection, Event(type="arrival", **asdict(arrival)))
    return own


def last_at_door(connection: sa.Connection, arrival: NewArrival) -> FirstArrival | None:
    own = sa.select(*cooldowns.c["arrival_id", "arrived_at"]).where(*_same_door(arrival))
    row = connection.execute(own).first()
    return None if row is None else FirstArrival(*row)


def remove_past_cooldowns(connection: sa.Connection) -> bool:
    """One batch. True if there may be more."""
    key = sa.tuple_(*cooldowns.primary_key)
    past = sa.select(*cooldowns.primary_key).where(cooldowns.c.until < now()).limit(retention.BATCH)
    return connection.execute(cooldowns.delete().where(key.in_(past))).rowcount == retention.BATCH


def move(connection: sa.Connection, source: str, target: str) -> None:
    """Give one subject's arrivals to another, and their cooldowns at doors where it has none."""
    taken = sa.select(cooldowns.c.door).where(cooldowns.c.subject_id == target)
    for change in (
        arrivals.update().where(arrivals.c.subject_id == source),
        cooldowns.update().where(cooldowns.c.subject_id == source, cooldowns.c.door.not_in(taken)),
    ):
        connection.execute(change.values(subject_id=target))


def any_of(connection: sa.Connection, subject_id: str) -> bool:
    own = sa.exists().where(arrivals.c.subject_id == subject_id)
    return bool(connection.scalar(sa.select(own)))


def chosen(connection: sa.Connection, wanted: ArrivalFilter) -> list[sa.ColumnElement[bool]]:
    """The arrivals that pass the filter and are still kept."""
    conditions = [
        retention.kept_arrivals(connection, wanted.collection),
        *between(arrivals.c.created_at, wanted.since, wanted.until),
        *matching(arrivals, key_id=wanted.key_id),
    ]
    ids = people.ids_of(connection, wanted.collection, wanted.subject, wanted.subject_id)
    if ids is None:
        return [*conditions, *matching(arrivals, collection=wanted.collection, door=wanted.door)]
    at_door = [] if wanted.door is None else [unindexed(arrivals.c.door) == wanted.door]
    return [*conditions, arrivals.c.subject_id.in_(ids), *at_door]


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
    return read_page(connection, ArrivalRecord, rows, _ORDER, after, limit, newest_first=True)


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
        if (time := connection.scalar(last, {"door": door}))
    }


def _with_names() -> sa.Select[Any]:
    own = (subjects.c.id == arrivals.c.subject_id) & people.unexpired()
    rows = sa.select(arrivals, subjects.c.name.label("subject"), subjects.c.label)
    return rows.join_from(arrivals, subjects, own)


def _same_door(arrival: NewArrival) -> list[sa.ColumnElement[bool]]:
    return matching(cooldowns, subject_id=arrival.subject_id, door=arrival.door)


def _begin_cooldown(connection: sa.Connection, arrival: NewArrival, length: timedelta) -> None:
    connection.execute(cooldowns.delete().where(*_same_door(arrival)))
    connection.execute(
        cooldowns.insert().values(
            subject_id=arrival.subject_id,
            door=arrival.door,
            arrival_id=arrival.id,
            arrived_at=arrival.created_at,
            until=arrival.created_at + length,
        )
    )
