"""The state of cameras, and versions that are being installed."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, BigInteger, Integer, Text

from mien_migrations.versions.r0001_first_schema import key, link, optional, required

revision = "0008"
down_revision = "0007"

VERSIONS = sa.table("versions", sa.column("name"), sa.column("card", JSON))
CHOICES = "SELECT count(*) FROM audit WHERE action IN ('model.activate', 'model.rollback')"
SHIPPED_NOTES = "The points of Canada"


def upgrade() -> None:
    op.create_table(
        "cameras",
        *key(door_id=Text),
        *required(state=Text, since=BigInteger, outages=Integer, picture_at=BigInteger),
        *required(steady_since=BigInteger, reported=Text, reported_at=BigInteger),
        link("door_id", "doors.id"),
    )
    installations = op.create_table(
        "installations",
        *key(id=Text),
        *required(stage=Text, received=Integer, total=Integer, due_at=BigInteger),
        *optional(holder=Text, version=Text, failure=Text),
    )
    if has_fallen_back():
        row = {"id": "default", "stage": "waiting", "received": 0, "total": 0, "due_at": 0}
        op.bulk_insert(installations, [row | {"version": "flexible-1"}])


def has_fallen_back() -> bool:
    """Its only version is the shipped flexible one, which nobody chose."""
    database = op.get_bind()
    versions = [
        (name, card["notes"].startswith(SHIPPED_NOTES))
        for name, card in database.execute(VERSIONS.select())
    ]
    return versions == [("flexible-1", True)] and not database.scalar(sa.text(CHOICES))
