"""Erasure. Each operation returns only when the data is gone from matching and from the files."""

from collections.abc import Callable, Collection

import sqlalchemy as sa

from mien_service.operations.call import Call
from mien_service.operations.subjects import existing
from mien_service.schemas.subjects import StoredFace
from mien_service.storage import faces, subjects, tombstones

BATCH = 200


def erase_subject(call: Call, subject_id: str, collection: str | None = None) -> None:
    with call.service.write() as connection:
        existing(connection, subject_id, call.reach(collection))
        tombstones.erase_subjects(connection, [subject_id])
        call.record(connection, "subject.erase", [subject_id])
    call.service.database.scrub()


def erase_faces(
    call: Call, face_ids: Collection[str], collection: str | None = None
) -> list[StoredFace]:
    """Returns those that there were."""
    wanted, erased = list(face_ids), []
    with call.service.write() as connection:
        for start in range(0, len(wanted), BATCH):
            choice = faces.chosen(call.reach(collection), ids=wanted[start : start + BATCH])
            found = faces.read(connection, choice)
            tombstones.erase_faces(connection, [face.face_id for face in found])
            erased += found
        call.record(connection, "face.erase", [face.face_id for face in erased])
    call.service.database.scrub()
    return erased


def erase_everybody(call: Call, collection: str | None) -> int:
    call.require("admin")
    name = call.collection(collection)
    count = _erase_all(call, "subject.erase", lambda db: subjects.some_of(db, name, BATCH))
    call.service.database.scrub()
    return count


def erase_expired(call: Call) -> int:
    """The caller scrubs: that may wait for a backup, and the next expiry must not."""
    return _erase_all(call, "subject.expire", lambda db: subjects.expired(db, BATCH))


def _erase_all(call: Call, action: str, next_batch: Callable[[sa.Connection], list[str]]) -> int:
    """In batches, so that other writers get their turns."""
    with call.service.database.read() as connection:
        batch = next_batch(connection)
    count = 0
    while batch:
        with call.service.write() as connection:
            batch = next_batch(connection)
            tombstones.erase_subjects(connection, batch)
            call.record(connection, action, batch)
        count += len(batch)
    return count
