"""Transactions."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from mien_service.errors import Unavailable
from mien_service.storage.engines import PATIENCE, Postgres, open_engine

_FULL = ("SQLITE_FULL", "53100")
_OUR_MISTAKES = (sa.exc.IntegrityError, sa.exc.ProgrammingError, sa.exc.DataError)


class Database:
    def __init__(self, address: str) -> None:
        self._backend = open_engine(address)
        self._writer = threading.Lock()
        self.shared = isinstance(self._backend, Postgres)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A snapshot."""
        with self._connect() as connection:
            connection.exec_driver_sql(self._backend.begin_read)
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """The only write in any process that uses the database, durable when the block ends.

        So what a writer reads stays true until it commits, and commits have one order.
        """
        with self._turn() as connection:
            connection.exec_driver_sql(self._backend.begin_write)
            yield connection
            connection.commit()

    def scrub(self) -> None:
        """Wait until what was deleted is gone from SQLite's files too."""
        while True:
            with self._turn() as connection:
                if self._backend.drop_old_pages(connection):
                    return
            time.sleep(0.2)

    def close(self) -> None:
        self._backend.engine.dispose()

    @contextmanager
    def _turn(self) -> Iterator[sa.Connection]:
        # Writers queue here, where they hold no connection that a reader needs.
        if not self._writer.acquire(timeout=PATIENCE):
            raise Unavailable("database_unavailable", "The database is busy with a long write.")
        try:
            with self._backend.turn(), self._connect() as connection:
                yield connection
        finally:
            self._writer.release()

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self._backend.engine.connect() as connection:
                yield connection
        except _OUR_MISTAKES:
            raise
        except sa.exc.DBAPIError as error:
            raise _explained(error.orig) from error
        except sa.exc.TimeoutError as error:
            raise Unavailable("overloaded", "Every database connection is in use.") from error


def _explained(error: BaseException | None) -> Unavailable:
    if getattr(error, "sqlite_errorname", getattr(error, "sqlstate", None)) in _FULL:
        return Unavailable("disk_full", "The database's disk is full, so nothing was changed.")
    cause = str(error).partition("\n")[0]
    return Unavailable("database_unavailable", f"The database cannot be used: {cause}")
