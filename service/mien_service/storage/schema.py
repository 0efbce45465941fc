"""Bringing a database up to this release's schema."""

import sqlalchemy as sa

from mien_service.errors import Conflict
from mien_service.storage.database import Database
from mien_service.storage.tables import SCHEMA


def migrate(database: Database) -> None:
    """One transaction, so a kill leaves the old schema whole and replicas take turns."""
    with database.write() as connection:
        found = _revision(connection)
        if found == SCHEMA:
            return
        if found is not None and found > SCHEMA:
            raise Conflict(
                "newer_database",
                f"The database is from a newer release of Mien (schema {found}; this one knows "
                f"{SCHEMA}). It was left untouched: upgrade Mien.",
            )
        from alembic import command, config  # Slow to import, and most starts do not need it.

        setup = config.Config(attributes={"connection": connection})
        setup.set_main_option("script_location", "mien_migrations:.")
        command.upgrade(setup, SCHEMA)


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    return revision
