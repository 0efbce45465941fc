"""Backing up while serving, and restoring without undoing an erasure."""

import os
import tempfile
from pathlib import Path

from mien_service.errors import Conflict
from mien_service.operations.call import Call
from mien_service.storage import archive, changes, faces, subjects, tombstones


def back_up(call: Call, file: Path) -> dict[str, int]:
    """Returns the rows in each table. An older `file` stays until the new one is whole."""
    handle, draft = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    try:
        with os.fdopen(handle, "wb") as stream:
            rows = archive.write(call.service.database, stream)
            stream.flush()
            os.fsync(handle)
        Path(draft).replace(file)
    finally:
        Path(draft).unlink(missing_ok=True)
    with call.service.database.write() as connection:
        call.record(connection, "backup.write", ["all"])
    return rows


def restore(call: Call, file: Path, *, replace: bool) -> int:
    """One transaction: a damaged backup changes nothing. Returns how many photos there are."""
    with call.service.write() as connection:
        if not replace and subjects.anybody(connection):
            raise Conflict("not_empty", "The database has subjects. To discard them: --replace.")
        archive.load(connection, file)
        tombstones.reapply(connection)
        changes.note_everything(connection)
        call.record(connection, "backup.restore", ["all"])
        photos = faces.count(connection)
    call.service.database.scrub()
    return photos
