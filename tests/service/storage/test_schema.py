import signal
import subprocess
import sys
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from mien_service.domain.results import ResultFilter
from mien_service.errors import Conflict
from mien_service.storage import faces, identifications, keys, subjects, tables
from mien_service.storage.database import Database
from mien_service.storage.schema import migrate, upgrade
from mien_service.storage.tables import metadata
from tests.support.migrations import ADD_A_COLUMN, add_migration
from tests.support.postgres import needs_postgres

KILLED_HALFWAY = """
import os, sys, sqlalchemy as sa
from mien_service.storage.database import Database
from mien_service.storage.schema import migrate

@sa.event.listens_for(sa.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *rest):
    if "CREATE TABLE templates" in statement:
        os.kill(os.getpid(), 9)

migrate(Database(sys.argv[1]))
"""


def differences(database):
    with database.read() as connection:
        return compare_metadata(MigrationContext.configure(connection), metadata)


def test_the_migrations_build_the_tables_that_the_code_expects(database):
    assert differences(database) == []
    with database.read() as connection:
        for table in metadata.sorted_tables:
            built = [column["name"] for column in sa.inspect(connection).get_columns(table.name)]
            assert built == list(table.c.keys()), "What follows the padding matters."


def test_a_kill_during_a_migration_leaves_nothing_half_made(address):
    killed = subprocess.run([sys.executable, "-c", KILLED_HALFWAY, address], check=False)
    assert killed.returncode == -signal.SIGKILL
    with closing(Database(address)) as database:
        with database.read() as connection:
            assert sa.inspect(connection).get_table_names() == []
        migrate(database)
        assert differences(database) == []


def contents(database):
    with database.read() as connection:
        found = sa.MetaData()
        found.reflect(connection)
        return {
            name: connection.execute(table.select()).mappings().all()
            for name, table in found.tables.items()
        }


@pytest.fixture
def enrolled(database):
    with database.write() as connection:
        faces.add(connection, subjects.add(connection, "Ada", "gym"), "", faces.Crop(b"A", (0, 0)))
    return database


def test_a_newer_database_is_refused_untouched(enrolled):
    with enrolled.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    before = contents(enrolled)
    with pytest.raises(Conflict, match="newer release"):
        migrate(enrolled)
    assert before["faces"]
    assert contents(enrolled) == before


@pytest.mark.parametrize("backend", ["sqlite"])
def test_rebuilding_the_subjects_keeps_their_faces_and_their_padding(
    enrolled, tmp_path, monkeypatch
):
    before = contents(enrolled)
    add_migration(monkeypatch, tmp_path, ADD_A_COLUMN)
    migrate(enrolled)
    after = contents(enrolled)
    assert after["subjects"] == [{**before["subjects"][0], "nickname": "Ada!"}]
    assert after["faces"] == before["faces"] != []
    with enrolled.write() as connection:
        connection.execute(tables.subjects.delete())
        assert faces.count(connection) == 0, "Foreign keys are enforced again."
        subjects.add(connection, "Grace", "gym")
        assert connection.scalar(sa.select(tables.subjects.c.padding)) == bytes(1024)


@pytest.mark.parametrize(
    ("backend", "statement", "fault"),
    [
        ("sqlite", "DELETE FROM faces", "lose rows of faces"),
        ("sqlite", "DROP TABLE faces", "lose rows of faces"),
        ("sqlite", "UPDATE subjects SET id = 'other'", "rows of faces without their parents"),
        pytest.param(
            "postgres", "DELETE FROM subjects", "lose rows of faces", marks=needs_postgres
        ),
    ],
)
def test_a_migration_that_loses_rows_is_undone(enrolled, tmp_path, monkeypatch, statement, fault):
    before = contents(enrolled)
    add_migration(monkeypatch, tmp_path, f"op.execute({statement!r})")
    with pytest.raises(Conflict, match=fault):
        migrate(enrolled)
    assert contents(enrolled) == before


def test_results_that_had_expired_under_the_first_schema_stay_hidden(address):
    made_at = tables.microseconds(tables.now())
    result = sa.text(
        "INSERT INTO identifications VALUES"
        " (:id, 0, false, :id, 'local', 'flexible-1', 3, 'unknown', NULL, :made, :expiry, '')"
    )
    with closing(Database(address)) as database:
        with database.alter() as connection:
            upgrade(connection, "0001")
            for name, expiry in {"erased": made_at, "kept": made_at + 10**10}.items():
                connection.execute(result, {"id": name, "made": made_at, "expiry": expiry})
        migrate(database)
        with database.read() as connection:
            assert [one.id for one in identifications.stream(connection, ResultFilter())] == [
                "kept"
            ]


def test_of_the_earlier_keys_only_those_without_scores_require_a_live_face(address):
    key = sa.text(
        """INSERT INTO keys VALUES (:id, :id, :id, '["identify"]', NULL, :only, 0, NULL)"""
    )
    with closing(Database(address)) as database:
        with database.alter() as connection:
            upgrade(connection, "0002")
            connection.execute(
                key, [{"id": "door", "only": True}, {"id": "archive", "only": False}]
            )
        migrate(database)
        with database.read() as connection:
            found = {name: one.needs_live() for name, one in keys.every(connection).items()}
    assert found == {"door": True, "archive": False}
