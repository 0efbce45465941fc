"""Erasure.

Its first transaction stores whatever is left to do, so an erasure either did not happen or is
finished by any serving replica. Each operation says whether the data is gone from the files yet.
"""

import time
from collections.abc import Collection
from contextlib import suppress

import sqlalchemy as sa

from mien_service.domain.audit import Actor
from mien_service.domain.erasures import ErasureKind, ErasureTask
from mien_service.domain.subjects import FaceRecord, Restriction, SubjectRecord
from mien_service.errors import Unavailable
from mien_service.operations.call import Call
from mien_service.operations.subjects import existing
from mien_service.service import Service
from mien_service.storage import (
    arrivals,
    audit,
    collections,
    erasures,
    faces,
    retention,
    subjects,
    tombstones,
    traces,
)
from mien_service.storage.database import BATCH_PAUSE

FACE_BATCH = 200
SCRUB_TIMEOUT = 20
"""Seconds that a reply waits for a backup, or another long read, to let go of the bytes."""
ARRIVALS_TIMEOUT = 5
"""Seconds that a reply waits for a subject's arrivals to be removed."""


def erase_subject(call: Call, subject_id: str, collection: str | None = None) -> bool:
    with call.service.write(use_reserve=True) as connection:
        existing(connection, subject_id, call.reach(collection))
        traces.note_erased_subjects(connection, [subject_id])
        tombstones.erase_subjects(connection, [subject_id])
        call.record(connection, "subject.erase", [subject_id])
    return _finish_arrivals(call.service, subject_id) & scrub_now(call.service)


def erase_faces(
    call: Call, face_ids: Collection[str], collection: str | None = None
) -> tuple[list[FaceRecord], bool]:
    """Also returns the photos that there were."""
    wanted, erased = list(face_ids), []
    with call.service.write(use_reserve=True) as connection:
        for start in range(0, len(wanted), FACE_BATCH):
            choice = faces.chosen(call.reach(collection), ids=wanted[start : start + FACE_BATCH])
            found = faces.read(connection, choice)
            tombstones.erase_faces(connection, [face.face_id for face in found])
            erased += found
        call.record(connection, "face.erase", [face.face_id for face in erased])
        call.record(connection, "subject.change", {face.subject_id for face in erased}, ["photos"])
    return erased, scrub_now(call.service)


def erase_photos_of(call: Call, subject: SubjectRecord) -> bool:
    """The subject goes too, unless that would lose their arrivals, groups or restrictions."""
    call.service.arrivals.flush()
    with call.service.database.read() as connection:
        photos = faces.read(connection, faces.chosen(subject_id=subject.subject_id))
        has_arrived = arrivals.any_of(connection, subject.subject_id)
    if has_arrived or subject.groups or subject.restriction != Restriction():
        return erase_faces(call, [photo.face_id for photo in photos])[1]
    return erase_subject(call, subject.subject_id)


def erase_everybody(call: Call, collection: str | None) -> int:
    """Returns how many they are. The collection's results and settings stay."""
    call.require("admin")
    name = call.collection(collection)
    with call.service.write(use_reserve=True) as connection:
        count = collections.size(connection, name)
        task = plan_for_members(call, connection, "members", name)
    finish(call.service, task)
    return count


def plan_for_members(
    call: Call, connection: sa.Connection, kind: ErasureKind, collection: str
) -> ErasureTask:
    until = subjects.last_enrolment(connection, collection)
    return erasures.add(connection, kind, collection, until, call.actor)


def finish(service: Service, task: ErasureTask) -> bool:
    """False if the rest must be left to the background."""
    try:
        while _advance(service, task):
            time.sleep(BATCH_PAUSE)
    except Unavailable:
        return False
    return scrub_now(service)


def scrub_now(service: Service) -> bool:
    """False if the bytes must be left to the background."""
    try:
        return service.database.scrub(SCRUB_TIMEOUT)
    except Unavailable:
        return False


def erase_expired(call: Call) -> bool:
    """One batch of subjects and of traces. True if there may be more."""
    with call.service.database.read() as connection:
        if not (subjects.batch_of_expired(connection) or traces.overdue(connection)):
            return False
    with call.service.write(use_reserve=True) as connection:
        expired = subjects.batch_of_expired(connection)
        traces.note_erased_subjects(connection, expired)
        _erase(connection, expired, call.actor, "subject.expire")
        traces.remove(connection, traces.overdue(connection))
        erasures.note_deleted_bytes(connection)
    return True


def continue_erasures(service: Service) -> bool:
    """One batch of what erasures have left to do, people first. True if there may be more."""
    with service.database.read() as connection:
        task = erasures.first(
            connection, "collection", "members", "arrivals", "mentions", "results"
        )
    if task is not None:
        _advance(service, task)
    return task is not None


def continue_scrubbing(service: Service) -> None:
    with service.database.read() as connection:
        task = erasures.first(connection, "bytes")
    if task is not None and service.database.scrub():
        with service.database.write(use_reserve=True) as connection:
            erasures.close(connection, task)


def _advance(service: Service, task: ErasureTask) -> bool:
    """One batch. True if there may be more."""
    with service.write(use_reserve=True) as connection:
        if not erasures.is_open(connection, task):
            return False
        tasks = [task]
        if task.kind == "mentions":  # A collection's erasure leaves one for each of its subjects.
            tasks = erasures.batch_of_mentions(connection, subjects.BATCH)
            more = retention.remove_mentions(connection, [each.target for each in tasks])
        elif task.kind == "results" or task.kind == "arrivals":
            more = retention.remove_older(connection, task.kind, task.target, task.until)
        else:
            more = _erase_members(connection, task)
        if not more:
            erasures.close(connection, *tasks)
            erasures.note_deleted_bytes(connection)
    return more


def _finish_arrivals(service: Service, subject_id: str) -> bool:
    """False if some must be left to the background."""
    deadline = time.monotonic() + ARRIVALS_TIMEOUT
    with suppress(Unavailable):
        while time.monotonic() < deadline:
            with service.database.read() as connection:
                if not arrivals.any_of(connection, subject_id):
                    return True
            with service.database.write(use_reserve=True) as connection:
                retention.remove_mentions(connection, [subject_id])
            time.sleep(BATCH_PAUSE)
    return False


def _erase_members(connection: sa.Connection, task: ErasureTask) -> bool:
    batch = subjects.batch_of_members(connection, task.target, task.until)
    if task.kind == "members":  # A collection's traces go with it.
        traces.note_erased_subjects(connection, batch)
    _erase(connection, batch, Actor(str(task.key_id), task.request_id), "subject.erase")
    if not batch and task.kind == "collection" and not collections.size(connection, task.target):
        collections.remove(connection, task.target)
        traces.remove_collection(connection, task.target)
    return bool(batch)


def _erase(connection: sa.Connection, subject_ids: list[str], actor: Actor, action: str) -> None:
    if subject_ids:
        tombstones.erase_subjects(connection, subject_ids)
        audit.record(connection, actor, action, subject_ids)
