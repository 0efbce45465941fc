"""Collections and their settings."""

from contextlib import suppress
from typing import get_args

import sqlalchemy as sa

from mien_service.domain.collections import CollectionRecord, Kept
from mien_service.errors import Conflict, NotFound, Unavailable
from mien_service.operations import erase
from mien_service.operations.call import Call
from mien_service.operations.replies import reply
from mien_service.schemas.collections import Collection, CollectionSettings
from mien_service.schemas.fields import DEFAULT_COLLECTION, Page
from mien_service.storage import collections, erasures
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


def set_collection(call: Call, name: str, settings: CollectionSettings) -> Collection:
    name = call.collection(name)
    call.service.results.flush()
    with call.service.write() as connection:
        before = collections.settings_of(connection, name)
        collections.change(connection, name, **settings.model_dump(exclude_unset=True))
        after = collections.settings_of(connection, name)
        for kept in get_args(Kept):  # A longer retention must not bring back what has expired.
            if len(periods := {before.retention_of(kept), after.retention_of(kept)}) > 1:
                erasures.add(connection, kept, name, now() - min(periods))
        call.record(connection, "collection.change", [name])
        return _described(connection, name)


def erase_collection(call: Call, name: str) -> bool:
    """Its subjects, results, arrivals and settings. Says if they are gone from the files yet."""
    name = call.collection(name)
    call.service.results.flush_unless_full()
    with call.service.write(use_reserve=True) as connection:
        _described(connection, name)
        for kept in get_args(Kept):
            erasures.add(connection, kept, name)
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


def _described(connection: sa.Connection, name: str) -> Collection:
    if name != DEFAULT_COLLECTION and collections.by_name(connection, name) is None:
        raise NotFound("unknown_collection", "No collection has this name.")
    record = collections.settings_of(connection, name)
    return reply(Collection, record, subjects=collections.size(connection, name))
