"""Postgres, whatever defaults its server has."""

import os
import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import psycopg
import sqlalchemy as sa

from mien_service.errors import Unavailable
from mien_service.storage.engines.backend import POOL, WRITE_TIMEOUT
from mien_service.storage.engines.watchdog import Watchdog

_WRITE_LOCK = int.from_bytes(b"mien")
# At a higher level, a writer's snapshot would be older than the lock that it waited for.
# The second timeout takes the lock back from a replica that froze while holding it.
_BEGIN_WRITE = f"""
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '{WRITE_TIMEOUT}s';
    SET LOCAL idle_in_transaction_session_timeout = '{WRITE_TIMEOUT - 5}s';
    SELECT pg_advisory_xact_lock({_WRITE_LOCK})
"""


class Postgres:
    begin_read = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"

    def __init__(self, url: sa.URL) -> None:
        timeouts = {
            "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "3"),
            "tcp_user_timeout": "5000",
            "keepalives_idle": "5",
        }
        options = {**timeouts, **url.query, "client_encoding": "utf8"}
        self.engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg", query=options),
            connect_args={"prepare_threshold": None},
            **POOL,
        )
        self._watchdog = Watchdog(self._server_answers)
        sa.event.listen(self.engine, "connect", self._watch, insert=True)
        sa.event.listen(self.engine, "checkout", self._ping)
        sa.event.listen(self.engine, "checkin", lambda _, entry: self._watchdog.release(entry))

    def begin_write(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(_BEGIN_WRITE)

    def writing(self, use_reserve: bool) -> AbstractContextManager[None]:
        return nullcontext()

    def migrating(self, connection: sa.Connection) -> AbstractContextManager[None]:
        return nullcontext()

    def drop_old_pages(self, connection: sa.Connection) -> bool:
        """Dead rows are left to Postgres's own vacuum."""
        return True

    def compact(self, connection: sa.Connection, tables: list[str]) -> None:
        """The planner's statistics hold samples of the values, so they are replaced too."""
        outside_transaction = connection.execution_options(isolation_level="AUTOCOMMIT")
        outside_transaction.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(tables)}")

    def _watch(self, connection: Any, entry: sa.pool.ConnectionPoolEntry) -> None:
        self._watchdog.watch(entry, connection.fileno())

    def _ping(self, connection: Any, entry: sa.pool.ConnectionPoolEntry, _: object) -> None:
        """In place of `pool_pre_ping`, which runs before the watchdog can see the connection."""
        began = time.monotonic()
        try:
            self._watch(connection, entry)
            self.engine.dialect.do_ping(connection)
        except psycopg.Error as error:
            if self._watchdog.frozen_at > began:
                detail = "The database does not answer."
                raise Unavailable("database_unavailable", detail) from error
            raise sa.exc.DisconnectionError from error  # The pool tries a new connection.
        self._watchdog.confirm(entry)

    def _server_answers(self) -> bool:
        """A refusal, such as for too many connections, is an answer."""
        arguments, options = self.engine.dialect.create_connect_args(self.engine.url)
        try:
            psycopg.connect(*arguments, **options).close()
        except psycopg.Error as error:
            return not isinstance(error, psycopg.errors.ConnectionTimeout)
        return True
