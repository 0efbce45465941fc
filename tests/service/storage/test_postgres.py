"""Postgres servers that are set up otherwise, or that freeze."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
import sqlalchemy as sa

from mien_service.errors import Invalid, Unavailable
from mien_service.storage import changes, subjects, tables
from mien_service.storage.database import Database
from mien_service.storage.result_queue import ResultQueue
from mien_service.storage.schema import migrate
from tests.support.postgres import frozen, needs_postgres, new_database
from tests.support.results import result_for

pytestmark = needs_postgres


@pytest.fixture
def backend():
    return "postgres"


def encoded(encoding):
    database = Database(new_database(options=f"TEMPLATE template0 LOCALE 'C' ENCODING {encoding}"))
    migrate(database)
    return closing(database)


@pytest.mark.parametrize(("encoding", "name"), [("SQL_ASCII", "Ольга 李"), ("LATIN1", "Émile")])
def test_names_come_back_in_any_encoding(encoding, name):
    with encoded(encoding) as database, database.write() as connection:
        subjects.add(connection, name, name)
        assert subjects.by_name(connection, name, name).subject == name


def test_text_that_the_encoding_lacks_is_refused_and_costs_nobody_else_a_result():
    with encoded("LATIN1") as database:
        with pytest.raises(Invalid, match="UTF8"), database.write() as connection:
            subjects.add(connection, "Ольга", "default")
        queue = ResultQueue(database)
        for collection in ("Москва", "default"):
            queue.add(result_for(["nobody"], collection))
        queue.flush()
        with database.read() as connection:
            stored = connection.scalars(sa.select(tables.identifications.c.collection))
            assert stored.all() == ["default"]


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_writers_take_turns_at_any_default_isolation(address, database, level):
    with database.write() as connection:
        name = sa.make_url(address).database
        connection.exec_driver_sql(
            f"ALTER DATABASE {name} SET default_transaction_isolation = '{level}'"
        )

    def write(_):
        with closing(Database(address)) as replica:
            for _ in range(10):
                with replica.write() as connection:
                    changes.note_settings(connection)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    with database.read() as connection:
        assert changes.head(connection) == 40


def test_a_urls_own_timeout_wins(address):
    with closing(Database(f"{address}?connect_timeout=17")) as database, database.read() as own:
        assert own.connection.dbapi_connection.info.get_parameters()["connect_timeout"] == "17"


def test_a_slow_statement_is_left_to_finish(database):
    with database.read() as connection:
        assert connection.exec_driver_sql("SELECT 1 FROM pg_sleep(2.5)").scalar() == 1


def test_a_freeze_ends_the_transaction_in_hand_and_those_that_queue(database):
    def queued():
        with pytest.raises(Unavailable), database.write():
            pass

    with ThreadPoolExecutor(12) as pool, frozen(later=True) as freeze:
        with pytest.raises(Unavailable, match="may or may not"), database.write() as connection:
            changes.note_settings(connection)
            freeze()
            began = time.monotonic()
            writers = [pool.submit(queued) for _ in range(12)]
        for writer in writers:
            writer.result()
        assert time.monotonic() - began < 15
    with database.write() as connection:
        changes.note_settings(connection)


def test_one_frozen_connection_is_replaced(database):
    def own_process():
        with database.read() as connection:
            return psutil.Process(connection.scalar(sa.func.pg_backend_pid()))

    first = own_process()
    first.suspend()
    try:
        assert own_process() != first
    finally:
        first.resume()
