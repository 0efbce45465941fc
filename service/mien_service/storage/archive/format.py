"""The backup format, the same for every database: a zip with one JSON line for each row.

Times are in ISO 8601 and bytes in base64. Large bytes are a member of the zip, which the row names.
Values are as the database holds them, so encrypted ones stay so.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, StrictInt, create_model

from mien_service.storage import tables
from mien_service.storage.tables.encrypted import as_stored
from mien_service.storage.tables.history import traces

MANIFEST = "manifest.json"
INLINE_BYTES = 2**18

HISTORY = (tables.audit, tables.tombstones, traces)
UNSAVED = ("alembic_version", "cameras", "changes", "cooldowns", "deliveries", "encryption")
TABLES = [table for table in tables.metadata.sorted_tables if table.name not in UNSAVED]


class Manifest(BaseModel):
    format: Literal["mien-backup"]
    schema_revision: str = Field(pattern=r"^[0-9]{4}$")
    created_at: datetime
    rows: dict[str, int]


class Member(BaseModel):
    member: str


def member_of(table: sa.Table) -> str:
    return f"{table.name}.jsonl"


def saved_columns(table: sa.Table) -> list[sa.Column[Any]]:
    return [column for column in table.c if column.name != "padding"]


def row_type(name: str, columns: Iterable[sa.Column[Any]]) -> type[BaseModel]:
    """For columns as the code declares them, or as they are reflected from an older schema."""

    def annotation(column: sa.Column[Any]) -> Any:
        special = {
            tables.Instant: AwareDatetime,
            sa.BIGINT: StrictInt | AwareDatetime,  # Reflection cannot tell an `Instant`.
            sa.JSON: dict[str, Any] | list[Any] | str,
            sa.LargeBinary: bytes | Member,
        }
        stored = as_stored(column).type
        kinds = [kind for base, kind in special.items() if isinstance(stored, base)]
        kind: Any = kinds[0] if kinds else stored.python_type
        return kind | None if column.nullable else kind

    fields: dict[str, Any] = {column.name: annotation(column) for column in columns}
    config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", allow_inf_nan=False)
    return create_model(name, __config__=config, **fields)
