"""Columns that are encrypted when their database has a key, and plain when it has none.

A value is encrypted for its place: its table, column and row. So a query must select it straight
from its table or an alias, a write must have the row's key among its parameters, and SQL can
neither compare nor sort it.
"""

import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from cryptography.exceptions import InvalidTag
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from mien_service.errors import Unavailable
from mien_service.storage.cipher import Cipher

_CIPHERS: WeakKeyDictionary[sa.Dialect, Cipher] = WeakKeyDictionary()
"""Each engine has a dialect of its own, which is all that a column's type is told."""


def use_cipher(engine: sa.Engine, cipher: Cipher | None) -> None:
    """Before the engine's first statement."""
    if cipher is not None:
        _CIPHERS[engine.dialect] = cipher
        sa.event.listen(engine, "before_execute", _encrypt_parameters, retval=True)


def cipher_of(dialect: sa.Dialect) -> Cipher | None:
    return _CIPHERS.get(dialect)


def hash_name(name: str, cipher: Cipher | None) -> int:
    digest = hashlib.blake2b(name.encode(), digest_size=8, key=cipher.name_key if cipher else b"")
    return int.from_bytes(digest.digest(), signed=True)


class NameHash(sa.TypeDecorator[Any]):
    """Takes a name, and stores or compares its hash, which is keyed if the database has a key."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> int:
        return hash_name(value, cipher_of(dialect))


class Encrypted(sa.TypeDecorator[Any]):
    """`Text`, `LargeBinary` or `JSON`. `row` names the columns that say which row a value is in."""

    impl: Any = sa.Text
    cache_ok = True

    def __init__(self, kind: type[Any], row: tuple[str, ...] = ("id",)) -> None:
        self.kind, self.row = kind, row
        self.impl = sa.JSON(none_as_null=True) if kind is sa.JSON else kind()

    def encrypt(self, cipher: Cipher, value: Any, place: str) -> bytes | str:
        if self.kind is sa.LargeBinary:
            return cipher.encrypt(value, place.encode())
        text = json.dumps(value) if self.kind is sa.JSON else value
        return b64encode(cipher.encrypt(text.encode(), place.encode())).decode()

    def decrypt(self, cipher: Cipher, stored: Any, place: str) -> Any:
        try:
            if self.kind is sa.LargeBinary:
                return cipher.decrypt(stored, place.encode())
            text = cipher.decrypt(b64decode(stored, validate=True), place.encode()).decode()
        except (InvalidTag, TypeError, ValueError):
            detail = (
                f"The stored value {place} is damaged, or was changed. "
                "Restore a backup into an empty database."
            )
            raise Unavailable("corrupt_data", detail) from None
        return json.loads(text) if self.kind is sa.JSON else text

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        if isinstance(value, _Ciphertext):
            return value.stored
        if value is not None and dialect in _CIPHERS:
            raise TypeError("an encrypted column was compared, or written with values()")
        return value

    def column_expression(self, column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
        return _WithPlace(column.element if isinstance(column, sa.Label) else column)

    def result_processor(self, dialect: sa.Dialect, coltype: Any) -> Callable[[Any], Any] | None:
        if (cipher := cipher_of(dialect)) is None:
            return super().result_processor(dialect, coltype)

        def decrypted(found: bytes | None) -> Any:
            if found is None:
                return None
            place, _, stored = found.partition(b"|")
            value = stored.strip(b'"') if self.kind is sa.JSON else stored
            return self.decrypt(cipher, value, place.decode())

        return decrypted


def encrypted_columns(table: Any) -> dict[sa.Column[Any], Encrypted]:
    return {column: column.type for column in table.c if isinstance(column.type, Encrypted)}


def as_stored(column: sa.Column[Any]) -> sa.ColumnElement[Any]:
    """The column without its encryption or hashing: what the database itself holds."""
    if isinstance(column.type, Encrypted | NameHash):
        return sa.type_coerce(column, column.type.impl_instance)
    return column


def place_of(column: sa.Column[Any], row: Mapping[str, Any]) -> str:
    key = (str(row[name]) for name in cast(Encrypted, column.type).row)
    return "/".join([f"{column.table.name}.{column.name}", *key])


@dataclass(frozen=True)
class _Ciphertext:
    stored: bytes | str


def _encrypt_parameters(
    connection: sa.Connection, statement: Any, rows: Any, row: Any, _: object
) -> tuple[Any, Any, Any]:
    if not isinstance(statement, sa.Insert | sa.Update):
        return statement, rows, row
    cipher, columns = _CIPHERS[connection.dialect], encrypted_columns(statement.table)

    def encrypted(plain: dict[str, Any]) -> dict[str, Any]:
        return plain | {
            column.name: _Ciphertext(kind.encrypt(cipher, value, place_of(column, plain)))
            for column, kind in columns.items()
            if (value := plain.get(column.name)) is not None
        }

    return statement, [encrypted(each) for each in rows], encrypted(dict(row))


class _WithPlace(sa.ColumnElement[Any]):
    """With a key, a value is selected as the bytes of its place, a bar and its ciphertext."""

    inherit_cache = False

    def __init__(self, column: Any) -> None:
        if not isinstance(getattr(column, "table", None), sa.Table | sa.Alias):
            raise TypeError(f"{column} is encrypted: select it straight from its table")
        self.column, self.type = column, column.type


@compiles(_WithPlace)
def _select_with_place(element: _WithPlace, compiler: SQLCompiler, **options: Any) -> str:
    column = element.column
    value = compiler.process(column, **options)
    if compiler.dialect not in _CIPHERS:
        return value
    (original,) = column.base_columns
    key = (compiler.process(column.table.c[name]) for name in column.type.row)
    place = " || '/' || ".join([f"'{original.table.name}.{original.name}'", *key]) + " || '|'"
    if compiler.dialect.name == "sqlite":
        return f"CAST({place} || {value} AS BLOB)"
    if column.type.kind is sa.LargeBinary:
        return f"convert_to({place}, 'UTF8') || {value}"
    return f"convert_to({place} || CAST({value} AS TEXT), 'UTF8')"
