"""SQLite, which any number of processes on one machine may share."""

import fcntl
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from mien_service.errors import Unavailable
from mien_service.storage.engines.backend import POOL, WRITE_TIMEOUT, disk_full, write_timeout
from mien_service.storage.engines.reserve import Reserve

_CHECKPOINT_PAGES = 4000
"""Half of the reserve, which must hold a checkpoint and a write."""
_USUAL = {"foreign_keys": "ON", "secure_delete": "ON", "temp_store": "MEMORY", "cache_size": -512}
_MIGRATION = {"foreign_keys": "OFF", "temp_store": "FILE", "cache_size": -65536}
"""Dropping a table makes a temporary journal as large as the table."""
_PRAGMAS = """
    PRAGMA page_size = 1024;  -- No larger than the tables' padding.
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
"""
_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"


def _set_pragmas(execute: Callable[[str], object], pragmas: Mapping[str, object]) -> None:
    for name, value in pragmas.items():
        execute(f"PRAGMA {name} = {value}")


class Sqlite:
    begin_read = "BEGIN"

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock_file = path.with_name(f"{path.name}-lock")
        self._reserve = Reserve(path.with_name(f"{path.name}-reserve"))
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file in (path, self._lock_file):
            if not file.exists():
                file.touch(0o600)  # SQLite gives its other files the database's permissions.
        url = sa.URL.create("sqlite", database=str(path))
        self.engine = sa.create_engine(url, creator=self._connect, **POOL)

    def begin_write(self, connection: sa.Connection) -> None:
        # An automatic checkpoint could spend the whole reserve.
        pages = 0 if self._reserve.released else _CHECKPOINT_PAGES
        connection.exec_driver_sql(f"PRAGMA wal_autocheckpoint = {pages}")
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    @contextmanager
    def writing(self, use_reserve: bool) -> Iterator[None]:
        with self._locked():
            if not (use_reserve and self._reserve.needed()):
                self._reserve.fill()
                yield
                return
            self._reserve.release()
            try:
                yield
            finally:
                # Emptying the write-ahead log gives back the space that the write took.
                with suppress(Unavailable, sa.exc.DBAPIError), self.engine.connect() as connection:
                    self.drop_old_pages(connection)
                self._reserve.fill()

    @contextmanager
    def migrating(self, connection: sa.Connection) -> Iterator[None]:
        """SQLite alters a table by dropping it, which would cascade to the rows that refer to it.

        The pragma that prevents this has no effect inside a transaction.
        """
        _set_pragmas(connection.exec_driver_sql, _MIGRATION)
        try:
            yield
        finally:
            connection.rollback()
            _set_pragmas(connection.exec_driver_sql, _USUAL)

    def drop_old_pages(self, connection: sa.Connection) -> bool:
        growth = connection.exec_driver_sql(_SIZE).scalar_one() - self._path.stat().st_size
        if growth > self._reserve.free_bytes():
            raise disk_full()  # A checkpoint that stopped halfway would keep the reserve's space.
        connection.exec_driver_sql("PRAGMA busy_timeout = 50")
        try:
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {WRITE_TIMEOUT * 1000}")

    def compact(self, connection: sa.Connection, tables: list[str]) -> None:
        with self.migrating(connection):
            connection.exec_driver_sql("VACUUM")

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, WRITE_TIMEOUT, isolation_level=None, check_same_thread=False
        )
        connection.executescript(_PRAGMAS)
        _set_pragmas(connection.execute, _USUAL)
        return connection

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Before 3.51.3, a checkpoint that overlaps another process's write can corrupt."""
        deadline = time.monotonic() + WRITE_TIMEOUT
        with self._lock_file.open() as file:
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() > deadline:
                    raise write_timeout()
                time.sleep(0.002)
            yield
