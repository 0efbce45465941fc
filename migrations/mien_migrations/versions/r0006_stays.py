"""The directions of arrivals, who is inside, and administrators' corrections."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy import BigInteger, Integer, Text

from mien_migrations.versions.r0001_first_schema import key, link, optional, padding, required

revision = "0006"
down_revision = "0005"

NUMBER = BigInteger().with_variant(Integer, "sqlite")


def upgrade() -> None:
    for table in ("arrivals", "cooldowns"):
        op.add_column(table, sa.Column("direction", Text))
    op.create_table(
        "corrections",
        *key(number=NUMBER),
        padding(),
        *optional(added_reason=Text, struck_reason=Text),
        link("number", "arrivals.number"),
    )
    op.create_table(
        "presence",
        *key(number=NUMBER),
        *required(subject_id=Text),
        link("number", "arrivals.number"),
    )
    op.create_index("presence_by_subject", "presence", ["subject_id"])
