"""API keys. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import asdict, fields

import sqlalchemy as sa

from mien_service.domain.keys import KeyRecord
from mien_service.storage import changes
from mien_service.storage.tables import keys

_FIELDS = [field.name for field in fields(KeyRecord)]


def digest(secret: str) -> str:
    """A key has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def every(connection: sa.Connection) -> dict[str, KeyRecord]:
    """By digest, oldest first, the revoked ones too."""
    rows = sa.select(keys.c.sha256, *keys.c[*_FIELDS]).order_by(keys.c.created_at)
    return {sha256: KeyRecord(*values) for sha256, *values in connection.execute(rows)}


def add(connection: sa.Connection, key: KeyRecord) -> str:
    """Returns its new secret."""
    secret = f"mien_{secrets.token_urlsafe(32)}"
    connection.execute(keys.insert(), {**asdict(key), "sha256": digest(secret)})
    changes.note_settings(connection)
    return secret
