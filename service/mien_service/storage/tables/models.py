"""Model versions, and what each made of each photo."""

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

versions = Table(
    "versions",
    metadata,
    Column("name", Text, primary_key=True),
    required("state", Text),
    required("pinned", sa.Boolean, default=False),
    required("card", sa.JSON),
    required("sha256", Text),
    created_at_column(),
    Column("activated_at", Instant),
    Column("leased_to", Text),
    Column("leased_until", Instant),
)

installations = Table(
    "installations",
    metadata,
    Column("id", Text, primary_key=True),
    required("stage", Text),
    required("received", sa.Integer, default=0),
    required("total", sa.Integer, default=0),
    required("due_at", Instant),
    Column("holder", Text),
    Column("version", Text),
    Column("failure", Text),
)

matrices = Table(
    "matrices",
    metadata,
    owner("version", "versions.name", primary_key=True),
    Column("name", Text, primary_key=True),
    required("sha256", Text),
    required("data", sa.LargeBinary),
)

templates = Table(
    "templates",
    metadata,
    owner("version", "versions.name", primary_key=True),
    Column("subject_id", Text, primary_key=True),
    owner("face_id", "faces.id", primary_key=True),
    required("usable", sa.Boolean),
    padding(),
    Column("vector", Encrypted(sa.LargeBinary, row=("version", "face_id"))),
    Column("template", Encrypted(sa.LargeBinary, row=("version", "face_id"))),
    Index("templates_by_face", "face_id", "version"),
    Index("templates_by_outcome", "version", "usable", "subject_id"),
)
