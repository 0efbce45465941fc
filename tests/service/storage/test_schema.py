import signal
import subprocess
import sys
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from mien_service.errors import Conflict
from mien_service.storage.database import Database
from mien_service.storage.schema import migrate
from mien_service.storage.tables import metadata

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


def test_a_newer_database_is_refused_untouched(database, tmp_path):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    database.close()
    before = [file.read_bytes() for file in tmp_path.glob("*.db")]
    with pytest.raises(Conflict, match="newer release"):
        migrate(database)
    database.close()
    assert [file.read_bytes() for file in tmp_path.glob("*.db")] == before
