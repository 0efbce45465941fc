"""Which door a request speaks for."""

from dataclasses import replace

import sqlalchemy as sa

from mien_service.domain.doors import DoorRecord
from mien_service.domain.keys import MAX_DOORS, KeyRecord
from mien_service.domain.spelling import caseless
from mien_service.errors import Forbidden
from mien_service.operations.call import Call
from mien_service.storage import doors, keys, targets
from mien_service.storage.tables import new_id, now


def door_of_key(call: Call, collection: str) -> DoorRecord | None:
    """For a photo. None unless the key is a door's."""
    if not call.key.is_door:
        return None
    snapshot = call.service.cache.current()
    own = snapshot.doors.get(call.key.door_id or "")
    if own and own.collection == collection:
        return own
    if own and collection not in snapshot.collections:  # Nobody is there to let in.
        return replace(own, collection=collection)
    return door_for_camera(call, collection, None)


def door_for_camera(call: Call, collection: str, name: str | None) -> DoorRecord:
    """By default the key's own. One that does not exist is made, if the key may add doors."""
    snapshot = call.service.cache.current()
    own = snapshot.doors.get(call.key.door_id or "")
    own_name = own.name if own else call.key.name
    name = name or own_name
    door = doors.called(snapshot.doors.values(), collection, name)
    if door and _speaks_for(call, door):
        return door
    mine = snapshot.doors_of(call.key)
    if not (call.may("admin") or _may_add(call.key, mine)):
        raise _not_its_door(collection, name)
    with call.service.write(use_reserve=True) as connection:
        known = {caseless(each) for each in (own_name, *(door.name for door in mine))}
        if not call.may("admin") and caseless(name) not in known and _is_taken(connection, name):
            raise _not_its_door(collection, name)
        door = door_called(call, connection, collection, name)
        if not call.may("admin"):
            keys.give_door(connection, call.key.id, door.id)
        return door


def still_open(call: Call, door: DoorRecord) -> DoorRecord:
    """The same door as it is now, for as long as it exists and is the key's."""
    current = call.service.cache.current().doors.get(door.id)
    if current and current.collection == door.collection and _speaks_for(call, current):
        return current
    raise _not_its_door(door.collection, door.name)


def door_called(call: Call, connection: sa.Connection, collection: str, name: str) -> DoorRecord:
    """If there is none, one is made that admits everybody."""
    if door := doors.called(doors.every(connection).values(), collection, name):
        return door
    return add_door(call, connection, DoorRecord(new_id(), name, collection, now()))


def add_door(call: Call, connection: sa.Connection, door: DoorRecord) -> DoorRecord:
    refuse_others_target(call, connection, door.name)
    doors.save(connection, door)
    call.record(connection, "door.add", [door.id])
    return door


def refuse_others_target(call: Call, connection: sa.Connection, name: str) -> None:
    """Such a target hears every collection, so one collection's key may not take the name."""
    listening = (each.door for each in targets.every(connection) if each.collection is None)
    if call.key.collection is not None and name in listening:
        detail = f"Events of a door called {name} go to a target of the whole server."
        raise Forbidden("wrong_door", f"{detail} Choose another name, or ask its administrator.")


def _speaks_for(call: Call, door: DoorRecord) -> bool:
    return call.may("admin") or door.id in call.key.door_ids


def _may_add(key: KeyRecord, own: list[DoorRecord]) -> bool:
    """A new door admits everybody, so it would be a way round the rules of the key's others."""
    return key.adds_doors and len(own) <= MAX_DOORS and all(door.allow is None for door in own)


def _is_taken(connection: sa.Connection, name: str) -> bool:
    names = [door.name for door in doors.every(connection).values()]
    names += [target.door for target in targets.every(connection) if target.door]
    return caseless(name) in map(caseless, names)


def _not_its_door(collection: str, name: str) -> Forbidden:
    return Forbidden(
        "wrong_door",
        f"This key does not belong to the door {name} of the collection {collection}. Use that "
        "door's key, or give this one the door with `mien keys change --door`.",
    )
