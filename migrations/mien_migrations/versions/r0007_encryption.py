"""Groups, traces of former names, the fields that a change touched, and encryption."""

import hashlib

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, LargeBinary, Text

from mien_migrations.versions.r0001_first_schema import key, optional, padding, required
from mien_migrations.versions.r0003_arrivals import add_columns

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    add_columns("subjects", list_column("groups"), *optional(imported=JSON))
    lengthen_name_hashes()
    add_columns("audit", list_column("fields"))
    op.create_index("audit_by_target", "audit", ["target", "created_at", "id"])
    op.create_index("audit_by_action", "audit", ["action", "created_at", "id"])
    op.create_table("encryption", *key(fingerprint=Text), *required(compacted=Boolean))
    op.create_table(
        "traces",
        *key(id=Text),
        *required(collection=Text, created_at=BigInteger),
        *optional(subject_id=Text, until=BigInteger),
        padding(),
        *required(secret=LargeBinary, digests=JSON),
    )
    op.create_index("traces_by_collection", "traces", ["collection", "created_at"])
    op.create_index("traces_by_subject", "traces", ["subject_id"])
    op.create_index("traces_by_expiry", "traces", ["until"])


def list_column(name: str) -> sa.Column[list[str]]:
    return sa.Column(name, JSON, nullable=False, server_default="[]")


def lengthen_name_hashes() -> None:
    """SQL cannot compare an encrypted name, so its hash must be enough to find it."""
    rows = [
        {"id": subject_id, "hash": int.from_bytes(digest.digest(), signed=True)}
        for subject_id, name in op.get_bind().execute(sa.text("SELECT id, name FROM subjects"))
        for digest in [hashlib.blake2b(name.encode(), digest_size=8)]
    ]
    if rows:
        op.get_bind().execute(sa.text("UPDATE subjects SET name_hash = :hash WHERE id = :id"), rows)
