"""Planning an import, and carrying out all of it but the photos, which the caller sends."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import sqlalchemy as sa
from pydantic import ValidationError

from mien_service.domain.subjects import SubjectRecord
from mien_service.errors import Conflict, Invalid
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
        time_zone=settings.time_zone,
    )
    if not request.dry_run:
        if request.sync and plan.many_missing and "many-missing" not in request.allow:
            share = f"{len(plan.missing):,} of the {enabled:,} enabled subjects"
            raise Conflict("many_missing", f"The list lacks {share}, so nothing was changed.")
        _disable(call, planner.missing if request.sync else [])
        _carry_out(call, collection, planner.steps)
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
            raise Invalid("invalid_request", f"Line {number}{place}: {fault['msg']}.") from None
        if people.setdefault(person.subject, person) is not person:
            raise Invalid("invalid_request", f"Line {number} repeats an earlier subject.")
    return list(people.values())


def _disable(call: Call, missing: list[SubjectRecord]) -> None:
    for start in range(0, len(missing), subjects.BATCH):
        ids = [subject.subject_id for subject in missing[start : start + subjects.BATCH]]
        with call.service.write(use_reserve=True) as connection:
            ids = list(subjects.present(connection, ids))
            for subject_id in ids:
                subjects.change(connection, subject_id, disabled=True)
            call.record(connection, "subject.change", ids, ["disabled"])
        time.sleep(BATCH_PAUSE)


def _carry_out(call: Call, collection: str, steps: list[Step]) -> None:
    """In short transactions, so that no door waits for one."""
    if misplaced := [face_id for step in steps for face_id in step.faces_to_erase]:
        erase.erase_faces(call, misplaced, collection)
    steps = [step for step in steps if step.creates or (step.subject and step.update.values)]
    for start in range(0, len(steps), subjects.BATCH):
        with call.service.write() as connection:
            _refuse_stale(connection, collection, batch := steps[start : start + subjects.BATCH])
            for step in batch:
                _write(call, connection, collection, step)
        time.sleep(BATCH_PAUSE)


def _refuse_stale(connection: sa.Connection, collection: str, steps: Sequence[Step]) -> None:
    """The plan was made outside the lock, and a restriction set since then must not be lifted."""
    planned = [step.subject for step in steps if step.subject]
    stored = subjects.by_ids(connection, [subject.subject_id for subject in planned])
    names = (step.person.subject for step in steps if step.creates or "name" in step.update.values)
    if _settings(stored) != _settings(planned) or any(
        subjects.by_name(connection, name, collection) for name in names
    ):
        detail = "Somebody on the list was changed during the import. Run it again to finish."
        raise Conflict("subject_changed", detail)


def _settings(records: list[SubjectRecord]) -> list[SubjectRecord]:
    return [replace(record, photos=0) for record in records]


def _write(call: Call, connection: sa.Connection, collection: str, step: Step) -> None:
    values = step.update.values
    if step.subject is None:
        subject_id = subjects.add(connection, step.person.subject, collection, **values)
    else:
        subjects.change(connection, subject_id := step.subject.subject_id, **values)
    if (fields := values.keys() - {"imported"}) or step.creates:
        action = "subject.create" if step.creates else "subject.change"
        call.record(connection, action, [subject_id], fields)
