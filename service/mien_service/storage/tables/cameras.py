"""The state of each door's camera."""

import sqlalchemy as sa
from sqlalchemy import Table, Text

from mien_service.storage.tables.columns import Instant, metadata, owner, required

cameras = Table(
    "cameras",
    metadata,
    owner("door_id", "doors.id", primary_key=True),
    required("state", Text),
    required("since", Instant),
    required("outages", sa.Integer),
    required("picture_at", Instant),
    required("steady_since", Instant),
    required("reported", Text),
    required("reported_at", Instant),
)
