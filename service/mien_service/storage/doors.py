"""Doors."""

from collections.abc import Collection, Iterable
from dataclasses import asdict

import sqlalchemy as sa

from mien_service.domain.doors import DoorRecord, Rule
from mien_service.domain.spelling import caseless
from mien_service.storage import changes
from mien_service.storage.tables.access import doors
from mien_service.storage.tables.events import targets


def every(connection: sa.Connection) -> dict[str, DoorRecord]:
    """By id, oldest first."""
    rows = connection.execute(doors.select().order_by(*doors.c["created_at", "id"])).mappings()
    return {
        row["id"]: DoorRecord(
            **{**row, "allow": row["allow"] and [Rule(**rule) for rule in row["allow"]]}
        )
        for row in rows
    }


def called(among: Iterable[DoorRecord], collection: str, name: str) -> DoorRecord | None:
    """In any case. Of old doors that differ only in case, the one that is spelt so."""
    wanted = collection, caseless(name)
    alike = [door for door in among if (door.collection, caseless(door.name)) == wanted]
    return min(alike, key=lambda door: door.name != name, default=None)


def save(connection: sa.Connection, door: DoorRecord) -> None:
    """Add the door, or replace the one with its id."""
    if not connection.execute(doors.update().where(doors.c.id == door.id), asdict(door)).rowcount:
        connection.execute(doors.insert(), asdict(door))
    changes.note_settings(connection)


def redirect_targets(connection: sa.Connection, before: DoorRecord, door: DoorRecord) -> None:
    """Those that heard only this door go on hearing it, under its new name or collection."""
    named = targets.update().where(targets.c.door == before.name)
    own = named.where(targets.c.collection == before.collection)
    connection.execute(own.values(door=door.name, collection=door.collection))
    if not connection.scalar(sa.select(sa.exists().where(doors.c.name == before.name))):
        connection.execute(named.where(targets.c.collection.is_(None)).values(door=door.name))


def remove(connection: sa.Connection, ids: Collection[str]) -> None:
    connection.execute(doors.delete().where(doors.c.id.in_(ids)))
    changes.note_settings(connection)
