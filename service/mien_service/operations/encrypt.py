"""Encrypting an installation, or changing its key."""

from contextlib import closing
from pathlib import Path

from mien_service.domain.audit import Actor
from mien_service.errors import Invalid
from mien_service.settings import Settings, read_key
from mien_service.storage import audit, changes, encryption, schema
from mien_service.storage.cipher import Cipher
from mien_service.storage.database import Database


def encrypt(settings: Settings, old_key_file: Path | None) -> bool:
    """False if the database had the settings' key already.

    The values change in one transaction. If a kill comes after it, whatever opens the database
    next clears their old bytes from its files.
    """
    if settings.encryption_key is None:
        raise Invalid("bad_setting", "Set MIEN_ENCRYPTION_KEY_FILE to the key to encrypt with.")
    if not (settings.database_url or settings.database_file.exists()):
        raise Invalid(
            "bad_setting", f"There is no Mien database in {settings.data_dir.absolute()}."
        )
    new = Cipher(settings.encryption_key)
    old = Cipher(read_key(old_key_file)) if old_key_file else None
    with closing(Database(settings.database, settings.encryption_key)) as database:
        with database.alter() as connection:
            schema.bring_up_to_date(connection)
            stored = encryption.fingerprint(connection)
            if stored != new.fingerprint:
                encryption.convert(connection, _cipher_of(stored, old), new)
                changes.note_everything(connection)
                audit.record(connection, Actor("local", None), "database.encrypt", ["all"])
        schema.migrate(database)
    return stored != new.fingerprint


def _cipher_of(fingerprint: str | None, old: Cipher | None) -> Cipher | None:
    if fingerprint is None:
        return None
    if old is None or old.fingerprint != fingerprint:
        raise Invalid(
            "wrong_encryption_key",
            "The database is encrypted with another key. To change it, name that key's file with "
            "--old-key-file. Nothing was changed.",
        )
    return old
