"""Recording arrivals, and reading them as a log or as attendance."""

from dataclasses import fields
from datetime import timedelta
from zoneinfo import ZoneInfo

from mien_service.domain.arrivals import ArrivalFilter, NewArrival
from mien_service.errors import Invalid
from mien_service.operations.call import Call
from mien_service.operations.replies import reply
from mien_service.schemas.arrivals import (
    Arrival,
    ArrivalPage,
    ArrivalQuery,
    Attendance,
    AttendanceQuery,
    Door,
    Receipt,
)
from mien_service.schemas.fields import Page, in_utc
from mien_service.storage import arrivals, attendance
from mien_service.storage.tables import new_id, now


def record_arrival(
    call: Call, collection: str, subject_id: str, door: str | None = None
) -> Receipt:
    """It is durable on return if the receipt says `stored`. A full disk locks nobody out."""
    arrival = NewArrival(
        new_id(), now(), collection, subject_id, door or call.key.name, call.key.id
    )
    cooldown = call.service.cache.last().settings_of(collection).cooldown
    outcome = call.service.arrivals.record(arrival, cooldown)
    stored, first = outcome.stored, outcome.first  # In this order: the writer sets `stored` last.
    return reply(Receipt, first, door=arrival.door, repeat=first.id != arrival.id, stored=stored)


def list_arrivals(call: Call, query: ArrivalQuery) -> ArrivalPage:
    wanted, zone = _filter(call, query), ZoneInfo(query.tz)
    with call.service.database.read() as connection:
        found = arrivals.page(connection, wanted, query.after, query.limit, query.newer_than)
        latest = arrivals.latest_number(connection, wanted.collection)
    numbers = [latest, query.newer_than or 0, *(one.number for one in found.items)]
    items = [reply(Arrival, one, created_at=one.created_at.astimezone(zone)) for one in found.items]
    return ArrivalPage(items=items, next=found.next, latest=str(max(numbers)))


def list_attendance(call: Call, query: AttendanceQuery) -> Page[Attendance]:
    wanted, zone = _filter(call, query), ZoneInfo(query.tz)
    with call.service.database.read() as connection:
        found = attendance.page(connection, wanted, zone, query.after, query.limit)
    items = [
        reply(
            Attendance,
            row,
            first=row.first.astimezone(zone),
            last=row.last.astimezone(zone),
            hours=round((row.last - row.first) / timedelta(hours=1), 2),
        )
        for row in found.items
    ]
    return Page(items=items, next=found.next)


def list_doors(call: Call, collection: str | None) -> Page[Door]:
    with call.service.database.read() as connection:
        found = arrivals.doors(connection, call.reach(collection))
    return Page(
        items=[Door(door=door, last_arrival_at=at) for door, at in found.items()], next=None
    )


def _filter(call: Call, query: AttendanceQuery) -> ArrivalFilter:
    since, until = (
        each and in_utc(each, ZoneInfo(query.tz)) for each in (query.since, query.until)
    )
    if since and until and until < since:
        raise Invalid("invalid_request", "until is before since.")
    given = {field.name: getattr(query, field.name) for field in fields(ArrivalFilter)}
    given |= {"collection": call.reach(query.collection), "since": since, "until": until}
    return ArrivalFilter(**given)
