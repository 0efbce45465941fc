"""What the two databases have in common."""

from contextlib import AbstractContextManager
from typing import Any, Protocol

import sqlalchemy as sa

from mien_service.errors import Unavailable

WRITE_TIMEOUT = 20
"""Seconds that a writer waits for the write lock."""

POOL: dict[str, Any] = {
    "pool_size": 8,
    "max_overflow": 8,
    "pool_timeout": 5,
    "pool_use_lifo": True,
    "hide_parameters": True,
}


class Backend(Protocol):
    engine: sa.Engine
    begin_read: str

    def begin_write(self, connection: sa.Connection) -> None:
        """Returns once the transaction holds the write lock."""

    def writing(self, use_reserve: bool) -> AbstractContextManager[None]:
        """Surrounds a write, from before its connection is taken."""

    def migrating(self, connection: sa.Connection) -> AbstractContextManager[None]:
        """Surrounds a transaction that changes the schema."""

    def drop_old_pages(self, connection: sa.Connection) -> bool:
        """Remove deleted rows from the files. False while a reader still needs them."""

    def compact(self, connection: sa.Connection, tables: list[str]) -> None:
        """Write at least these tables afresh."""


def write_timeout() -> Unavailable:
    return Unavailable("database_unavailable", "The database is busy with a long write.")


def disk_full() -> Unavailable:
    return Unavailable("disk_full", "The database's disk is full, so nothing was changed.")
