"""Versions that are being fetched and built, so that every replica can tell how far they are."""

from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from mien_service.domain.versions import Installation
from mien_service.storage.tables import now
from mien_service.storage.tables.models import installations

DEFAULT = "default"
"""The id of the one that Mien makes by itself. Its row lasts until it is done or not wanted."""
LEASE = timedelta(seconds=10)
"""A process that is this late is taken for dead."""


def find(connection: sa.Connection, installation_id: str) -> Installation | None:
    row = connection.execute(installations.select().filter_by(id=installation_id)).first()
    return Installation(**row._asdict()) if row else None


def current(connection: sa.Connection) -> Installation | None:
    """An operator's, if its process is alive, and otherwise the default one."""
    alive = (installations.c.id != DEFAULT) & (installations.c.due_at > now() - LEASE)
    return find(
        connection, connection.scalar(sa.select(installations.c.id).where(alive)) or DEFAULT
    )


def add(connection: sa.Connection, installation_id: str, version: str | None = None) -> None:
    remove(connection, installation_id)
    row = {"id": installation_id, "stage": "downloading", "due_at": now(), "version": version}
    connection.execute(installations.insert(), row)


def change(connection: sa.Connection, installation_id: str, **values: Any) -> bool:
    """False if it has ended."""
    own = installations.update().filter_by(id=installation_id)
    return bool(connection.execute(own, {"due_at": now(), **values}).rowcount)


def remove(connection: sa.Connection, installation_id: str) -> None:
    connection.execute(installations.delete().filter_by(id=installation_id))


def is_turn_of(installation: Installation, holder: str) -> bool:
    """The process that has the files goes first."""
    is_free = installation.holder in (None, holder)
    return installation.due_at <= (now() if is_free else now() - LEASE)
