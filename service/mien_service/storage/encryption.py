"""Which key a database is encrypted with, and encrypting it with another."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from mien_service.errors import Unavailable
from mien_service.storage import tables
from mien_service.storage.cipher import Cipher
from mien_service.storage.tables.encrypted import (
    as_stored,
    cipher_of,
    encrypted_columns,
    hash_name,
    place_of,
)
from mien_service.storage.tables.history import encryption

BATCH = 500

_FINGERPRINT = sa.select(encryption.c.fingerprint)


def fingerprint(connection: sa.Connection) -> str | None:
    """Of the database's key. None if it is not encrypted."""
    found: str | None = connection.scalar(_FINGERPRINT)
    return found


def require_key(connection: sa.Connection) -> None:
    """Refuse unless this process has the database's key, or neither has one."""
    cipher, stored = cipher_of(connection.dialect), fingerprint(connection)
    if stored == (cipher and cipher.fingerprint):
        return
    if cipher is None:
        detail = "The database is encrypted. Set MIEN_ENCRYPTION_KEY_FILE to the file with its key."
    elif stored is None:
        detail = (
            "MIEN_ENCRYPTION_KEY_FILE is set, but the database is not encrypted yet. "
            "Run `mien encrypt` once, with the same settings."
        )
    else:
        detail = (
            "The database is encrypted with another key than MIEN_ENCRYPTION_KEY_FILE holds. Name "
            "the right file, or change the key with `mien encrypt --old-key-file FILE`."
        )
    raise Unavailable("wrong_encryption_key", f"{detail} Nothing was changed.")


def adopt_key(connection: sa.Connection) -> None:
    """A plain database that holds nothing to encrypt takes this process's key, if it has one."""
    cipher = cipher_of(connection.dialect)
    if cipher is None or fingerprint(connection) is not None:
        return
    columns = (one for table in tables.metadata.sorted_tables for one in encrypted_columns(table))
    if not any(
        connection.scalar(sa.select(sa.exists().where(one.is_not(None)))) for one in columns
    ):
        connection.execute(encryption.insert(), {"fingerprint": cipher.fingerprint})


def convert(connection: sa.Connection, old: Cipher | None, new: Cipher) -> None:
    """Encrypt every value again. Its old bytes stay in the files until they are compacted."""
    for table in filter(encrypted_columns, tables.metadata.sorted_tables):
        for rows in _batches(connection, table):
            for row in rows:
                _convert_row(table, row, old, new)
            _write_as_stored(connection, table, rows)
    connection.execute(encryption.delete())
    connection.execute(encryption.insert(), {"fingerprint": new.fingerprint, "compacted": False})


def needs_compacting(connection: sa.Connection) -> bool:
    return bool(connection.scalar(sa.select(~encryption.c.compacted)))


def note_compacted(connection: sa.Connection) -> None:
    connection.execute(encryption.update().values(compacted=True))


def _batches(connection: sa.Connection, table: sa.Table) -> Iterator[list[dict[str, Any]]]:
    key = list(table.primary_key)
    columns = (as_stored(one).label(one.name) for one in table.c if one.name != "padding")
    following = first = sa.select(*columns).order_by(*key).limit(BATCH)
    while rows := [row._asdict() for row in connection.execute(following)]:
        yield rows
        following = first.where(sa.tuple_(*key) > tuple(rows[-1][part.name] for part in key))


def _convert_row(table: sa.Table, row: dict[str, Any], old: Cipher | None, new: Cipher) -> None:
    for column, kind in encrypted_columns(table).items():
        if (stored := row[column.name]) is not None:
            place = place_of(column, row)
            value = kind.decrypt(old, stored, place) if old else stored
            row[column.name] = kind.encrypt(new, value, place)
            if column is tables.subjects.c.name:
                row["name_hash"] = hash_name(value, new)


def _write_as_stored(
    connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]
) -> None:
    changed = [*encrypted_columns(table), *(one for one in table.c if one.name == "name_hash")]
    used = [*changed, *table.primary_key]
    plain = sa.table(table.name, *(sa.column(one.name, as_stored(one).type) for one in used))
    given = {one.name: sa.bindparam(f"new_{one.name}", type_=one.type) for one in plain.c}
    same = (plain.c[part.name] == given[part.name] for part in table.primary_key)
    change = plain.update().where(*same).values({one.name: given[one.name] for one in changed})
    connection.execute(change, [{f"new_{name}": row[name] for name in given} for row in rows])
