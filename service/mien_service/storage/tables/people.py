"""Collections, their subjects and the subjects' photos."""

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
from mien_service.storage.tables.encrypted import Encrypted, NameHash

collections = Table(
    "collections",
    metadata,
    Column("name", Text, primary_key=True),
    required("max_fpir", sa.Double),
    required("keep_results_hours", sa.Double),
    required("keep_arrivals_days", sa.Double),
    required("cooldown_seconds", sa.Double),
    required("time_zone", Text),
)

subjects = Table(
    "subjects",
    metadata,
    id_column(),
    required("collection", Text, ForeignKey("collections.name")),
    required("name_hash", NameHash),
    required("disabled", sa.Boolean, default=False),
    created_at_column(),
    Column("expires_at", Instant),
    padding(),
    required("name", Encrypted(Text)),
    Column("label", Encrypted(Text)),
    Column("consent", Encrypted(Text)),
    Column("valid_from", Instant),
    Column("valid_until", Instant),
    required("groups", Encrypted(sa.JSON), default=[]),
    Column("imported", Encrypted(sa.JSON)),
    Index("subjects_by_name", "name_hash", "collection", "created_at", "id"),
    Index("subjects_by_age", "collection", "created_at", "id"),
    Index("subjects_by_expiry", "expires_at"),
)

faces = Table(
    "faces",
    metadata,
    id_column(),
    owner("subject_id", "subjects.id"),
    created_at_column(),
    padding(),
    required("sha256", Encrypted(Text)),
    Column("nose_x", sa.Double),
    Column("nose_y", sa.Double),
    Column("crop", Encrypted(sa.LargeBinary)),
    Index("faces_by_subject", "subject_id"),
)
