"""Collections and their settings."""

from contextlib import suppress
from typing import get_args

import sqlalchemy as sa

from mien_service.domain.collections import CollectionRecord, Kept
from mien_service.errors import Conflict, NotFound, Unavailable
from mien_service.operations import erase
from mien_service.operations.call import Call
from mien_service.operations.doors import remove_doors
from mien_service.operations.replies import reply
from mien_service.schemas.collections import Collection, CollectionSettings
from mien_service.schemas.fields import DEFAULT_COLLECTION, Page
from mien_service.storage import collections, doors, erasures, keys, targets, tombstones
from mien_service.storage.tables import now


def known_collections(connection: sa.Connection) -> dict[str, CollectionRecord]:
    return {DEFAULT_COLLECTION: CollectionRecord(DEFAULT_COLLECTION)} | collections.every(
        connection
    )


def list_collections(call: Call) -> Page[Collection]:
    with call.service.database.read() as connection:
        known, sizes = known_collections(connection), collections.sizes(connection)
    items = [
        reply(Collection, record, subjects=sizes.get(name, 0))
        for name, record in known.items()
        if call.reach() in (None, name)
    ]
    return Page(items=items, next=None)


def read_collection(call: Call, name: str) -> Collection:
    with call.service.database.read() as connection:
        return _described(connection, call.collection(name))


def set_collection(
    call: Call, name: str, settings: CollectionSettings, *, create: bool = True
) -> Collection:
    name = call.collection(name)
    call.service.results.flush()
    with call.service.write() as connection:
        if not create:
            _described(connection, name)
        is_new = name not in known_collections(connection)
        before, given = (
            collections.settings_of(connection, name),
            settings.model_dump(exclude_unset=True),
        )
        collections.change(connection, name, **given)
        after = collections.settings_of(connection, name)
        for kept in get_args(Kept):  # A longer retention must not bring back what has expired.
            if len(periods := {before.retention_of(kept), after.retention_of(kept)}) > 1:
                erasures.add(connection, kept, name, now() - min(periods))
        changed = [field for field, value in given.items() if value != getattr(before, field)]
        call.record(
            connection, "collection.create" if is_new else "collection.change", [name], changed
        )
        return _described(connection, name)


def erase_collection(call: Call, name: str) -> bool:
    """With everything that is its own. Says if that is gone from the files yet."""
    name = call.collection(name)
    call.service.results.flush_unless_full()
    with call.service.write(use_reserve=True) as connection:
        _described(connection, name)
        for kept in get_args(Kept):
            erasures.add(connection, kept, name)
        _end_access(call, connection, name)
        task = erase.plan_for_members(call, connection, "collection", name)
        call.record(connection, "collection.erase", [name])
    call.service.results.discard(name)
    if not erase.finish(call.service, task):
        return False
    with suppress(Unavailable), call.service.database.read() as connection:
        if collections.size(connection, name):
            detail = "Its subjects were erased, but somebody was enrolled meanwhile. Try again."
            raise Conflict("collection_in_use", detail)
    return True


def _end_access(call: Call, connection: sa.Connection, name: str) -> None:
    """Its keys could make it again, and they and its targets would serve a later namesake."""
    for key in keys.every(connection).values():
        if key.collection == name and key.revoked_at is None:
            tombstones.revoke_key(connection, key.id)
            call.record(connection, "key.revoke", [key.id])
    own = [door.id for door in doors.every(connection).values() if door.collection == name]
    remove_doors(call, connection, own)
    for target in targets.every(connection):
        if target.collection == name:
            tombstones.remove_target(connection, target.id)
            call.record(connection, f"{target.kind}.remove", [target.id])


def _described(connection: sa.Connection, name: str) -> Collection:
    if name != DEFAULT_COLLECTION and collections.by_name(connection, name) is None:
        raise NotFound("unknown_collection", "No collection has this name.")
    record = collections.settings_of(connection, name)
    return reply(Collection, record, subjects=collections.size(connection, name))
