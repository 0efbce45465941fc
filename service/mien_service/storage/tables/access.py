"""Keys, and the log of what they did."""

import sqlalchemy as sa
from sqlalchemy import Column, Index, Table, Text

from mien_service.storage.tables.columns import (
    Instant,
    created_at_column,
    id_column,
    metadata,
    required,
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
)

audit = Table(
    "audit",
    metadata,
    id_column(),
    created_at_column(),
    required("key_id", Text),
    required("action", Text),
    required("target", Text),
    Column("request_id", Text),
    Index("audit_by_age", "created_at", "id"),
)
