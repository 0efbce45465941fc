"""Collections and their settings."""

from datetime import timedelta

import sqlalchemy as sa

from mien_service.errors import Conflict, NotFound
from mien_service.operations.call import Call
from mien_service.operations.erase import erase_everybody
from mien_service.schemas.admin import Collection, CollectionSettings
from mien_service.schemas.fields import DEFAULT_COLLECTION, Page
from mien_service.storage import collections, identifications


def list_collections(call: Call) -> Page[Collection]:
    with call.service.database.read() as connection:
        names = [name for name in _known(connection) if call.reach() in (None, name)]
        return Page(items=[_described(connection, name) for name in names], next=None)


def read_collection(call: Call, name: str) -> Collection:
    with call.service.database.read() as connection:
        return _described(connection, call.collection(name))


def set_collection(call: Call, name: str, settings: CollectionSettings) -> Collection:
    call.service.results.flush()
    with call.service.write() as connection:
        collections.change(connection, call.collection(name), settings)
        if "keep_results_hours" in settings.model_fields_set:
            lifetime = timedelta(hours=settings.keep_results_hours)
            identifications.set_lifetime(connection, name, lifetime)
        call.record(connection, "collection.change", [name])
        return _described(connection, name)


def erase_collection(call: Call, name: str) -> None:
    """Its subjects, its results and its settings."""
    read_collection(call, name)
    erase_everybody(call, name)
    call.service.results.flush()
    with call.service.write() as connection:
        if collections.size(connection, name):
            raise Conflict("collection_in_use", "Somebody was enrolled meanwhile. Try again.")
        identifications.set_lifetime(connection, name, timedelta(0))
        collections.remove(connection, name)
        call.record(connection, "collection.erase", [name])


def _known(connection: sa.Connection) -> dict[str, CollectionSettings]:
    return {DEFAULT_COLLECTION: CollectionSettings()} | collections.every(connection)


def _described(connection: sa.Connection, name: str) -> Collection:
    settings = _known(connection).get(name)
    if settings is None:
        raise NotFound("unknown_collection", "No collection has this name.")
    return Collection(name=name, subjects=collections.size(connection, name), **dict(settings))
