"""Each person's first and last arrival of each local day."""

from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

import sqlalchemy as sa

from mien_service.domain.arrivals import ArrivalFilter, AttendanceRecord
from mien_service.domain.paging import RecordPage
from mien_service.storage.arrivals import chosen
from mien_service.storage.paging import bad_cursor, unindexed
from mien_service.storage.subjects import NAMING, unexpired
from mien_service.storage.tables import (
    EPOCH,
    MICROSECOND,
    Instant,
    arrivals,
    microseconds,
    subjects,
)

_DAY = timedelta(days=1)
_FOR_EVER = datetime.max.replace(tzinfo=UTC)
_TIME = arrivals.c.created_at
_PERIOD = (
    sa.bindparam("begin", type_=Instant) <= _TIME,
    sa.bindparam("end", type_=Instant) > _TIME,
)

_Place = tuple[datetime, str]
"""A row's first arrival and subject, which give the order of rows within a day and across days."""


def page(
    connection: sa.Connection, wanted: ArrivalFilter, zone: tzinfo, after: str | None, limit: int
) -> RecordPage[AttendanceRecord]:
    """A day at a time, so that a page costs no more than the days that it shows."""
    place = (EPOCH, "") if after is None else _parse(after)
    since, until = wanted.since or EPOCH, wanted.until or _FOR_EVER
    conditions = [*_PERIOD, *chosen(connection, replace(wanted, since=None, until=None))]
    earliest = sa.select(_TIME).where(*conditions).order_by(_TIME).limit(1)
    rows, start = _rows(conditions, place), max(since, place[0])
    found: list[AttendanceRecord] = []
    while len(found) <= limit and (
        moment := connection.scalar(earliest, {"begin": start, "end": until})
    ):
        day, begin, start = _day_around(moment, zone)
        that_day = {
            "begin": max(begin, since),
            "end": min(start, until),
            "rows": limit + 1 - len(found),
        }
        found += [
            AttendanceRecord(day, **row._asdict()) for row in connection.execute(rows, that_day)
        ]
    shown = found[:limit]
    cursor = f"{microseconds(shown[-1].first)}_{shown[-1].subject_id}" if found[limit:] else None
    return RecordPage(shown, cursor)


def _day_around(moment: datetime, zone: tzinfo) -> tuple[date, datetime, datetime]:
    """The local day, its first instant, and the first instant of the next."""

    def midnight(day: date) -> datetime:
        return datetime.combine(day, time(), zone).astimezone(UTC)

    day = moment.astimezone(zone).date()
    if midnight(day + _DAY) <= moment:  # The clocks were put back across midnight.
        day += _DAY
    return day, midnight(day), midnight(day + _DAY)


def _rows(conditions: list[sa.ColumnElement[bool]], after: _Place) -> sa.Select[Any]:
    """Names are read last, and only for the rows that are shown."""
    people = (
        sa.select(
            unindexed(arrivals.c.subject_id).label("person"),
            sa.func.min(_TIME).label("first"),
            sa.func.max(_TIME).label("last"),
            sa.func.count().label("arrivals"),
        )
        .where(*conditions)
        .group_by("person")
        .subquery()
    )
    order = people.c["first", "person"]
    enrolled = sa.exists().where(subjects.c.id == people.c.person, unexpired())
    shown = (
        people.select()
        .where(sa.tuple_(*order) > after, enrolled)
        .order_by(*order)
        .limit(sa.bindparam("rows"))
        .subquery()
    )
    rows = sa.select(*NAMING, subjects.c.collection, *shown.c["first", "last", "arrivals"])
    return rows.join_from(shown, subjects, subjects.c.id == shown.c.person).order_by(
        *shown.c["first", "person"]
    )


def _parse(cursor: str) -> _Place:
    try:
        first, subject_id = cursor.split("_")
        return EPOCH + int(first) * MICROSECOND, subject_id
    except (ValueError, OverflowError):
        raise bad_cursor() from None
