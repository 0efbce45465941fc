"""Planning an import, and carrying out all of it but the photos, which the caller sends."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import sqlalchemy as sa
from pydantic import ValidationError

from mien_service.domain.subjects import SubjectRecord
from mien_service.errors import Conflict, Invalid, cause_of
from mien_service.importing.planner import Enrolled, Planner, Step, are_many
from mien_service.importing.spreadsheets import MAX_ROWS
from mien_service.operations import erase
from mien_service.operations.call import Call
from mien_service.operations.replies import reply
from mien_service.schemas.plans import ListedPerson, MissingPerson, Plan, PlanRequest
from mien_service.storage import collections, imports, subjects, traces
from mien_service.storage.database import BATCH_PAUSE

MAX_LIST_BYTES = 2**26
MAX_PERSON_BYTES = 2**21
NOTES_AT_ONCE = 500

Item = TypeVar("Item")


def import_people(call: Call, request: PlanRequest) -> Plan:
    collection, people = call.collection(request.collection), _people(request.file)
    with call.service.database.read() as connection:
        settings = collections.settings_of(connection, collection)
        enrolled = Enrolled(
            imports.everybody(connection, collection),
            imports.photos(connection, collection),
            partial(traces.look_up, connection, collection),
            settings.zone,
        )
        planner = Planner(people, enrolled, request.allow)
    enabled = sum(not subject.disabled for subject in enrolled.subjects)
    plan = Plan(
        people=[step.reply() for step in planner.steps],
        missing=[reply(MissingPerson, subject) for subject in planner.missing],
        enabled=enabled,
        many_missing=are_many(len(planner.missing), enabled),
        up_to_date=not any(step.writes or step.notes or step.new_photos for step in planner.steps),
        time_zone=settings.time_zone,
    )
    if not request.dry_run:
        if request.sync and plan.many_missing and "many-missing" not in request.allow:
            share = f"{len(plan.missing):,} of the {enabled:,} enabled subjects"
            raise Conflict("many_missing", f"The list lacks {share}, so nothing was changed.")
        _carry_out(call, collection, planner.steps, planner.missing if request.sync else [])
    return plan


def _people(listing: bytes) -> list[ListedPerson]:
    if len(listing) > MAX_LIST_BYTES or listing.count(b"\n") > MAX_ROWS:
        limits = f"{MAX_ROWS:,} people or {MAX_LIST_BYTES >> 20} MiB"
        raise Invalid("too_large", f"The list is over the limit of {limits}.")
    people: dict[str, ListedPerson] = {}
    for number, line in enumerate(listing.strip().split(b"\n") if listing.strip() else [], 1):
        if len(line) > MAX_PERSON_BYTES:
            raise Invalid("too_large", f"Line {number} is over {MAX_PERSON_BYTES >> 20} MiB.")
        try:
            person = ListedPerson.model_validate_json(line)
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
            place = "".join(f", {part}" for part in fault["loc"])
            raise Invalid("invalid_request", f"Line {number}{place}: {cause_of(fault)}.") from None
        if people.setdefault(person.subject, person) is not person:
            raise Invalid("invalid_request", f"Line {number} repeats an earlier subject.")
    return list(people.values())


def _carry_out(
    call: Call, collection: str, steps: list[Step], missing: list[SubjectRecord]
) -> None:
    """The missing are disabled first, and even on a full disk."""
    for ids in _batches([subject.subject_id for subject in missing]):
        with call.service.write(use_reserve=True) as connection:
            for subject_id in (present := subjects.present(connection, ids)):
                subjects.change(connection, subject_id, disabled=True)
            call.record(connection, "subject.change", present, ["disabled"])
    if misplaced := [face_id for step in steps for face_id in step.faces_to_erase]:
        erase.erase_faces(call, misplaced, collection)
    for batch in _batches([step for step in steps if step.writes]):
        with call.service.write() as connection:
            _refuse_stale(connection, collection, batch)
            for step in batch:
                _write(call, connection, collection, step)
    noted = [(s.subject.subject_id, s.update.imported) for s in steps if s.subject and s.notes]
    for pairs in _batches(noted, NOTES_AT_ONCE):
        with call.service.database.write() as connection:
            imports.note_imported(connection, dict(pairs))


def _batches(items: list[Item], size: int = subjects.BATCH) -> Iterator[list[Item]]:
    """For short transactions, so that no door waits for one."""
    for start in range(0, len(items), size):
        time.sleep(BATCH_PAUSE if start else 0)
        yield items[start : start + size]


def _refuse_stale(connection: sa.Connection, collection: str, steps: Sequence[Step]) -> None:
    """The plan was made outside the lock, and a restriction set since then must not be lifted."""
    planned = [step.subject for step in steps if step.subject]
    stored = subjects.by_ids(connection, [subject.subject_id for subject in planned])
    names = (step.person.subject for step in steps if step.creates or "name" in step.update.values)
    if _without_photos(stored) != _without_photos(planned) or any(
        subjects.by_name(connection, name, collection) for name in names
    ):
        detail = "Somebody on the list was changed during the import. Run it again to finish."
        raise Conflict("subject_changed", detail)


def _without_photos(records: list[SubjectRecord]) -> list[SubjectRecord]:
    return [replace(record, photos=0) for record in records]


def _write(call: Call, connection: sa.Connection, collection: str, step: Step) -> None:
    values = step.update.values
    if step.subject is None:
        subject_id = subjects.add(connection, step.person.subject, collection, **values)
        call.record(connection, "subject.create", [subject_id], values)
    else:
        imported = step.update.imported or step.subject.imported
        subjects.change(connection, step.subject.subject_id, **values, imported=imported)
        call.record(connection, "subject.change", [step.subject.subject_id], values)
