"""Bringing a database up to this release's schema."""

import sqlalchemy as sa

from mien_service.errors import Conflict, MienError
from mien_service.storage import encryption, tables
from mien_service.storage.database import Database

SCRIPTS = "mien_migrations:."


def migrate(database: Database) -> None:
    """One transaction, so a kill or a wrong key leaves the old schema, and replicas take turns."""
    try:
        with database.alter() as connection:
            bring_up_to_date(connection)
            encryption.adopt_key(connection)
            encryption.require_key(connection)
            converted = encryption.needs_compacting(connection)
    except MienError:
        database.close()  # Whoever is refused goes no further.
        raise
    if converted:
        database.compact()
        with database.write() as connection:
            encryption.note_compacted(connection)


def bring_up_to_date(connection: sa.Connection) -> None:
    found = _revision(connection)
    if found is not None and found > tables.SCHEMA:
        raise Conflict(
            "newer_database",
            f"The database is from a newer release of Mien (schema {found}; this one knows "
            f"{tables.SCHEMA}). It was left untouched: upgrade Mien.",
        )
    if found != tables.SCHEMA:
        upgrade(connection, tables.SCHEMA)


def upgrade(connection: sa.Connection, revision: str) -> None:
    """Run the migrations up to a revision. On SQLite, foreign keys must be off."""
    from alembic import command, config  # Slow to import, and most starts do not need it.

    before = _row_counts(connection)
    setup = config.Config(attributes={"connection": connection})
    setup.set_main_option("script_location", SCRIPTS)
    command.upgrade(setup, revision)
    after = _row_counts(connection)
    faults = [f"lose rows of {name}" for name, rows in before.items() if after.get(name, 0) < rows]
    faults += [f"leave rows of {name} without their parents" for name in _orphaned(connection)]
    if faults:
        raise Conflict(
            "migration_failed",
            f"The migration to schema {revision} would {' and '.join(faults)}. "
            "The database was left untouched.",
        )


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    return revision


def _row_counts(connection: sa.Connection) -> dict[str, int]:
    """A Postgres schema may also hold tables that are not Mien's, and that it may not read."""
    count = sa.select(sa.func.count())
    return {
        name: connection.execute(count.select_from(sa.table(name))).scalar_one()
        for name in sa.inspect(connection).get_table_names()
        if name in tables.metadata.tables
    }


def _orphaned(connection: sa.Connection) -> list[str]:
    """The tables with a broken foreign key. Postgres enforces them throughout."""
    if connection.dialect.name != "sqlite":
        return []
    return list(
        connection.scalars(sa.text('SELECT DISTINCT "table" FROM pragma_foreign_key_check'))
    )
