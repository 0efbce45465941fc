"""Each person's local days, in the order of their first arrivals.

A page reads arrivals from its cursor onwards, and the surrounding days of only the people in them.
So it costs the same however long the period and however large the collection.
"""

from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cache
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import TypeAlias

import sqlalchemy as sa

from mien_service.domain import stays
from mien_service.domain.arrivals import ArrivalFilter, AttendanceRecord
from mien_service.domain.paging import RecordPage
from mien_service.storage.arrivals import ORDER, at_door, chosen
from mien_service.storage.paging import bad_cursor
from mien_service.storage.subjects import NAMING, unexpired
from mien_service.storage.tables import EPOCH, MICROSECOND, arrivals, microseconds, subjects

SMALLEST_BATCH, LARGEST_BATCH = 50, 10_000
"""Arrivals that are read at once."""

_Place: TypeAlias = tuple[datetime, str]
"""A time and a subject's id."""
_PLACE = arrivals.c["created_at", "subject_id"]
_place_of = attrgetter("first", "subject_id")


def page(
    connection: sa.Connection, wanted: ArrivalFilter, after: str | None, limit: int
) -> RecordPage[AttendanceRecord]:
    place, read = (EPOCH, "") if after is None else _parse(after), 0
    in_order = sa.select(*_PLACE).order_by(*_PLACE)
    found: list[AttendanceRecord] = []
    while len(found) <= limit:
        arrivals_per_row = (read + 1) / (len(found) + 1)
        size = min(int((limit - len(found)) * arrivals_per_row) + SMALLEST_BATCH, LARGEST_BATCH)
        following = [*chosen(connection, wanted, place[0]), sa.tuple_(*_PLACE) > place]
        if not (batch := connection.execute(in_order.where(*following).limit(size)).all()):
            break
        last: _Place = (batch[-1].created_at, batch[-1].subject_id)
        people = {subject_id for _, subject_id in batch}
        days = _days_around(connection, wanted, people, batch[0].created_at, last[0])
        found += sorted((day for day in days if place < _place_of(day) <= last), key=_place_of)
        place, read = last, read + len(batch)
    shown = found[:limit]
    cursor = f"{microseconds(shown[-1].first)}_{shown[-1].subject_id}" if found[limit:] else None
    return RecordPage(shown, cursor)


def _days_around(
    connection: sa.Connection,
    wanted: ArrivalFilter,
    people: Collection[str],
    begin: datetime,
    end: datetime,
) -> Iterator[AttendanceRecord]:
    """Those whose first arrival is from `begin` to `end` are complete."""
    among, ids = sa.bindparam("people", type_=sa.Text, expanding=True), {"people": list(people)}
    named = sa.select(subjects.c.collection, *NAMING).where(subjects.c.id.in_(among), unexpired())
    names = {row[2]: tuple(row) for row in connection.execute(named, ids).all()}
    # One door's arrivals would pair with nothing, so they count as having no direction.
    direction = sa.null() if wanted.door or wanted.key_id else arrivals.c.direction
    rows = sa.select(arrivals.c.subject_id, arrivals.c.created_at, direction).where(
        arrivals.c.subject_id.in_(among),
        arrivals.c.created_at.between(begin - stays.CONTEXT, end + stays.CONTEXT),
        *at_door(wanted),
        *chosen(connection, ArrivalFilter()),
    )
    by_person = connection.execute(rows.order_by(arrivals.c.subject_id, *ORDER), ids).all()
    bounds = cache(wanted.period.bounds)
    for subject_id, own in groupby(by_person, itemgetter(0)):
        if subject_id not in names:
            continue
        collection, subject, _, label = names[subject_id]
        zone = wanted.period.zone_of(collection)
        passages = [stays.Passage(time, direction) for _, time, direction in own]
        for date, day in stays.days(passages, zone, *bounds(zone)).items():
            yield AttendanceRecord(
                date, collection, subject, subject_id, label, min(day.times), day
            )


def _parse(cursor: str) -> _Place:
    try:
        first, subject_id = cursor.split("_")
        return EPOCH + int(first) * MICROSECOND, subject_id
    except (ValueError, OverflowError):
        raise bad_cursor() from None
