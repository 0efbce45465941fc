"""May this person use these doors, and why not?"""

from datetime import datetime, tzinfo

from mien_service.domain.doors import DoorRecord, Standing, denial
from mien_service.domain.periods import in_utc
from mien_service.domain.reasons import Denial
from mien_service.domain.spelling import caseless
from mien_service.operations.call import Call
from mien_service.operations.subjects import existing
from mien_service.schemas.doors import AccessQuery, DoorAccess
from mien_service.schemas.fields import Page
from mien_service.storage import collections, doors
from mien_service.storage.tables import now


def list_access(call: Call, subject_id: str, query: AccessQuery) -> Page[DoorAccess]:
    with call.service.database.read() as connection:
        subject = existing(connection, subject_id, call.reach(query.collection))
        zone = collections.settings_of(connection, subject.collection).zone
        own = [
            one for one in doors.every(connection).values() if one.collection == subject.collection
        ]
    standing = Standing.of(subject)
    moment = in_utc(query.at, zone) if query.at else now()
    items = [
        DoorAccess(
            door_id=door.id,
            door=door.name,
            reason=(reason := denial(standing, door, moment, zone)),
            allowed=reason is None,
            detail=_explained(reason, standing, door, moment, zone),
        )
        for door in sorted(own, key=lambda door: caseless(door.name))
    ]
    return Page(items=items, next=None)


def _explained(
    reason: Denial | None, standing: Standing, door: DoorRecord, moment: datetime, zone: tzinfo
) -> str:
    start, end = standing.restriction.valid_from, standing.restriction.valid_until
    if reason == "disabled":
        return "They are disabled."
    if start and moment < start:
        return f"Their access begins on {_written(start, zone)}."
    if end and moment >= end:
        return f"Their access ended on {_written(end, zone)}."
    if door.allow is None:
        return "The door admits everybody."
    if not door.allow:
        return "The door admits nobody."
    if not (own := door.rules_for(standing)):
        groups = " or ".join(dict.fromkeys(rule.group for rule in door.allow))
        return f"They are not in the group {groups}."
    hours = "; ".join(f"the group {rule}" for rule in own)
    if reason is None:
        return f"The door admits {hours}."
    return f"It is {moment.astimezone(zone):%A %H:%M}, and the door admits only {hours}."


def _written(moment: datetime, zone: tzinfo) -> str:
    local = moment.astimezone(zone)
    return f"{local.day} {local:%B %Y at %H:%M}"
