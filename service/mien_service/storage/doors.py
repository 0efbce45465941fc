"""Doors."""

from collections.abc import Collection
from dataclasses import asdict

import sqlalchemy as sa

from mien_service.domain.doors import DoorRecord, Rule
from mien_service.storage import changes
from mien_service.storage.tables.access import doors


def every(connection: sa.Connection) -> dict[str, DoorRecord]:
    """By id, oldest first."""
    rows = connection.execute(doors.select().order_by(*doors.c["created_at", "id"])).mappings()
    return {
        row["id"]: DoorRecord(
            **{**row, "allow": row["allow"] and [Rule(**rule) for rule in row["allow"]]}
        )
        for row in rows
    }


def save(connection: sa.Connection, door: DoorRecord) -> None:
    """Add the door, or replace the one with its id."""
    if not connection.execute(doors.update().where(doors.c.id == door.id), asdict(door)).rowcount:
        connection.execute(doors.insert(), asdict(door))
    changes.note_settings(connection)


def remove(connection: sa.Connection, ids: Collection[str]) -> None:
    connection.execute(doors.delete().where(doors.c.id.in_(ids)))
    changes.note_settings(connection)
