"""Making, changing and removing doors."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from mien_service.domain.doors import DoorRecord, Rule
from mien_service.domain.spelling import caseless
from mien_service.errors import Conflict, Invalid, NotFound
from mien_service.operations.call import Call
from mien_service.operations.own_doors import add_door, refuse_others_target
from mien_service.operations.replies import reply
from mien_service.schemas.doors import Door, DoorChange, DoorRule, Group, NewDoor
from mien_service.schemas.fields import DEFAULT_COLLECTION, Page
from mien_service.storage import arrivals, cameras, collections, doors, keys, tombstones
from mien_service.storage.tables import new_id, now


def list_doors(call: Call, collection: str | None) -> Page[Door]:
    reach = call.reach(collection)
    with call.service.database.read() as connection:
        found = [one for one in doors.every(connection).values() if reach in (None, one.collection)]
    found.sort(key=lambda door: (caseless(door.name), door.collection))
    return Page(items=_described(call, found), next=None)


def read_door(call: Call, door_id: str) -> Door:
    with call.service.database.read() as connection:
        door = existing_door(connection, door_id, call.reach())
    return _described(call, [door])[0]


def find_door(call: Call, name_or_id: str, collection: str | None) -> DoorRecord:
    with call.service.database.read() as connection:
        known = doors.every(connection)
    if name_or_id in known:
        return known[name_or_id]
    places = [collection] if collection else sorted({door.collection for door in known.values()})
    found = [door for place in places if (door := doors.called(known.values(), place, name_or_id))]
    if not found:
        raise NotFound("unknown_door", f"There is no door {name_or_id}. See `mien doors`.")
    if len(found) > 1:
        places = [door.collection for door in found]
        detail = f"{' and '.join(places)} each have a door {name_or_id}. Give the collection."
        raise Invalid("invalid_request", detail)
    return found[0]


def create_door(call: Call, request: NewDoor) -> Door:
    door = DoorRecord(new_id(), request.name, call.collection(request.collection), now())
    door = replace(door, **_fields_of(call, request))
    with call.service.write() as connection:
        refuse_misspelt_collection(connection, door.collection)
        _refuse_namesake(connection, door)
        collections.ensure(connection, door.collection)
        add_door(call, connection, door)
    return _described(call, [door])[0]


def change_door(call: Call, door_id: str, change: DoorChange) -> Door:
    """A door can be closed even when the disk is full."""
    if "name" in change.model_fields_set and change.name is None:
        raise Invalid("invalid_request", "name cannot be blank.")
    fields = _fields_of(call, change)
    with call.service.write(use_reserve=True) as connection:
        before = existing_door(connection, door_id, call.reach())
        door = replace(before, **fields)
        if door.collection != before.collection:
            refuse_misspelt_collection(connection, door.collection)
            keys.follow_door(connection, door)
        if door.allow is not None:  # Its time zone must be the same on every replica.
            collections.ensure(connection, door.collection)
        update_door(call, connection, before, door)
    return _described(call, [door])[0]


def update_door(
    call: Call, connection: sa.Connection, before: DoorRecord, door: DoorRecord
) -> None:
    moved = (door.collection, door.name) != (before.collection, before.name)
    if moved:
        _refuse_namesake(connection, door)
        refuse_others_target(call, connection, door.name)
    doors.save(connection, door)
    if moved:
        doors.redirect_targets(connection, before, door)
    changed = [name for name, value in vars(door).items() if value != getattr(before, name)]
    call.record(connection, "door.change", [door.id], changed)


def delete_door(call: Call, door_id: str) -> None:
    with call.service.write(use_reserve=True) as connection:
        remove_doors(call, connection, [existing_door(connection, door_id, call.reach()).id])


def remove_doors(call: Call, connection: sa.Connection, ids: list[str]) -> None:
    """A key goes with its last door."""
    for key_id in keys.take_doors(connection, ids):
        tombstones.revoke_key(connection, key_id)
        call.record(connection, "key.revoke", [key_id])
    tombstones.remove_doors(connection, ids)
    call.record(connection, "door.remove", ids)


def list_groups(call: Call, collection: str | None) -> Page[Group]:
    groups: dict[str, Group] = {}
    for name, size in call.service.cache.standings.groups(call.collection(collection)).items():
        groups.setdefault(caseless(name), Group(name=name, subjects=0)).subjects += size
    return Page(items=[groups[name] for name in sorted(groups)], next=None)


def existing_door(connection: sa.Connection, door_id: str, collection: str | None) -> DoorRecord:
    door = doors.every(connection).get(door_id)
    if door is None or collection not in (None, door.collection):
        raise NotFound("unknown_door", "No door has this id.")
    return door


def refuse_misspelt_collection(connection: sa.Connection, collection: str) -> None:
    """One that is yet to be made may be named, but not `Gym` beside `gym`."""
    known = [DEFAULT_COLLECTION, *collections.every(connection)]
    alike = [name for name in known if name.casefold() == collection.casefold()]
    if alike and collection not in known:
        raise Invalid(
            "invalid_request",
            f"collection: There is no {collection}, but there is {alike[0]}, and case matters. "
            f"If you mean a second collection, make it first with PUT /collections/{collection}.",
        )


def _refuse_namesake(connection: sa.Connection, door: DoorRecord) -> None:
    others = (each for each in doors.every(connection).values() if each.id != door.id)
    if other := doors.called(others, door.collection, door.name):
        raise Conflict("door_exists", f"{door.collection} has a door called {other.name} already.")


def _fields_of(call: Call, change: DoorChange) -> dict[str, Any]:
    fields = {name: getattr(change, name) for name in change.model_fields_set}
    if collection := fields.pop("collection", None):
        fields["collection"] = call.collection(collection)
    if change.allow:
        fields["allow"] = [Rule(**dict(rule)) for rule in change.allow]
    return fields


def _described(call: Call, found: list[DoorRecord]) -> list[Door]:
    places = {door.collection for door in found}
    peopled = {place: call.service.cache.standings.groups(place) for place in places}
    with call.service.database.read() as connection:
        last = {place: arrivals.doors(connection, place) for place in places}
        watching = cameras.every(connection)
        zones = {place: collections.settings_of(connection, place).time_zone for place in places}
    return [
        reply(
            Door,
            door,
            door=door.name,
            allow=door.allow and [DoorRule.model_construct(**vars(rule)) for rule in door.allow],
            time_zone=zones[door.collection],
            empty_groups=(empty := _empty_groups(door, peopled[door.collection])),
            notice=f"Nobody is in {' or '.join(empty)}. Check the spelling." if empty else None,
            last_arrival_at=last[door.collection].get(door.name),
            camera=(camera := watching.get(door.id)) and camera.state,
            camera_since=camera and camera.since,
            camera_fault=camera and camera.fault,
        )
        for door in found
    ]


def _empty_groups(door: DoorRecord, peopled: Iterable[str]) -> list[str]:
    known = set(map(caseless, peopled))
    named = dict.fromkeys(rule.group for rule in door.allow or ())
    return [group for group in named if caseless(group) not in known]
