"""The backup format, the same for every database: a zip with one JSON line for each row."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, Literal

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError, create_model

from mien_service.errors import Invalid
from mien_service.storage import collections, keys, tables, versions
from mien_service.storage.database import Database

MANIFEST = "manifest.json"
MAX_LINE = 2**30
BATCH_BYTES = 4 * 2**20

_MERGED = (tables.audit, tables.tombstones)
"""History: a restore adds to these, and replaces the others."""
_TABLES = [table for table in tables.metadata.sorted_tables if table is not tables.changes]
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    sa.exc.StatementError,
    EOFError,
    KeyError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


class Manifest(BaseModel):
    format: Literal["mien-backup"]
    schema_revision: str
    created_at: datetime
    rows: dict[str, int]


def write(database: Database, stream: BinaryIO) -> dict[str, int]:
    rows: dict[str, int] = {}
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        # History is read last, so that it has the erasures made during the backup.
        for part in ([table for table in _TABLES if table not in _MERGED], _MERGED):
            with database.read() as connection:
                rows |= {table.name: _write_table(connection, table, archive) for table in part}
        manifest = Manifest(
            format="mien-backup", schema_revision=tables.SCHEMA, created_at=tables.now(), rows=rows
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    return rows


def load(connection: sa.Connection, file: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            with archive.open(MANIFEST) as member:
                manifest = Manifest.model_validate_json(member.read(2**16))
            if manifest.schema_revision != tables.SCHEMA:
                raise Invalid(
                    "bad_backup",
                    f"The backup has schema {manifest.schema_revision}, and this release has "
                    f"{tables.SCHEMA}. Restore it with the release that wrote it.",
                )
            for table in reversed(_TABLES):
                if table not in _MERGED:
                    connection.execute(table.delete())
            for table in _TABLES:
                if _load_table(connection, table, archive) != manifest.rows[table.name]:
                    raise ValueError(f"rows of {table.name} are missing")
        for settings in (keys, collections, versions):
            settings.every(connection)  # What every replica reads at its start must be readable.
    except sa.exc.OperationalError:
        raise
    except _DAMAGE as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        detail = f"{file} is not a whole Mien backup ({str(cause).splitlines()[:1]})."
        raise Invalid("bad_backup", f"{detail} Nothing was changed.") from None


def _row_type(table: sa.Table) -> type[BaseModel]:
    def annotation(column: sa.Column[Any]) -> Any:
        special = {tables.Instant: AwareDatetime, sa.JSON: dict[str, Any] | list[str]}
        kind = special.get(type(column.type)) or column.type.python_type
        return kind | None if column.nullable else kind

    fields: dict[str, Any] = {c.name: annotation(c) for c in table.c if c.name != "padding"}
    config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", allow_inf_nan=False)
    return create_model(table.name, __config__=config, **fields)


def _write_table(connection: sa.Connection, table: sa.Table, archive: zipfile.ZipFile) -> int:
    kind, count = _row_type(table), 0
    rows = sa.select(*table.c[tuple(kind.model_fields)]).execution_options(yield_per=100)
    with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as member:
        for row in connection.execute(rows):
            member.write(kind(**row._asdict()).model_dump_json().encode() + b"\n")
            count += 1
    return count


def _load_table(connection: sa.Connection, table: sa.Table, archive: zipfile.ZipFile) -> int:
    count = 0
    for batch in _batches(table, archive):
        if table in _MERGED:
            connection.execute(table.delete().where(table.c.id.in_([row["id"] for row in batch])))
        connection.execute(table.insert(), batch)
        count += len(batch)
    return count


def _batches(table: sa.Table, archive: zipfile.ZipFile) -> Iterator[list[dict[str, Any]]]:
    kind, batch, size = _row_type(table), [], 0
    with archive.open(f"{table.name}.jsonl") as member:
        while line := member.readline(MAX_LINE):
            batch.append(dict(kind.model_validate_json(line)))
            size += len(line)
            if size > BATCH_BYTES or len(batch) == 1000:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch
