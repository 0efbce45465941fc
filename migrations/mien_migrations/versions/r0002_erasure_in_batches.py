"""Let results be erased in batches, and tell a merge from an erasure."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from alembic import op
from sqlalchemy import BigInteger, Text

from mien_migrations.versions.r0001_first_schema import key, optional, required

revision = "0002"
down_revision = "0001"

POSTGRES_NAMES = {"fk": "%(table_name)s_%(column_0_name)s_fkey"}
"""SQLite's constraints have no names, so they are given those that Postgres chose."""


def upgrade() -> None:
    create_erasures()
    with without_zeroing():
        detach_results()
    op.add_column("tombstones", sa.Column("merged_into", Text))
    mark_merges()


def create_erasures() -> None:
    erasures = op.create_table(
        "erasures",
        *key(id=Text),
        *required(kind=Text, target=Text, until=BigInteger),
        *optional(key_id=Text, request_id=Text),
    )
    op.create_index("erasures_by_kind", "erasures", ["kind", "target"])
    # Results lose their own expiry, and those that have passed it must not come back.
    expired = sa.text(
        "SELECT collection, max(created_at) FROM identifications"
        " WHERE expires_at <= :now GROUP BY collection"
    )
    tasks = [
        {"id": str(uuid.uuid4()), "kind": "results", "target": collection, "until": until}
        for collection, until in op.get_bind().execute(expired, {"now": time.time_ns() // 1000})
    ]
    op.bulk_insert(erasures, tasks)


@contextmanager
def without_zeroing() -> Iterator[None]:
    """Results hold no name or face, and zeroing their old copy would double SQLite's writes."""
    sqlite = op.get_bind().dialect.name == "sqlite"
    if sqlite:
        op.execute("PRAGMA secure_delete = OFF")
    yield
    if sqlite:
        op.execute("PRAGMA secure_delete = ON")


def detach_results() -> None:
    op.drop_index("identifications_by_expiry")
    op.drop_index("identifications_by_subject")
    with op.batch_alter_table("identifications", naming_convention=POSTGRES_NAMES) as table:
        table.drop_constraint("identifications_subject_id_fkey")
        table.drop_column("expires_at")
    with op.batch_alter_table("candidates", naming_convention=POSTGRES_NAMES) as table:
        table.drop_constraint("candidates_subject_id_fkey")
    order = ["created_at", "id", "position"]
    op.create_index("identifications_by_collection", "identifications", ["collection", *order])
    op.create_index("identifications_by_subject", "identifications", ["subject_id", *order])


def mark_merges() -> None:
    """A merge left two audit entries in a row. Its source is the one that was removed first."""
    entries = sa.text(
        "SELECT audit.target, tombstones.created_at AS removed_at FROM audit"
        " LEFT JOIN tombstones ON tombstones.id = audit.target"
        " WHERE action = 'subject.merge' ORDER BY audit.created_at"
    )
    mark = sa.text("UPDATE tombstones SET merged_into = :target WHERE id = :source")
    rows = op.get_bind().execute(entries).all()
    for pair in zip(rows[::2], rows[1::2], strict=False):
        source, target = sorted(pair, key=lambda row: row.removed_at or float("inf"))
        op.get_bind().execute(mark, {"source": source.target, "target": target.target})
