"""What SQLite and Postgres each need for durable writes, one at a time, and stable reads."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from mien_service.errors import Invalid

PATIENCE = 20
"""Seconds that a writer waits for its turn."""

_POOL: dict[str, Any] = {
    "pool_size": 8,
    "max_overflow": 8,
    "pool_timeout": PATIENCE,
    "pool_use_lifo": True,
    "hide_parameters": True,
}
_PRAGMAS = """
    PRAGMA page_size = 1024;  -- No larger than the tables' padding.
    PRAGMA journal_mode = WAL;
    PRAGMA wal_autocheckpoint = 8000;
    PRAGMA synchronous = FULL;
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -512;
"""
_WRITERS_LOCK = int.from_bytes(b"mien")


class Sqlite:
    begin_read = "BEGIN"
    begin_write = "BEGIN IMMEDIATE"

    def __init__(self, url: sa.URL) -> None:
        self._path = Path(url.database or "")
        self._turnstile = self._path.with_name(f"{self._path.name}-lock")
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path in (self._path, self._turnstile):
            if not path.exists():
                path.touch(0o600)  # SQLite gives its other files the database's permissions.
        self.engine = sa.create_engine(url, creator=self._connect, **_POOL)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, PATIENCE, isolation_level=None, check_same_thread=False
        )
        connection.executescript(_PRAGMAS)
        return connection

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Before 3.51.3, a checkpoint that overlaps another process's write can corrupt."""
        with self._turnstile.open() as turnstile:
            fcntl.flock(turnstile, fcntl.LOCK_EX)
            yield

    def drop_old_pages(self, connection: sa.Connection) -> bool:
        """Empty the write-ahead log. False while a reader, such as a backup, still needs it."""
        connection.exec_driver_sql("PRAGMA busy_timeout = 50")
        try:
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {PATIENCE * 1000}")


class Postgres:
    begin_read = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
    # The second timeout takes the lock back from a replica that froze while holding it.
    begin_write = f"""
        SET LOCAL lock_timeout = '{PATIENCE}s';
        SET LOCAL idle_in_transaction_session_timeout = '{PATIENCE - 5}s';
        SELECT pg_advisory_xact_lock({_WRITERS_LOCK})
    """

    def __init__(self, url: sa.URL) -> None:
        timeouts = {"connect_timeout": 3, "tcp_user_timeout": 5000, "keepalives_idle": 5}
        try:
            self.engine = sa.create_engine(
                url.set(drivername="postgresql+psycopg"),
                connect_args={**timeouts, "prepare_threshold": None},
                pool_pre_ping=True,
                **_POOL,
            )
        except ModuleNotFoundError as error:
            raise Invalid("bad_setting", "Postgres needs Mien's `postgres` extra.") from error

    @contextmanager
    def turn(self) -> Iterator[None]:
        yield

    def drop_old_pages(self, connection: sa.Connection) -> bool:
        """Dead rows are left to Postgres's own vacuum."""
        return True


def open_engine(address: str) -> Sqlite | Postgres:
    scheme = address.partition("://")[0].partition("+")[0]
    try:
        if scheme == "sqlite":  # A path may hold anything, so it is not parsed as a URL.
            return Sqlite(sa.URL.create("sqlite", database=address.split(":///", 1)[1]))
        if scheme in ("postgres", "postgresql"):
            return Postgres(sa.make_url(address))
    except OSError as error:
        raise Invalid("bad_setting", f"The database file cannot be made: {error}") from error
    except (IndexError, ValueError, sa.exc.ArgumentError):
        pass
    detail = "The database URL must look like sqlite:///PATH or postgresql://USER@HOST/NAME."
    raise Invalid("bad_setting", detail)
