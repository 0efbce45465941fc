"""Transactions."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from mien_service.errors import Invalid, MienError, Unavailable
from mien_service.storage import encryption, tables
from mien_service.storage.cipher import Cipher
from mien_service.storage.engines import open_backend
from mien_service.storage.engines.backend import WRITE_TIMEOUT, disk_full, write_timeout
from mien_service.storage.tables.encrypted import encrypted_columns, use_cipher

BATCH_PAUSE = 0.02
"""Seconds between the transactions of a long job. The write lock is not fair without it."""

_FULL = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100")
_UNTRANSLATABLE = "22P05"
_OUR_MISTAKES = (sa.exc.IntegrityError, sa.exc.ProgrammingError, sa.exc.DataError)


class Database:
    def __init__(self, address: str, encryption_key: bytes | None = None) -> None:
        self.cipher = Cipher(encryption_key) if encryption_key else None
        self._backend = open_backend(address)
        use_cipher(self._backend.engine, self.cipher)
        self._writer = threading.Lock()
        self._failed_at = -1.0
        """When a write last found the database unusable."""

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A snapshot."""
        with self._connect() as connection:
            connection.exec_driver_sql(self._backend.begin_read)
            yield connection

    @contextmanager
    def write(self, *, use_reserve: bool = False) -> Iterator[sa.Connection]:
        """The only write in any process that uses the database, durable when the block ends.

        So what a writer reads stays true until it commits, and commits have one order.
        `use_reserve` is for writes that must succeed on a full disk, and that add next to nothing.
        """
        with self._locked(use_reserve) as connection, self._transaction(connection):
            encryption.require_key(connection)  # It may have changed since this process began.
            yield connection

    @contextmanager
    def alter(self) -> Iterator[sa.Connection]:
        """A write that may change the schema. SQLite enforces no foreign key in it."""
        with (
            self._locked(use_reserve=True) as connection,
            self._backend.migrating(connection),
            self._transaction(connection),
        ):
            yield connection

    def scrub(self, timeout: float = 0) -> bool:
        """Remove what was deleted from SQLite's files too. False if a reader outlasts the wait."""
        deadline = time.monotonic() + timeout
        while True:
            with self._locked(use_reserve=True) as connection:
                if self._backend.drop_old_pages(connection):
                    return True
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.2)

    def compact(self) -> None:
        """Write the files afresh, so that they hold nothing but what the tables hold now."""
        personal = [
            table.name for table in filter(encrypted_columns, tables.metadata.sorted_tables)
        ]
        with self._locked(use_reserve=True) as connection:
            self._backend.compact(connection, personal)
        if not self.scrub(WRITE_TIMEOUT):
            detail = "A long read keeps old values in the database's files. End it, and try again."
            raise Unavailable("database_unavailable", detail)

    def close(self) -> None:
        self._backend.engine.dispose()

    @contextmanager
    def _transaction(self, connection: sa.Connection) -> Iterator[None]:
        self._backend.begin_write(connection)
        yield
        try:
            connection.commit()
        except sa.exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
            detail = "The database stopped answering, and may or may not have made the change."
            raise Unavailable("database_unavailable", detail) from error

    @contextmanager
    def _locked(self, use_reserve: bool) -> Iterator[sa.Connection]:
        # Writers queue here, where they hold no connection that a reader needs.
        queued_at = time.monotonic()
        if not self._writer.acquire(timeout=WRITE_TIMEOUT):
            raise write_timeout()
        try:
            if self._failed_at > queued_at:  # Or each writer in the queue would time out in turn.
                raise Unavailable("database_unavailable", "The database does not accept writes.")
            try:
                with self._backend.writing(use_reserve), self._connect() as connection:
                    yield connection
            except Unavailable as error:
                if error.code == "database_unavailable":
                    self._failed_at = time.monotonic()
                raise
        finally:
            self._writer.release()

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self._backend.engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            if isinstance(error, _OUR_MISTAKES) and _code(error) != _UNTRANSLATABLE:
                raise
            raise _explained(error) from error
        except sa.exc.TimeoutError as error:
            raise Unavailable("overloaded", "Every database connection is in use.") from error


def _code(error: sa.exc.DBAPIError) -> str | None:
    return getattr(error.orig, "sqlite_errorname", getattr(error.orig, "sqlstate", None))


def _explained(error: sa.exc.DBAPIError) -> MienError:
    if _code(error) in _FULL:
        return disk_full()
    if _code(error) == _UNTRANSLATABLE:
        return Invalid(
            "invalid_request",
            "The database's encoding lacks a character of this text. "
            "Restore a backup into a database made with ENCODING 'UTF8'.",
        )
    cause = str(error.orig).partition("\n")[0]
    return Unavailable("database_unavailable", f"The database cannot be used: {cause}")
