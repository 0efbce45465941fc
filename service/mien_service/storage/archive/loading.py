"""Loading a backup.

Its rows go into a temporary SQLite database of the backup's own schema. The ordinary migrations
bring that up to date, and its rows are then copied. So a change of schema needs no code here.
"""

import lzma
import sqlite3
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic.util import CommandError
from pydantic import ValidationError

from mien_service.errors import Conflict, Invalid, Unavailable, cause_of
from mien_service.storage import schema, subjects, tables, tombstones
from mien_service.storage.archive.envelope import decrypted
from mien_service.storage.archive.format import (
    HISTORY,
    MANIFEST,
    TABLES,
    UNSAVED,
    Manifest,
    Member,
    member_of,
    row_type,
    saved_columns,
)
from mien_service.storage.cipher import Cipher
from mien_service.storage.tables.encrypted import use_cipher

MAX_VALUE_BYTES = 2**30
BATCH_BYTES = 4 * 2**20
BATCH_ROWS = 1000

_Row = dict[str, Any]

_KEPT = (*HISTORY, tables.erasures)
"""A restore adds to these, and replaces the others."""
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    sa.exc.StatementError,
    CommandError,
    EOFError,
    KeyError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


@contextmanager
def refusing_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except sa.exc.OperationalError:
        raise
    except _DAMAGE as error:
        cause = cause_of(error.errors()[0]) if isinstance(error, ValidationError) else error
        detail = f"{file} is not a whole Mien backup ({str(cause).splitlines()[:1]})."
        raise Invalid("bad_backup", f"{detail} Nothing was changed.") from None


@contextmanager
def staged(file: Path, cipher: Cipher | None) -> Iterator[sa.Connection]:
    """The backup, as a database of today's schema."""
    engine = sa.create_engine(
        "sqlite://", creator=_temporary_database, poolclass=sa.NullPool, hide_parameters=True
    )
    use_cipher(engine, cipher)
    with engine.connect() as staging:
        try:
            with (
                refusing_damage(file),
                decrypted(file, cipher) as plain,
                zipfile.ZipFile(plain) as archive,
            ):
                _stage(archive, staging)
        except sa.exc.OperationalError as error:
            raise Unavailable(
                "disk_full",
                f"The backup cannot be unpacked in the temporary folder ({error.orig}). "
                "Point TMPDIR at a folder with room for a copy of the database.",
            ) from error
        except Conflict as error:
            raise Invalid("bad_backup", f"{file} cannot be restored. {error}") from error
        yield staging


def copy(staging: sa.Connection, connection: sa.Connection) -> None:
    for table in reversed(TABLES):
        if table not in _KEPT:
            connection.execute(table.delete())
    for table in TABLES:
        rows = staging.execute(sa.select(*saved_columns(table)))
        for batch in _batches(row._asdict() for row in rows):
            _insert(connection, table, batch)


def _insert(connection: sa.Connection, table: sa.Table, rows: list[_Row]) -> None:
    if table is tables.tombstones:
        tombstones.adopt(connection, rows)
        return
    if table is tables.subjects:  # The hashes may be of another key.
        rows = [row | subjects.name_columns(row["name"]) for row in rows]
    if table in _KEPT:
        same = sa.select(table.c.id).where(table.c.id.in_([row["id"] for row in rows]))
        known = set(connection.scalars(same))
        rows = [row for row in rows if row["id"] not in known]
    if rows:
        connection.execute(table.insert(), rows)


def _temporary_database() -> sqlite3.Connection:
    """Its file has no name, so not even a kill leaves it behind. Foreign keys are off in it.

    A cached statement would keep a copy of its last values, which may be a large matrix.
    """
    connection = sqlite3.connect("", cached_statements=0)
    connection.executescript(
        "PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768"
    )
    return connection


def _stage(archive: zipfile.ZipFile, staging: sa.Connection) -> None:
    with archive.open(MANIFEST) as member:
        manifest = Manifest.model_validate_json(member.read(2**16))
    if manifest.schema_revision > tables.SCHEMA:
        raise Invalid(
            "bad_backup",
            f"The backup is from a newer release of Mien (schema {manifest.schema_revision}; "
            f"this one knows {tables.SCHEMA}). Upgrade Mien.",
        )
    schema.upgrade(staging, manifest.schema_revision)
    old = sa.MetaData()
    old.reflect(staging, only=lambda name, _: name not in UNSAVED)
    for table in old.sorted_tables:
        for column in table.c:
            if isinstance(column.type, sa.JSON):  # Or None would become the text `null`.
                column.type = sa.JSON(none_as_null=True)
        count = 0
        for batch in _batches(_rows(archive, table)):
            staging.execute(table.insert(), batch)
            count += len(batch)
        if count != manifest.rows[table.name]:
            raise ValueError(f"rows of {table.name} are missing")
    schema.upgrade(staging, tables.SCHEMA)


def _rows(archive: zipfile.ZipFile, table: sa.Table) -> Iterator[_Row]:
    kind = row_type(table.name, saved_columns(table))
    with archive.open(member_of(table)) as lines:
        # No variable holds the line, which in the first format may be a whole matrix.
        for row in map(
            kind.model_validate_json, iter(lambda: lines.readline(MAX_VALUE_BYTES), b"")
        ):
            yield {name: _stored(archive, value) for name, value in row}


def _stored(archive: zipfile.ZipFile, value: Any) -> Any:
    if isinstance(value, datetime):
        return tables.microseconds(value)
    if not isinstance(value, Member):
        return value
    if archive.getinfo(value.member).file_size > MAX_VALUE_BYTES:
        raise ValueError("a value is too large")
    with archive.open(value.member) as member:
        data = bytearray()
        while piece := member.read(BATCH_BYTES):
            data += piece
    return data


def _batches(rows: Iterable[_Row]) -> Iterator[list[_Row]]:
    batch: list[_Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += sum(len(one) for one in row.values() if isinstance(one, str | bytes | bytearray))
        if size > BATCH_BYTES or len(batch) == BATCH_ROWS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
