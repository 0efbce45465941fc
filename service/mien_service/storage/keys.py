"""API keys. Only their hashes are stored."""

import hashlib
import secrets
from collections.abc import Collection, Mapping
from dataclasses import asdict, fields
from datetime import datetime

import sqlalchemy as sa

from mien_service.domain.doors import DoorRecord
from mien_service.domain.keys import KeyRecord
from mien_service.storage import changes
from mien_service.storage.tables import keys

_FIELDS = [field.name for field in fields(KeyRecord)]


def digest(secret: str) -> str:
    """A key has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def every(connection: sa.Connection) -> dict[str, KeyRecord]:
    """By digest, oldest first, the revoked ones too."""
    rows = sa.select(keys.c.sha256, *keys.c[*_FIELDS]).order_by(keys.c.created_at)
    return {sha256: KeyRecord(*values) for sha256, *values in connection.execute(rows)}


def add(connection: sa.Connection, key: KeyRecord) -> str:
    """Returns its new secret."""
    secret = f"mien_{secrets.token_urlsafe(32)}"
    connection.execute(keys.insert(), {**asdict(key), "sha256": digest(secret)})
    changes.note_settings(connection)
    return secret


def change(connection: sa.Connection, key_id: str, **values: object) -> None:
    if values:
        connection.execute(keys.update().where(keys.c.id == key_id), values)
        changes.note_settings(connection)


def give_door(connection: sa.Connection, key_id: str, door_id: str) -> None:
    for key in every(connection).values():
        if key.id == key_id and door_id not in key.door_ids:
            change(connection, key_id, other_door_ids=[*key.other_door_ids, door_id])


def take_doors(connection: sa.Connection, ids: Collection[str]) -> list[str]:
    """Returns the ids of the doors' keys that are left with none."""
    doorless = []
    for key in every(connection).values():
        left = [door_id for door_id in key.door_ids if door_id not in ids]
        if key.revoked_at or left == key.door_ids:
            continue
        if key.door_id and not left:
            doorless.append(key.id)
            continue
        own = left.pop(0) if key.door_id else None
        change(connection, key.id, door_id=own, other_door_ids=left, adds_doors=False)
    return doorless


def follow_door(connection: sa.Connection, door: DoorRecord) -> None:
    """Bind its keys to its collection."""
    connection.execute(
        keys.update().where(keys.c.door_id == door.id), {"collection": door.collection}
    )
    changes.note_settings(connection)


def note_seen(connection: sa.Connection, times: Mapping[str, datetime]) -> None:
    """The change log is not told, so cached keys do not have these times."""
    for key_id, time in times.items():
        earlier = keys.c.last_seen_at.is_(None) | (keys.c.last_seen_at < time)
        connection.execute(
            keys.update().where(keys.c.id == key_id, earlier), {"last_seen_at": time}
        )
