"""The schema as it is now. `mien_migrations` builds it."""

import sqlalchemy as sa
from sqlalchemy import Column, ForeignKey, Index, Table, Text

from mien_service.storage.tables import events as events
from mien_service.storage.tables.columns import MICROSECOND as MICROSECOND
from mien_service.storage.tables.columns import Instant as Instant
from mien_service.storage.tables.columns import (
    created_at_column,
    id_column,
    owner,
    padding,
    required,
)
from mien_service.storage.tables.columns import metadata as metadata
from mien_service.storage.tables.columns import microseconds as microseconds
from mien_service.storage.tables.columns import new_id as new_id
from mien_service.storage.tables.columns import now as now

SCHEMA = "0004"
"""The newest migration."""

collections = Table(
    "collections",
    metadata,
    Column("name", Text, primary_key=True),
    required("max_fpir", sa.Double),
    required("keep_results_hours", sa.Double),
)

subjects = Table(
    "subjects",
    metadata,
    id_column(),
    required("collection", Text, ForeignKey("collections.name")),
    required("name_hash", sa.BigInteger),
    required("disabled", sa.Boolean, default=False),
    created_at_column(),
    Column("expires_at", Instant),
    padding(),
    required("name", Text),
    Column("label", Text),
    Column("consent", Text),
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
    required("sha256", Text),
    Column("nose_x", sa.Double),
    Column("nose_y", sa.Double),
    Column("crop", sa.LargeBinary),
    Index("faces_by_subject", "subject_id"),
)

versions = Table(
    "versions",
    metadata,
    Column("name", Text, primary_key=True),
    required("state", Text),
    required("pinned", sa.Boolean, default=False),
    required("card", sa.JSON),
    required("sha256", Text),
    created_at_column(),
    Column("activated_at", Instant),
    Column("leased_to", Text),
    Column("leased_until", Instant),
)

matrices = Table(
    "matrices",
    metadata,
    owner("version", "versions.name", primary_key=True),
    Column("name", Text, primary_key=True),
    required("sha256", Text),
    required("data", sa.LargeBinary),
)

templates = Table(
    "templates",
    metadata,
    owner("version", "versions.name", primary_key=True),
    Column("subject_id", Text, primary_key=True),
    owner("face_id", "faces.id", primary_key=True),
    required("usable", sa.Boolean),
    padding(),
    Column("vector", sa.LargeBinary),
    Column("template", sa.LargeBinary),
    Index("templates_by_face", "face_id", "version"),
    Index("templates_by_outcome", "version", "usable", "subject_id"),
)

# Results have no foreign key to subjects, because its cascade could touch a million rows in one
# transaction. Reads leave out an id that has no subject, and an erasure clears it in batches.
identifications = Table(
    "identifications",
    metadata,
    Column("id", Text, primary_key=True),
    Column("position", sa.Integer, primary_key=True),
    required("all_faces", sa.Boolean),
    required("collection", Text),
    required("key_id", Text),
    required("model", Text),
    required("threshold", sa.Double),
    required("decision", Text),
    Column("subject_id", Text),
    created_at_column(),
    required("face", Text),
    Index("identifications_by_age", "created_at", "id", "position"),
    Index("identifications_by_collection", "collection", "created_at", "id", "position"),
    Index("identifications_by_subject", "subject_id", "created_at", "id", "position"),
)

candidates = Table(
    "candidates",
    metadata,
    Column("identification_id", Text, primary_key=True),
    Column("position", sa.Integer, primary_key=True),
    Column("rank", sa.Integer, primary_key=True),
    required("subject_id", Text),
    required("score", sa.Double),
    required("cues", sa.JSON),
    sa.ForeignKeyConstraint(
        ["identification_id", "position"],
        ["identifications.id", "identifications.position"],
        ondelete="CASCADE",
    ),
    Index("candidates_by_subject", "subject_id"),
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

tombstones = Table(
    "tombstones", metadata, id_column(), created_at_column(), Column("merged_into", Text)
)

erasures = Table(
    "erasures",
    metadata,
    id_column(),
    required("kind", Text),
    required("target", Text),
    required("until", Instant),
    Column("key_id", Text),
    Column("request_id", Text),
    Index("erasures_by_kind", "kind", "target"),
)

changes = Table(
    "changes",
    metadata,
    Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    Column("subject_id", Text),
    Column("version", Text),
)
