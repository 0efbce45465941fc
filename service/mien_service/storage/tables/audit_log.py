"""The log of what keys did."""

from sqlalchemy import JSON, Column, Index, Table, Text

from mien_service.storage.tables.columns import created_at_column, id_column, metadata, required

audit = Table(
    "audit",
    metadata,
    id_column(),
    created_at_column(),
    required("key_id", Text),
    required("action", Text),
    required("target", Text),
    Column("request_id", Text),
    required("fields", JSON, default=[]),
    Index("audit_by_target", "target", "created_at", "id"),
    Index("audit_by_action", "action", "created_at", "id"),
    Index("audit_by_age", "created_at", "id"),
)
