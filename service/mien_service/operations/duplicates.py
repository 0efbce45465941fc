"""Finding subjects who are one person, and merging them."""

import time
from collections.abc import Iterator

import sqlalchemy as sa

from mien_models.matching.decision import threshold
from mien_models.matching.search import Search
from mien_service.domain.subjects import SubjectRecord, shared_groups
from mien_service.errors import Conflict, Invalid
from mien_service.inference.jobs import FindLookalikes, FindOutsiders
from mien_service.operations import erase
from mien_service.operations.call import Call
from mien_service.operations.replies import reply
from mien_service.operations.subjects import existing, with_faces
from mien_service.schemas.subjects import (
    MAX_PHOTOS,
    Duplicate,
    DuplicatePage,
    DuplicateQuery,
    Merge,
    Subject,
    SubjectWithFaces,
)
from mien_service.storage import subjects, templates, tombstones
from mien_service.workers.worker import Worker

PAGE_SECONDS = 2
BATCH = 16
"""Subjects between two looks at the clock."""
PROBES = 3
"""How many of a subject's newest photos are searched for."""
NEAREST = 5


def list_duplicates(call: Call, query: DuplicateQuery) -> DuplicatePage:
    """Each subject is searched for among those enrolled before them, newest first."""
    collection = call.collection(query.collection)
    max_fpir = call.service.cache.current().settings_of(collection).max_fpir
    search = Search(collection, max_fpir, top=NEAREST)
    namesakes = call.service.directory.namesakes(collection)
    page = DuplicatePage(items=[], next=query.after, checked=0)
    deadline = time.monotonic() + PAGE_SECONDS
    with call.worker(None) as worker:
        while True:
            with call.service.database.read() as connection:
                batch = subjects.page(connection, collection, page.next, BATCH, newest_first=True)
            for subject in batch.items:
                alike = _lookalikes(call, worker, subject, search)
                page.items += _pairs(call, subject, alike, namesakes.get(subject.subject_id, []))
            page.next, page.checked = batch.next, page.checked + len(batch.items)
            if page.next is None or len(page.items) >= query.limit or time.monotonic() > deadline:
                return page


def merge(call: Call, source_id: str, request: Merge) -> SubjectWithFaces:
    """The subject who stays keeps their groups and dates, and takes a label or note they lack."""
    if request.force:
        call.require("admin")
    if source_id == request.into:
        raise Invalid("invalid_request", "into: A subject cannot be merged with itself.")
    with call.service.database.read() as connection:
        pair = _both(call, connection, source_id, request)
    if not request.force:
        _refuse_lifting(*pair)
        _refuse_other_person(call, *pair)
    with call.service.write() as connection:
        if _both(call, connection, source_id, request) != pair:
            raise Conflict("subject_changed", "One of the two was changed meanwhile. Try again.")
        source, target = pair
        details = {
            "label": target.label or source.label,
            "consent": target.consent or source.consent,
        }
        if taken := subjects.differences(target, details):
            subjects.change(connection, target.subject_id, **taken)
            call.record(connection, "subject.change", [target.subject_id], taken)
        tombstones.merge_subjects(connection, source_id, target.subject_id)
        call.record(connection, "subject.merge", [source_id, target.subject_id])
        merged = with_faces(call, connection, target.subject_id)
    erase.scrub_now(call.service)
    return merged


def _lookalikes(
    call: Call, worker: Worker, subject: SubjectRecord, search: Search
) -> dict[str, float]:
    """The best score of each subject who reaches the threshold."""
    own = _templates(call, worker, subject)[-PROBES:]
    found = worker.run(FindLookalikes(own, search, call.service.cache.current().head))
    rising = sorted(found, key=lambda one: one.score)
    return {one.subject_id: one.score for one in rising if one.score >= threshold(search.max_fpir)}


def _pairs(
    call: Call, subject: SubjectRecord, scores: dict[str, float], namesakes: list[str]
) -> Iterator[Duplicate]:
    namesakes = namesakes[: NEAREST + 1]
    if not (ids := sorted({*scores, *namesakes} - {subject.subject_id})):
        return
    with call.service.database.read() as connection:
        others = subjects.by_ids(connection, ids)
    for other in others:
        if (other.created_at, other.subject_id) < (subject.created_at, subject.subject_id):
            yield Duplicate(
                subject=reply(Subject, subject),
                other=reply(Subject, other),
                same_face=other.subject_id in scores,
                score=scores.get(other.subject_id),
                same_name=other.subject_id in namesakes,
            )


def _both(
    call: Call, connection: sa.Connection, source_id: str, request: Merge
) -> tuple[SubjectRecord, SubjectRecord]:
    reach = call.reach(request.collection)
    source, target = (existing(connection, each, reach) for each in (source_id, request.into))
    if source.collection != target.collection:
        raise Invalid("invalid_request", "into: The two subjects are in different collections.")
    return source, target


def _refuse_lifting(source: SubjectRecord, target: SubjectRecord) -> None:
    """Taking over the restriction instead could lock out, or erase, the subject who stays."""
    if source.restriction | target.restriction != target.restriction:
        raise Conflict(
            "would_lift_restriction",
            "The subject to be removed is disabled, or has stricter dates than the one who stays. "
            "Make them agree first, or merge the other way. An administrator can also force it.",
        )
    unverified = source.photos and not target.photos
    if unverified and shared_groups(target.groups, source.groups) != target.groups:
        raise Conflict(
            "would_lift_restriction",
            "The subject who stays has groups that the other lacks, and no photo to compare with. "
            "Make their groups agree first. An administrator can also force it.",
        )


def _refuse_other_person(call: Call, source: SubjectRecord, target: SubjectRecord) -> None:
    if not (source.photos and target.photos):
        return
    with call.worker(None) as worker:
        new, known = (_templates(call, worker, one)[-MAX_PHOTOS:] for one in (source, target))
        if not (new and known):
            detail = "Their photos cannot be compared. An administrator can force it."
            raise Conflict("other_person", detail)
        outsiders = worker.run(FindOutsiders(new, known))
    if 2 * len(outsiders) > len(new):
        detail = (
            "The photos show two different people. If that is wrong, an administrator can force it."
        )
        raise Conflict("other_person", detail)


def _templates(call: Call, worker: Worker, subject: SubjectRecord) -> list[bytes]:
    with call.service.database.read() as connection:
        return templates.of_subject(connection, worker.version.name, subject.subject_id)
