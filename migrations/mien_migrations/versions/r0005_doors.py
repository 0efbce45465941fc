"""Doors, the doors and expiry of keys, and the time zones of collections."""

import uuid
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Text

from mien_migrations.versions.r0001_first_schema import key, optional, required
from mien_migrations.versions.r0003_arrivals import add_columns

revision = "0005"
down_revision = "0004"

KEYS = sa.table(
    "keys",
    *map(sa.column, ("id", "name", "collection", "created_at", "revoked_at", "door_id")),
    sa.column("scopes", JSON),
    sa.column("other_door_ids", JSON),
)
USES = " UNION ALL ".join(
    f"SELECT collection, door, key_id, min(created_at) FROM {table}"
    " WHERE door IS NOT NULL AND collection IS NOT NULL GROUP BY collection, door, key_id"
    for table in ("arrivals", "identifications", "deliveries")
)


def upgrade() -> None:
    doors = op.create_table(
        "doors",
        *key(id=Text),
        *required(name=Text, collection=Text, created_at=BigInteger),
        *optional(direction=Text, allow=JSON),
    )
    op.create_index("doors_by_name", "doors", ["collection", "name"], unique=True)
    add_columns(
        "keys",
        sa.Column("door_id", Text),
        sa.Column("other_door_ids", JSON, nullable=False, server_default="[]"),
        sa.Column("adds_doors", Boolean, nullable=False, server_default=sa.true()),
        sa.Column("challenge", Text, nullable=False, server_default="when_unsure"),
        sa.Column("expires_at", BigInteger),
    )
    add_columns("collections", sa.Column("time_zone", Text, nullable=False, server_default="UTC"))
    make_doors(doors)


def make_doors(table: sa.Table) -> None:
    """One for each door's key and each name that was used. A key keeps those that it used."""
    connection = op.get_bind()
    doors: dict[str, dict[str, Any]] = {}

    def door(collection: str, name: str, created_at: int) -> str:
        # From the name, so that a backup's doors get the ids of those in its database.
        own = str(uuid.uuid5(uuid.NAMESPACE_URL, f"mien:door/{collection}/{name}"))
        row = {"id": own, "name": name, "collection": collection, "created_at": created_at}
        doors.setdefault(own, row)
        return own

    used = defaultdict(set)
    for collection, name, key_id, created_at in connection.execute(sa.text(USES)):
        used[key_id].add(door(collection, name, created_at))
    for each in connection.execute(KEYS.select().where(KEYS.c.revoked_at.is_(None))).all():
        is_door = set(each.scopes) == {"identify"}
        own = door(each.collection or "default", each.name, each.created_at) if is_door else None
        others = [] if "admin" in each.scopes else sorted(used[each.id] - {own})
        connection.execute(
            KEYS.update().where(KEYS.c.id == each.id), {"door_id": own, "other_door_ids": others}
        )
    if doors:
        connection.execute(table.insert(), list(doors.values()))
