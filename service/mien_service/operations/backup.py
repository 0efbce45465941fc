"""Backing up while serving, and restoring without giving anybody their access back."""

from pathlib import Path

import sqlalchemy as sa
from pydantic import TypeAdapter

from mien_service.domain.doors import DoorRecord
from mien_service.domain.keys import KeyRecord
from mien_service.errors import Conflict, Unavailable
from mien_service.operations.call import Call
from mien_service.operations.erase import scrub_now
from mien_service.runtime.files import written_whole
from mien_service.runtime.logs import log
from mien_service.schemas.collections import CollectionSettings
from mien_service.settings import Settings, read_key
from mien_service.storage import (
    changes,
    collections,
    doors,
    faces,
    keys,
    subjects,
    tombstones,
    versions,
)
from mien_service.storage.archive import envelope, writing
from mien_service.storage.cipher import Cipher
from mien_service.storage.kept_access import keeping_access


def back_up(call: Call, file: Path) -> dict[str, int]:
    """Returns the rows in each table. An older `file` stays until the new one is whole."""
    with written_whole(file) as stream:
        rows = writing.write(call.service.database, stream)
    try:
        with call.service.database.write(use_reserve=True) as connection:
            call.record(connection, "backup.write", ["all"])
    except Unavailable as error:
        log.warning(f"The backup is whole, but the audit log does not mention it. {error}")
    return rows


def cipher_of_backup(file: Path, settings: Settings, old_key_file: Path | None) -> Cipher | None:
    """An old key counts only beside a present one, so that nothing is restored unencrypted."""
    present = settings.encryption_key
    old = read_key(old_key_file) if present and old_key_file else None
    return envelope.cipher_for(file, (Cipher(key) for key in (present, old) if key))


def restore(call: Call, file: Path, cipher: Cipher | None = None, *, replace: bool) -> int:
    """One transaction: a damaged backup changes nothing. Returns how many photos there are."""
    from mien_service.storage.archive import loading  # Alembic is slow to import.

    with call.service.database.read() as connection:
        _refuse_overwriting(connection, replace)
    with loading.staged(file, cipher) as staging, call.service.write() as connection:
        _refuse_overwriting(connection, replace)
        restrictions, groups = subjects.restrictions(connection), subjects.groups(connection)
        with keeping_access(connection):
            with loading.refusing_damage(file):
                loading.copy(staging, connection)
                _check_settings(connection)
            tombstones.reapply(connection, restrictions, groups)
        changes.note_everything(connection)
        call.record(connection, "backup.restore", ["all"])
        photos = faces.count(connection)
    scrub_now(call.service)
    return photos


def _refuse_overwriting(connection: sa.Connection, replace: bool) -> None:
    if not replace and subjects.anybody(connection):
        raise Conflict("not_empty", "The database has subjects. To discard them: --replace.")


def _check_settings(connection: sa.Connection) -> None:
    """Every replica reads these at its start."""
    versions.every(connection)
    for key in keys.every(connection).values():
        TypeAdapter(KeyRecord).validate_python(vars(key))
    for door in doors.every(connection).values():
        TypeAdapter(DoorRecord).validate_python(vars(door))
    for collection in collections.every(connection).values():
        CollectionSettings.model_validate(collection, from_attributes=True)
