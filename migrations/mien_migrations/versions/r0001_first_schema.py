"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import BigInteger, Boolean, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None

INDEXES = {
    "subjects_by_name": ["name_hash", "collection", "created_at", "id"],
    "subjects_by_age": ["collection", "created_at", "id"],
    "subjects_by_expiry": ["expires_at"],
    "faces_by_subject": ["subject_id"],
    "templates_by_face": ["face_id", "version"],
    "templates_by_outcome": ["version", "usable", "subject_id"],
    "identifications_by_age": ["created_at", "id", "position"],
    "identifications_by_expiry": ["expires_at"],
    "identifications_by_subject": ["subject_id"],
    "candidates_by_subject": ["subject_id"],
    "audit_by_age": ["created_at", "id"],
}


def key(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(n, kind, primary_key=True, autoincrement=False) for n, kind in types.items()]


def required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def optional(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in types.items()]


def link(column: str, target: str, ondelete: str | None = "CASCADE") -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [target], ondelete=ondelete)


def padding() -> sa.Column[bytes]:
    zeros = sa.text("(zeroblob(1024))") if op.get_bind().dialect.name == "sqlite" else None
    return sa.Column("padding", LargeBinary, server_default=zeros)


def upgrade() -> None:
    create_people()
    create_models()
    create_results()
    create_records()
    for name, columns in INDEXES.items():
        op.create_index(name, name.partition("_by_")[0], columns)


def create_people() -> None:
    op.create_table(
        "collections", *key(name=Text), *required(max_fpir=Double, keep_results_hours=Double)
    )
    op.create_table(
        "subjects",
        *key(id=Text),
        *required(collection=Text, name_hash=BigInteger, disabled=Boolean, created_at=BigInteger),
        *optional(expires_at=BigInteger),
        padding(),
        *required(name=Text),
        *optional(label=Text, consent=Text),
        link("collection", "collections.name", ondelete=None),
    )
    op.create_table(
        "faces",
        *key(id=Text),
        *required(subject_id=Text, created_at=BigInteger),
        padding(),
        *required(sha256=Text),
        *optional(nose_x=Double, nose_y=Double, crop=LargeBinary),
        link("subject_id", "subjects.id"),
    )


def create_models() -> None:
    op.create_table(
        "versions",
        *key(name=Text),
        *required(state=Text, pinned=Boolean, card=sa.JSON, sha256=Text, created_at=BigInteger),
        *optional(activated_at=BigInteger, leased_to=Text, leased_until=BigInteger),
    )
    op.create_table(
        "matrices",
        *key(version=Text, name=Text),
        *required(sha256=Text, data=LargeBinary),
        link("version", "versions.name"),
    )
    op.create_table(
        "templates",
        *key(version=Text, subject_id=Text, face_id=Text),
        *required(usable=Boolean),
        padding(),
        *optional(vector=LargeBinary, template=LargeBinary),
        link("version", "versions.name"),
        link("face_id", "faces.id"),
    )


def create_results() -> None:
    op.create_table(
        "identifications",
        *key(id=Text, position=Integer),
        *required(all_faces=Boolean, collection=Text, key_id=Text, model=Text),
        *required(threshold=Double, decision=Text),
        *optional(subject_id=Text),
        *required(created_at=BigInteger, expires_at=BigInteger, face=Text),
        link("subject_id", "subjects.id", ondelete="SET NULL"),
    )
    op.create_table(
        "candidates",
        *key(identification_id=Text, position=Integer, rank=Integer),
        *required(subject_id=Text, score=Double, cues=sa.JSON),
        link("subject_id", "subjects.id"),
        sa.ForeignKeyConstraint(
            ["identification_id", "position"],
            ["identifications.id", "identifications.position"],
            ondelete="CASCADE",
        ),
    )


def create_records() -> None:
    op.create_table(
        "keys",
        *key(id=Text),
        *required(sha256=Text, name=Text, scopes=sa.JSON),
        *optional(collection=Text),
        *required(decision_only=Boolean, created_at=BigInteger),
        *optional(revoked_at=BigInteger),
    )
    op.create_table(
        "audit",
        *key(id=Text),
        *required(created_at=BigInteger, key_id=Text, action=Text, target=Text),
        *optional(request_id=Text),
    )
    op.create_table("tombstones", *key(id=Text), *required(created_at=BigInteger))
    changes = op.create_table(
        "changes", *key(number=BigInteger), *optional(subject_id=Text, version=Text)
    )
    op.bulk_insert(changes, [{"number": 0}])
