"""What was erased, what is left to erase, the change log, and the key in use."""

import sqlalchemy as sa
from sqlalchemy import Column, Index, Table, Text

from mien_service.storage.tables.columns import (
    Instant,
    created_at_column,
    id_column,
    metadata,
    padding,
    required,
)
from mien_service.storage.tables.encrypted import Encrypted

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

# It has no foreign keys, because it outlasts a restore.
traces = Table(
    "traces",
    metadata,
    id_column(),
    required("collection", Text),
    created_at_column(),
    Column("subject_id", Text),
    Column("until", Instant),
    padding(),
    required("secret", Encrypted(sa.LargeBinary)),
    required("digests", Encrypted(sa.JSON)),
    Index("traces_by_collection", "collection", "created_at"),
    Index("traces_by_subject", "subject_id"),
    Index("traces_by_expiry", "until"),
)

changes = Table(
    "changes",
    metadata,
    Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    Column("subject_id", Text),
    Column("version", Text),
)

# One row if the database is encrypted. Until it is `compacted`, its files may hold older values.
encryption = Table(
    "encryption",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    required("compacted", sa.Boolean, default=True),
)
