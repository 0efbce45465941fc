"""The webhooks and MQTT brokers to which events go."""

from dataclasses import asdict, fields

import sqlalchemy as sa

from mien_service.domain.events import Target
from mien_service.storage import erasures
from mien_service.storage.tables.events import targets

_COLUMNS = targets.c[*(field.name for field in fields(Target))]
_EVERY = sa.select(*_COLUMNS).order_by(*targets.c["created_at", "id"])


def every(connection: sa.Connection) -> list[Target]:
    """Oldest first."""
    return [Target(*row) for row in connection.execute(_EVERY)]


def add(connection: sa.Connection, target: Target) -> None:
    connection.execute(targets.insert(), asdict(target))


def change(connection: sa.Connection, target: Target) -> None:
    connection.execute(targets.update().where(targets.c.id == target.id), asdict(target))
    erasures.note_deleted_bytes(connection)
