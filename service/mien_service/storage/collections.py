"""Collections and their settings. One that has no row has the defaults, and nobody in it."""

import sqlalchemy as sa

from mien_service.schemas.admin import CollectionSettings
from mien_service.storage import changes
from mien_service.storage.tables import collections, subjects


def every(connection: sa.Connection) -> dict[str, CollectionSettings]:
    rows = connection.execute(collections.select().order_by(collections.c.name))
    return {row.name: CollectionSettings.model_validate(row, from_attributes=True) for row in rows}


def size(connection: sa.Connection, name: str) -> int:
    members = sa.select(sa.func.count()).where(subjects.c.collection == name)
    return connection.execute(members).scalar_one()


def ensure(connection: sa.Connection, name: str) -> None:
    if not connection.scalar(sa.select(sa.exists().where(collections.c.name == name))):
        connection.execute(collections.insert(), {"name": name, **dict(CollectionSettings())})
        changes.note_settings(connection)


def change(connection: sa.Connection, name: str, settings: CollectionSettings) -> None:
    ensure(connection, name)
    if given := settings.model_dump(exclude_unset=True):
        connection.execute(collections.update().where(collections.c.name == name), given)
        changes.note_settings(connection)


def remove(connection: sa.Connection, name: str) -> None:
    connection.execute(collections.delete().where(collections.c.name == name))
    changes.note_settings(connection)
