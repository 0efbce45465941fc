"""Doors and keys."""

import sqlalchemy as sa
from sqlalchemy import Column, Index, Table, Text

from mien_service.storage.tables.columns import (
    Instant,
    created_at_column,
    id_column,
    metadata,
    required,
)
from mien_service.storage.tables.encrypted import Encrypted

doors = Table(
    "doors",
    metadata,
    id_column(),
    required("name", Text),
    required("collection", Text),
    created_at_column(),
    Column("direction", Text),
    Column("allow", Encrypted(sa.JSON)),
    Index("doors_by_name", "collection", "name", unique=True),
)

keys = Table(
    "keys",
    metadata,
    id_column(),
    required("sha256", Text),
    required("name", Text),
    required("scopes", sa.JSON),
    Column("collection", Text),
    required("decision_only", sa.Boolean),
    created_at_column(),
    Column("revoked_at", Instant),
    Column("require_live", sa.Boolean),
    required("allow_unsure", sa.Boolean),
    Column("last_seen_at", Instant),
    Column("door_id", Text),
    required("other_door_ids", sa.JSON),
    required("adds_doors", sa.Boolean),
    required("challenge", Text),
    Column("expires_at", Instant),
)
