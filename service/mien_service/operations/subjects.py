"""Listing, making and changing subjects."""

from datetime import datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from mien_service.domain.paging import RecordPage
from mien_service.domain.periods import in_utc
from mien_service.domain.subjects import SubjectRecord
from mien_service.errors import Conflict, Invalid, NotFound
from mien_service.operations.call import Call
from mien_service.operations.replies import page_of, reply
from mien_service.schemas.subjects import (
    NewSubject,
    Subject,
    SubjectChange,
    SubjectDetails,
    SubjectPage,
    SubjectQuery,
    SubjectWithFaces,
)
from mien_service.storage import collections, faces, subjects
from mien_service.storage.tables import now


def details_of(
    request: SubjectDetails,
    zone: tzinfo,
    before: SubjectRecord | None = None,
    *,
    clearing: bool = False,
) -> dict[str, Any]:
    """The details that a request sets, by column. Only with `clearing` does a null remove one."""
    fields = set(SubjectDetails.model_fields)
    given = request.model_dump(include=fields, exclude_unset=True, exclude_none=not clearing)
    given |= {name: in_utc(one, zone) for name, one in given.items() if isinstance(one, datetime)}
    if "groups" in given:
        given["groups"] = given["groups"] or []
    if given.get("expires_at") and given["expires_at"] <= now():
        raise Invalid("invalid_request", "expires_at is in the past. To erase now, use DELETE.")
    dates = ("valid_from", "valid_until")
    start, end = (given.get(name, getattr(before, name, None)) for name in dates)
    if given.keys() & dates and start and end and end <= start:
        raise Invalid("invalid_request", "valid_until must be after valid_from.")
    return given


def existing(connection: sa.Connection, subject_id: str, collection: str | None) -> SubjectRecord:
    if subject := subjects.by_id(connection, subject_id, collection):
        return subject
    raise NotFound("unknown_subject", "No subject has this id.")


def list_subjects(call: Call, query: SubjectQuery) -> SubjectPage:
    collection, database = call.collection(query.collection), call.service.database
    if query.subject or query.search or query.same_name or query.order != "created":
        ids, total = _looked_up(call, collection, query)
        with database.read() as connection:
            found = RecordPage(subjects.by_ids(connection, ids.items), ids.next)
    else:
        with database.read() as connection:
            found = subjects.page(connection, collection, query.after, query.limit)
            total = subjects.count(connection, collection)
    return SubjectPage(**dict(page_of(Subject, found)), total=total)


def find_subject(
    call: Call, name: str, collection: str | None = None, *, ignore_case: bool = False
) -> SubjectRecord:
    """Of several whose names differ only in case: the one spelt so, or else the oldest."""
    collection = call.collection(collection)
    with call.service.database.read() as connection:
        if subject := subjects.by_name(connection, name, collection):
            return subject
    if ignore_case:
        alike, _ = call.service.directory.page(collection, same_name=name, limit=1)
        with call.service.database.read() as connection:
            for subject in subjects.by_ids(connection, alike.items):
                return subject
    raise NotFound("unknown_subject", f"The collection {collection} has no such subject.")


def read_subject(call: Call, subject_id: str, collection: str | None = None) -> SubjectWithFaces:
    with call.service.database.read() as connection:
        return with_faces(call, connection, subject_id, collection)


def create_subject(call: Call, request: NewSubject) -> Subject:
    collection = call.collection(request.collection)
    with call.service.write() as connection:
        _refuse_taken(connection, request.subject, collection)
        details = details_of(request, collections.settings_of(connection, collection).zone)
        subject_id = subjects.add(connection, request.subject, collection, **details)
        call.record(connection, "subject.create", [subject_id], details)
        return reply(Subject, existing(connection, subject_id, collection))


def change_subject(call: Call, subject_id: str, change: SubjectChange) -> SubjectWithFaces:
    if "subject" in change.model_fields_set and change.subject is None:
        raise Invalid("invalid_request", "subject cannot be blank.")
    limits = (change.disabled, change.expires_at, change.valid_from, change.valid_until)
    restricting = any(limits) or "groups" in change.model_fields_set
    with call.service.write(use_reserve=restricting) as connection:
        subject = existing(connection, subject_id, call.reach(change.collection))
        values = details_of(change, ZoneInfo(subject.time_zone), subject, clearing=True)
        if change.disabled is not None:
            values["disabled"] = change.disabled
        if change.subject is not None and change.subject != subject.subject:
            _refuse_taken(connection, change.subject, subject.collection)
            values["name"] = change.subject
        if values := subjects.differences(subject, values):
            subjects.change(connection, subject_id, **values)
            call.record(connection, "subject.change", [subject_id], values)
        return with_faces(call, connection, subject_id)


def with_faces(
    call: Call, connection: sa.Connection, subject_id: str, collection: str | None = None
) -> SubjectWithFaces:
    subject = existing(connection, subject_id, call.reach(collection))
    photos = faces.read(connection, faces.chosen(subject_id=subject_id))
    named = [] if call.reach() else subjects.collections_with(connection, subject.subject)
    also_in = [other for other in named if other != subject.collection]
    return reply(SubjectWithFaces, subject, faces=photos, also_in=also_in)


def _looked_up(call: Call, collection: str, query: SubjectQuery) -> tuple[RecordPage[str], int]:
    """A page of ids, and how many fit in all. An exact name alone needs no directory."""
    options = query.model_dump(include={"search", "same_name", "order", "after", "limit"})
    if query.subject is None:
        return call.service.directory.page(collection, **options)
    with call.service.database.read() as connection:
        ids = subjects.ids_of(connection, collection, query.subject, None) or []
    if query.search or query.same_name:
        return call.service.directory.page(collection, among=ids, **options)
    return RecordPage(ids, None), len(ids)


def _refuse_taken(connection: sa.Connection, name: str, collection: str) -> None:
    if subjects.by_name(connection, name, collection):
        raise Conflict("subject_exists", f"The collection {collection} has this subject already.")
