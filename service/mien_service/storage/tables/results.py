"""Who was seen: results and arrivals."""

import sqlalchemy as sa
from sqlalchemy import Column, Index, Table, Text

from mien_service.storage.tables.columns import (
    Instant,
    created_at_column,
    metadata,
    owner,
    padding,
    required,
)
from mien_service.storage.tables.encrypted import Encrypted

# Results and arrivals have no foreign key to subjects: its cascade could touch a million rows in
# one transaction. Reads leave out an id that has no subject, and an erasure clears it in batches.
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
    required("face", Encrypted(Text, row=("id", "position"))),
    Column("reason", Text),
    Column("door", Text),
    Column("nearest_id", Text),
    Index("identifications_by_age", "created_at", "id", "position"),
    Index("identifications_by_collection", "collection", "created_at", "id", "position"),
    Index("identifications_by_subject", "subject_id", "created_at", "id", "position"),
    Index("identifications_by_nearest", "nearest_id", "created_at", "id", "position"),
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


def _number(*references: sa.ForeignKey) -> Column[int]:
    """On SQLite an INTEGER key is the row's own, of 64 bits."""
    kind = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    return Column("number", kind, *references, primary_key=True, autoincrement=False)


# `number` rises in the order of commits.
arrivals = Table(
    "arrivals",
    metadata,
    _number(),
    required("id", Text),
    created_at_column(),
    required("collection", Text),
    required("subject_id", Text),
    required("door", Text),
    required("key_id", Text),
    Column("direction", Text),
    Index("arrivals_by_age", "created_at", "number"),
    Index("arrivals_by_collection", "collection", "created_at", "number"),
    Index("arrivals_by_subject", "subject_id", "created_at", "number"),
    Index("arrivals_by_door", "door", "created_at", "number"),
    Index("arrivals_by_collection_and_door", "collection", "door", "created_at", "number"),
)

# Why an administrator added or struck an arrival.
corrections = Table(
    "corrections",
    metadata,
    _number(sa.ForeignKey("arrivals.number", ondelete="CASCADE")),
    padding(),
    Column("added_reason", Encrypted(Text, row=("number",))),
    Column("struck_reason", Encrypted(Text, row=("number",))),
)

# The entry of each person who is inside. Finding them among the arrivals would read every one.
presence = Table(
    "presence",
    metadata,
    _number(sa.ForeignKey("arrivals.number", ondelete="CASCADE")),
    required("subject_id", Text),
    Index("presence_by_subject", "subject_id"),
)

# Apart from arrivals, because a collection that keeps none still has a cooldown.
cooldowns = Table(
    "cooldowns",
    metadata,
    owner("subject_id", "subjects.id", primary_key=True),
    Column("door", Text, primary_key=True),
    required("arrival_id", Text),
    required("arrived_at", Instant),
    required("until", Instant),
    Column("direction", Text),
)
