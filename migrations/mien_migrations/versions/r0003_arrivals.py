"""Arrivals, doors' keys, failed attempts and the dates of subjects."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import BigInteger, Boolean, Double, Integer, Text

from mien_migrations.versions.r0001_first_schema import key, link, optional, required
from mien_migrations.versions.r0002_erasure_in_batches import without_zeroing

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    create_arrivals()
    extend_keys()
    with without_zeroing():
        extend_results()
    add_columns("subjects", *optional(valid_from=BigInteger, valid_until=BigInteger))


def add_columns(table: str, *columns: sa.Column[Any]) -> None:
    for column in columns:
        op.add_column(table, column)


def create_arrivals() -> None:
    op.create_table(
        "arrivals",
        *key(number=BigInteger().with_variant(Integer, "sqlite")),
        *required(id=Text, created_at=BigInteger, collection=Text),
        *required(subject_id=Text, door=Text, key_id=Text),
    )
    order = ["created_at", "number"]
    op.create_index("arrivals_by_age", "arrivals", order)
    op.create_index("arrivals_by_collection", "arrivals", ["collection", *order])
    op.create_index("arrivals_by_subject", "arrivals", ["subject_id", *order])
    op.create_index("arrivals_by_door", "arrivals", ["door", *order])
    op.create_index("arrivals_by_collection_and_door", "arrivals", ["collection", "door", *order])
    op.create_table(
        "cooldowns",
        *key(subject_id=Text, door=Text),
        *required(arrival_id=Text, arrived_at=BigInteger, until=BigInteger),
        link("subject_id", "subjects.id"),
    )
    add_columns(
        "collections",
        sa.Column("keep_arrivals_days", Double, nullable=False, server_default="90"),
        sa.Column("cooldown_seconds", Double, nullable=False, server_default="60"),
    )


def extend_keys() -> None:
    add_columns(
        "keys",
        sa.Column("require_live", Boolean),
        sa.Column("allow_unsure", Boolean, nullable=False, server_default=sa.false()),
        sa.Column("last_seen_at", BigInteger),
    )
    op.execute("UPDATE keys SET require_live = true WHERE decision_only")


def extend_results() -> None:
    add_columns("identifications", *optional(reason=Text, door=Text, nearest_id=Text))
    op.execute(
        "UPDATE identifications SET nearest_id = ("
        " SELECT subject_id FROM candidates WHERE identification_id = identifications.id"
        " AND candidates.position = identifications.position AND rank = 1"
        "), reason = CASE decision"
        " WHEN 'unknown' THEN 'no_one_close' WHEN 'ambiguous' THEN 'several_close' END"
    )
    columns = ["nearest_id", "created_at", "id", "position"]
    op.create_index("identifications_by_nearest", "identifications", columns)
