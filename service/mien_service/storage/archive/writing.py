"""Writing a backup."""

import zipfile
from collections import deque
from typing import Any, BinaryIO

import sqlalchemy as sa

from mien_service.storage import encryption, tables
from mien_service.storage.archive.envelope import encrypting
from mien_service.storage.archive.format import (
    HISTORY,
    INLINE_BYTES,
    MANIFEST,
    TABLES,
    Manifest,
    Member,
    member_of,
    row_type,
    saved_columns,
)
from mien_service.storage.database import Database
from mien_service.storage.tables.encrypted import as_stored, cipher_of, encrypted_columns

PIECE_BYTES = 16 * 2**20


def write(database: Database, stream: BinaryIO) -> dict[str, int]:
    """Returns the rows in each table."""
    rows: dict[str, int] = {}
    with (
        encrypting(stream, database.cipher) as plain,
        zipfile.ZipFile(plain, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        # History is read last, so that it has the erasures made during the backup.
        for part in ([table for table in TABLES if table not in HISTORY], HISTORY):
            with database.read() as connection:
                encryption.require_key(connection)
                rows |= {table.name: _write_table(connection, table, archive) for table in part}
        manifest = Manifest(
            format="mien-backup", schema_revision=tables.SCHEMA, created_at=tables.now(), rows=rows
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    return rows


def _write_table(connection: sa.Connection, table: sa.Table, archive: zipfile.ZipFile) -> int:
    _verify(connection, table)
    columns = saved_columns(table)
    kind, count = row_type(table.name, columns), 0
    blobs = [column for column in columns if isinstance(as_stored(column).type, sa.LargeBinary)]
    members = {column.name: _write_large_values(connection, column, archive) for column in blobs}
    stored = (
        (_if_small(one) if one.name in members else as_stored(one)).label(one.name)
        for one in columns
    )
    rows = sa.select(*stored)
    with archive.open(member_of(table), "w", force_zip64=True) as lines:
        for row in connection.execute(rows.execution_options(yield_per=100)):
            values = row._asdict()
            key = tuple(values[part.name] for part in table.primary_key)
            values |= {name: large[key] for name, large in members.items() if key in large}
            lines.write(kind(**values).model_dump_json().encode() + b"\n")
            count += 1
    return count


def _verify(connection: sa.Connection, table: sa.Table) -> None:
    """A damaged value must stop the backup, and not only a restore when it is too late."""
    if cipher_of(connection.dialect) and (columns := encrypted_columns(table)):
        with connection.execute(sa.select(*columns).execution_options(yield_per=100)) as rows:
            deque(rows, maxlen=0)


def _if_small(column: sa.Column[bytes]) -> sa.ColumnElement[bytes]:
    return sa.case((sa.func.length(column) <= INLINE_BYTES, as_stored(column)))


def _write_large_values(
    connection: sa.Connection, column: sa.Column[bytes], archive: zipfile.ZipFile
) -> dict[tuple[Any, ...], Member]:
    """Each into a member of its own, a piece at a time. Returns the members by primary key."""
    parts, length, members = list(column.table.primary_key), sa.func.length(column), {}
    large = connection.execute(sa.select(length, *parts).where(length > INLINE_BYTES)).all()
    for number, (size, *key) in enumerate(large):
        name = f"{column.table.name}/{column.name}/{number}"
        same = [part == value for part, value in zip(parts, key, strict=True)]
        with archive.open(name, "w", force_zip64=True) as member:
            for start in range(1, size + 1, PIECE_BYTES):
                piece = sa.func.substr(column, start, PIECE_BYTES, type_=sa.LargeBinary)
                member.write(connection.execute(sa.select(piece).where(*same)).scalar_one())
        members[tuple(key)] = Member(member=name)
    return members
