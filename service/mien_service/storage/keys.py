"""API keys. Only their hashes are stored."""

import hashlib
import secrets

import sqlalchemy as sa

from mien_service.schemas.admin import IssuedKey, Key, NewKey
from mien_service.storage import changes
from mien_service.storage.tables import keys, new_id, now


def digest(secret: str) -> str:
    """A key has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def every(connection: sa.Connection) -> dict[str, Key]:
    """By digest, oldest first, the revoked ones too."""
    rows = connection.execute(keys.select().order_by(keys.c.created_at))
    return {row.sha256: Key.model_validate(row._asdict()) for row in rows}


def issue(connection: sa.Connection, wanted: NewKey) -> IssuedKey:
    secret = f"mien_{secrets.token_urlsafe(32)}"
    key = Key(id=new_id(), created_at=now(), revoked_at=None, **dict(wanted))
    connection.execute(keys.insert(), {**dict(key), "sha256": digest(secret)})
    changes.note_settings(connection)
    return IssuedKey(key=secret, **dict(key))
