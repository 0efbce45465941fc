"""The schema as it is now. `mien_migrations` builds it."""

import uuid
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, ForeignKey, Index, Table, Text

SCHEMA = "0002"
"""The newest migration."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


class Instant(sa.TypeDecorator[datetime]):
    """A moment in whole microseconds, which both databases store and compare alike."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else microseconds(value)

    def process_result_value(self, value: int | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else _EPOCH + value * MICROSECOND


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // MICROSECOND


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    return str(uuid.uuid4())


def _required(name: str, *parts: Any, **options: Any) -> Column[Any]:
    return Column(name, *parts, nullable=False, **options)


def _id() -> Column[str]:
    return Column("id", Text, primary_key=True, default=new_id)


def _created_at() -> Column[datetime]:
    return _required("created_at", Instant, default=now)


def _owner(name: str, target: str, **options: Any) -> Column[str]:
    return _required(name, Text, ForeignKey(target, ondelete="CASCADE"), **options)


def _padding() -> Column[bytes]:
    """Personal data goes after this column, and into no index.

    When SQLite moves a row between pages it can leave a copy behind, which `secure_delete` never
    clears. It never moves the part of a row that overflows its page. On SQLite this column holds a
    page of zeros, so everything after it overflows, exists once, and is zeroed when deleted.
    """
    return Column("padding", sa.LargeBinary, server_default=sa.FetchedValue())


metadata = sa.MetaData()

collections = Table(
    "collections",
    metadata,
    Column("name", Text, primary_key=True),
    _required("max_fpir", sa.Double),
    _required("keep_results_hours", sa.Double),
)

subjects = Table(
    "subjects",
    metadata,
    _id(),
    _required("collection", Text, ForeignKey("collections.name")),
    _required("name_hash", sa.BigInteger),
    _required("disabled", sa.Boolean, default=False),
    _created_at(),
    Column("expires_at", Instant),
    _padding(),
    _required("name", Text),
    Column("label", Text),
    Column("consent", Text),
    Index("subjects_by_name", "name_hash", "collection", "created_at", "id"),
    Index("subjects_by_age", "collection", "created_at", "id"),
    Index("subjects_by_expiry", "expires_at"),
)

faces = Table(
    "faces",
    metadata,
    _id(),
    _owner("subject_id", "subjects.id"),
    _created_at(),
    _padding(),
    _required("sha256", Text),
    Column("nose_x", sa.Double),
    Column("nose_y", sa.Double),
    Column("crop", sa.LargeBinary),
    Index("faces_by_subject", "subject_id"),
)

versions = Table(
    "versions",
    metadata,
    Column("name", Text, primary_key=True),
    _required("state", Text),
    _required("pinned", sa.Boolean, default=False),
    _required("card", sa.JSON),
    _required("sha256", Text),
    _created_at(),
    Column("activated_at", Instant),
    Column("leased_to", Text),
    Column("leased_until", Instant),
)

matrices = Table(
    "matrices",
    metadata,
    _owner("version", "versions.name", primary_key=True),
    Column("name", Text, primary_key=True),
    _required("sha256", Text),
    _required("data", sa.LargeBinary),
)

templates = Table(
    "templates",
    metadata,
    _owner("version", "versions.name", primary_key=True),
    Column("subject_id", Text, primary_key=True),
    _owner("face_id", "faces.id", primary_key=True),
    _required("usable", sa.Boolean),
    _padding(),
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
    _required("all_faces", sa.Boolean),
    _required("collection", Text),
    _required("key_id", Text),
    _required("model", Text),
    _required("threshold", sa.Double),
    _required("decision", Text),
    Column("subject_id", Text),
    _created_at(),
    _required("face", Text),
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
    _required("subject_id", Text),
    _required("score", sa.Double),
    _required("cues", sa.JSON),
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
    _id(),
    _required("sha256", Text),
    _required("name", Text),
    _required("scopes", sa.JSON),
    Column("collection", Text),
    _required("decision_only", sa.Boolean),
    _created_at(),
    Column("revoked_at", Instant),
)

audit = Table(
    "audit",
    metadata,
    _id(),
    _created_at(),
    _required("key_id", Text),
    _required("action", Text),
    _required("target", Text),
    Column("request_id", Text),
    Index("audit_by_age", "created_at", "id"),
)

tombstones = Table("tombstones", metadata, _id(), _created_at(), Column("merged_into", Text))

erasures = Table(
    "erasures",
    metadata,
    _id(),
    _required("kind", Text),
    _required("target", Text),
    _required("until", Instant),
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
