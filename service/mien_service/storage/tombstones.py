"""Erasure and revocation, and the ids they leave so that a restore cannot undo them."""

from collections.abc import Collection

import sqlalchemy as sa

from mien_service.storage import changes
from mien_service.storage.tables import faces, keys, now, subjects, tombstones


def erase_subjects(connection: sa.Connection, ids: Collection[str]) -> None:
    """Their photos, templates and mentions in results go with them, by foreign key."""
    photos = connection.scalars(sa.select(faces.c.id).where(faces.c.subject_id.in_(ids))).all()
    _bury(connection, [*ids, *photos])
    changes.note_subjects(connection, ids)


def erase_faces(connection: sa.Connection, ids: Collection[str]) -> None:
    owners = set(connection.scalars(sa.select(faces.c.subject_id).where(faces.c.id.in_(ids))))
    _bury(connection, ids)
    changes.note_subjects(connection, owners)


def revoke_key(connection: sa.Connection, key_id: str) -> None:
    _bury(connection, [key_id])
    changes.note_settings(connection)


def reapply(connection: sa.Connection) -> None:
    _apply(connection, sa.select(tombstones.c.id))


def _bury(connection: sa.Connection, ids: Collection[str]) -> None:
    ordered = list(ids)
    for start in range(0, len(ordered), 5000):  # A statement takes only so many parameters.
        batch = ordered[start : start + 5000]
        connection.execute(tombstones.insert(), [{"id": each} for each in batch])
        _apply(connection, batch)


def _apply(connection: sa.Connection, ids: list[str] | sa.Select[str]) -> None:
    for table in (faces, subjects):
        connection.execute(table.delete().where(table.c.id.in_(ids)))
    live = keys.update().where(keys.c.id.in_(ids), keys.c.revoked_at.is_(None))
    connection.execute(live.values(revoked_at=now()))
