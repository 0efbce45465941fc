"""Recording arrivals, and reading them as a log, as attendance or as who is inside."""

from dataclasses import fields
from datetime import datetime, timedelta, tzinfo

from mien_service.domain.arrivals import ArrivalFilter, ArrivalRecord, AttendanceRecord, NewArrival
from mien_service.domain.doors import DoorRecord
from mien_service.domain.stays import LONGEST_STAY
from mien_service.operations.call import Call
from mien_service.operations.list_filters import people_searched, period_of
from mien_service.operations.replies import reply
from mien_service.schemas.arrivals import (
    ActivityQuery,
    Arrival,
    ArrivalPage,
    ArrivalQuery,
    Attendance,
    AttendanceQuery,
    LocalPage,
    Presence,
    PresenceQuery,
    Receipt,
    Stay,
)
from mien_service.storage import arrivals, attendance
from mien_service.storage.tables import new_id, now

_HOUR = timedelta(hours=1)


def record_arrival(call: Call, collection: str, subject_id: str, door: DoorRecord) -> Receipt:
    """It is durable on return if the receipt says `stored`. A full disk locks nobody out."""
    arrival = NewArrival(
        new_id(), now(), collection, subject_id, door.name, call.key.id, door.direction
    )
    cooldown = call.service.cache.last().settings_of(collection).cooldown
    recorded = call.service.arrivals.record(arrival, cooldown)
    stored, first = recorded.stored, recorded.first  # The writer sets `stored` last.
    return reply(Receipt, first, door=arrival.door, repeat=first.id != arrival.id, stored=stored)


def list_arrivals(call: Call, query: ArrivalQuery) -> ArrivalPage:
    wanted = _filter(call, query)
    with call.service.database.read() as connection:
        found = arrivals.page(connection, wanted, query.after, query.limit, query.newer_than)
        latest = arrivals.latest_number(connection, wanted.collection)
    numbers = [latest, query.newer_than or 0, *(one.number for one in found.items)]
    items = [shown_arrival(one, wanted.period.zone_of(one.collection)) for one in found.items]
    return ArrivalPage(
        items=items, next=found.next, time_zone=wanted.period.common_zone, latest=str(max(numbers))
    )


def shown_arrival(arrival: ArrivalRecord, zone: tzinfo) -> Arrival:
    return reply(Arrival, arrival, created_at=arrival.created_at.astimezone(zone))


def list_attendance(call: Call, query: AttendanceQuery) -> LocalPage[Attendance]:
    wanted = _filter(call, query)
    with call.service.database.read() as connection:
        found = attendance.page(connection, wanted, query.after, query.limit)
    items = [_shown_day(one, wanted.period.zone_of(one.collection)) for one in found.items]
    return LocalPage(items=items, next=found.next, time_zone=wanted.period.common_zone)


def list_presence(call: Call, query: PresenceQuery) -> LocalPage[Presence]:
    collection = call.reach(query.collection)
    period = period_of(call, ActivityQuery(collection=collection))
    with call.service.database.read() as connection:
        found = arrivals.inside(connection, collection, query.after, query.limit)
    items = [
        reply(
            Presence,
            entry,
            since=entry.created_at.astimezone(period.zone_of(entry.collection)),
            missing_exit=now() - entry.created_at > LONGEST_STAY,
        )
        for entry in found.items
    ]
    return LocalPage(items=items, next=found.next, time_zone=period.common_zone)


def _filter(call: Call, query: AttendanceQuery) -> ArrivalFilter:
    given = query.model_dump(include={field.name for field in fields(ArrivalFilter)})
    given["collection"] = call.reach(query.collection)
    period = period_of(call, query)
    return ArrivalFilter(**given, period=period, among=people_searched(call, query))


def _shown_day(row: AttendanceRecord, zone: tzinfo) -> Attendance:
    def local(time: datetime | None) -> datetime | None:
        return time and time.astimezone(zone)

    day, inside = row.record, row.record.is_inside(now())
    ended = day.stays[:-1] if inside else day.stays
    return Attendance(
        day=row.day,
        subject=row.subject,
        subject_id=row.subject_id,
        label=row.label,
        collection=row.collection,
        first=row.first.astimezone(zone),
        last=max(day.times).astimezone(zone),
        hours=None if (length := day.time_inside) is None else round(length / _HOUR, 2),
        arrivals=len(day.times),
        missing_entry=any(stay.entered_at is None for stay in ended),
        missing_exit=any(stay.left_at is None for stay in ended),
        inside=inside,
        stays=[Stay(entered_at=local(entered), left_at=local(left)) for entered, left in day.stays],
    )
