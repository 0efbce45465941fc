"""Collections and their settings. One that has no row has the defaults, and nobody in it."""

from dataclasses import asdict

import sqlalchemy as sa

from mien_service.domain.collections import CollectionRecord
from mien_service.storage import changes
from mien_service.storage.tables import collections, subjects


def every(connection: sa.Connection) -> dict[str, CollectionRecord]:
    rows = connection.execute(collections.select().order_by(collections.c.name))
    return {row.name: CollectionRecord(**row._asdict()) for row in rows}


def by_name(connection: sa.Connection, name: str) -> CollectionRecord | None:
    row = connection.execute(collections.select().where(collections.c.name == name)).first()
    return None if row is None else CollectionRecord(**row._asdict())


def settings_of(connection: sa.Connection, name: str) -> CollectionRecord:
    return by_name(connection, name) or CollectionRecord(name)


def size(connection: sa.Connection, name: str) -> int:
    members = sa.select(sa.func.count()).where(subjects.c.collection == name)
    return connection.execute(members).scalar_one()


def sizes(connection: sa.Connection) -> dict[str, int]:
    """Of the collections that have subjects."""
    members = sa.select(subjects.c.collection, sa.func.count()).group_by(subjects.c.collection)
    return dict(connection.execute(members).all())


def ensure(connection: sa.Connection, name: str) -> None:
    if by_name(connection, name) is None:
        connection.execute(collections.insert(), asdict(CollectionRecord(name)))
        changes.note_settings(connection)


def change(connection: sa.Connection, name: str, **values: object) -> None:
    ensure(connection, name)
    if values:
        connection.execute(collections.update().where(collections.c.name == name), values)
        changes.note_settings(connection)


def remove(connection: sa.Connection, name: str) -> None:
    connection.execute(collections.delete().where(collections.c.name == name))
    changes.note_settings(connection)
