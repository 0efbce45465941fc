"""Arrivals that an administrator adds or strikes. Neither sends an event."""

import sqlalchemy as sa

from mien_service.domain.arrivals import NO_DOOR, ArrivalRecord, NewArrival
from mien_service.domain.periods import in_utc
from mien_service.domain.subjects import SubjectRecord
from mien_service.errors import Conflict, Invalid, NotFound
from mien_service.operations.arrivals import shown_arrival
from mien_service.operations.call import Call
from mien_service.schemas.arrivals import Arrival, Correction, NewEntry
from mien_service.storage import arrivals, collections, subjects
from mien_service.storage.tables import new_id, now


def add_entry(call: Call, request: NewEntry) -> Arrival:
    with call.service.database.write() as connection:
        subject = _subject_of(call, connection, request)
        settings = collections.settings_of(connection, subject.collection)
        if not settings.arrival_retention:
            raise Conflict("arrivals_not_kept", "This collection is set to keep no arrivals.")
        time = in_utc(request.time or now(), settings.zone)
        if time > now():
            raise Invalid("invalid_request", f"time: It is in the future in {settings.time_zone}.")
        entry = NewArrival(
            id=new_id(),
            created_at=time,
            collection=subject.collection,
            subject_id=subject.subject_id,
            door=NO_DOOR,
            key_id=call.key.id,
            direction=request.direction,
        )
        number = arrivals.add_by_hand(connection, entry, request.reason)
        if (added := arrivals.read(connection, number, None)) is None:
            raise Invalid("invalid_request", "time: The collection keeps no arrivals that old.")
        call.record(connection, "arrival.add", [added.subject_id, added.id])
    return shown_arrival(added, settings.zone)


def strike_entry(call: Call, arrival_id: str, request: Correction) -> Arrival:
    with call.service.database.read() as connection:
        number = arrivals.number_of(connection, arrival_id)
    with call.service.database.write() as connection:
        arrival = _existing(call, connection, number)
        if arrival.struck_reason is not None:
            raise Conflict("already_struck", "This arrival has been struck already.")
        arrivals.strike(connection, arrival, request.reason)
        call.record(connection, "arrival.strike", [arrival.subject_id, arrival.id])
        zone = collections.settings_of(connection, arrival.collection).zone
        return shown_arrival(_existing(call, connection, number), zone)


def _subject_of(call: Call, connection: sa.Connection, request: NewEntry) -> SubjectRecord:
    if request.subject is None:
        found = subjects.by_id(connection, str(request.subject_id), call.reach(request.collection))
    else:
        found = subjects.by_name(connection, request.subject, call.collection(request.collection))
    if found is None:
        raise NotFound("unknown_subject", "The collection has no such subject.")
    return found


def _existing(call: Call, connection: sa.Connection, number: int | None) -> ArrivalRecord:
    if number is None or (found := arrivals.read(connection, number, call.reach())) is None:
        raise NotFound("unknown_arrival", "No arrival has this id, or it has expired.")
    return found
