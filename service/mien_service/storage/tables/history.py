"""What was erased, what is left to erase, and the change log."""

import sqlalchemy as sa
from sqlalchemy import Column, Index, Table, Text

from mien_service.storage.tables.columns import (
    Instant,
    created_at_column,
    id_column,
    metadata,
    required,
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
