"""Where events go, and those that have yet to get there."""

import sqlalchemy as sa
from sqlalchemy import Column, ForeignKey, Index, Table, Text

from mien_service.storage.tables.columns import (
    Instant,
    created_at_column,
    id_column,
    metadata,
    owner,
    padding,
    required,
)
from mien_service.storage.tables.encrypted import Encrypted

targets = Table(
    "targets",
    metadata,
    id_column(),
    required("kind", Text),
    created_at_column(),
    required("events", sa.JSON),
    required("fresh_seconds", sa.Double),
    required("send_late", sa.Boolean),
    padding(),
    required("url", Encrypted(Text)),
    Column("name", Encrypted(Text)),
    Column("collection", Text),
    Column("door", Text),
    Column("secret", Encrypted(Text)),
    Column("topic", Text),
    Column("discovery_prefix", Text),
)

# Only a pending delivery has a `due_at` or a subject, and erasing the subject deletes it.
deliveries = Table(
    "deliveries",
    metadata,
    owner("target_id", "targets.id", primary_key=True),
    Column("id", Text, primary_key=True),
    required("type", Text),
    created_at_column(),
    required("key_id", Text),
    required("state", Text, default="pending"),
    required("late", sa.Boolean, default=False),
    required("attempts", sa.Integer, default=0),
    Column("attempted_at", Instant),
    Column("due_at", Instant),
    Column("subject_id", Text, ForeignKey("subjects.id", ondelete="CASCADE")),
    Column("collection", Text),
    Column("door", Text),
    Column("reason", Text),
    Column("error", Text),
    Index("deliveries_by_age", "target_id", "created_at", "id"),
    Index("deliveries_by_state", "target_id", "state", "created_at", "due_at"),
    Index("deliveries_by_subject", "subject_id"),
)
