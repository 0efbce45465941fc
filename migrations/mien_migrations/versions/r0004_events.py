"""Event targets and their outbox."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Double, Integer, Text

from mien_migrations.versions.r0001_first_schema import key, link, optional, padding, required

revision = "0004"
down_revision = "0003"

INDEXES = {
    "deliveries_by_age": ["target_id", "created_at", "id"],
    "deliveries_by_state": ["target_id", "state", "created_at", "due_at"],
    "deliveries_by_subject": ["subject_id"],
}


def upgrade() -> None:
    op.create_table(
        "targets",
        *key(id=Text),
        *required(kind=Text, created_at=BigInteger, events=JSON),
        *required(fresh_seconds=Double, send_late=Boolean),
        padding(),
        *required(url=Text),
        *optional(name=Text, collection=Text, door=Text),
        *optional(secret=Text, topic=Text, discovery_prefix=Text),
    )
    op.create_table(
        "deliveries",
        *key(target_id=Text, id=Text),
        *required(type=Text, created_at=BigInteger, key_id=Text),
        *required(state=Text, late=Boolean, attempts=Integer),
        *optional(attempted_at=BigInteger, due_at=BigInteger, subject_id=Text),
        *optional(collection=Text, door=Text, reason=Text, error=Text),
        link("target_id", "targets.id"),
        link("subject_id", "subjects.id"),
    )
    for name, columns in INDEXES.items():
        op.create_index(name, "deliveries", columns)
