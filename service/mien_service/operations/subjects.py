"""Listing, making and changing subjects."""

from typing import Any

import sqlalchemy as sa

from mien_service.domain.subjects import SubjectRecord
from mien_service.errors import Conflict, Invalid, NotFound
from mien_service.operations.call import Call
from mien_service.operations.replies import page_of, reply
from mien_service.schemas.fields import Page
from mien_service.schemas.subjects import (
    NewSubject,
    Subject,
    SubjectChange,
    SubjectDetails,
    SubjectQuery,
    SubjectWithFaces,
)
from mien_service.storage import faces, subjects
from mien_service.storage.tables import now


def details_of(request: SubjectDetails, *, clearing: bool = False) -> dict[str, Any]:
    """The details that a request sets. Only with `clearing` does a null remove one."""
    if request.expires_at is not None and request.expires_at <= now():
        raise Invalid("invalid_request", "expires_at is in the past. To erase now, use DELETE.")
    fields = set(SubjectDetails.model_fields)
    return request.model_dump(include=fields, exclude_unset=True, exclude_none=not clearing)


def existing(connection: sa.Connection, subject_id: str, collection: str | None) -> SubjectRecord:
    if subject := subjects.by_id(connection, subject_id, collection):
        return subject
    raise NotFound("unknown_subject", "No subject has this id.")


def list_subjects(call: Call, query: SubjectQuery) -> Page[Subject]:
    with call.service.database.read() as connection:
        records = subjects.page(
            connection,
            call.collection(query.collection),
            name=query.subject,
            search=query.search,
            after=query.after,
            limit=query.limit,
        )
    return page_of(Subject, records)


def find_subject(call: Call, name: str, collection: str | None = None) -> SubjectRecord:
    collection = call.collection(collection)
    with call.service.database.read() as connection:
        if subject := subjects.by_name(connection, name, collection):
            return subject
    raise NotFound("unknown_subject", f"The collection {collection} has no such subject.")


def read_subject(call: Call, subject_id: str, collection: str | None = None) -> SubjectWithFaces:
    with call.service.database.read() as connection:
        return with_faces(connection, subject_id, call.reach(collection))


def create_subject(call: Call, request: NewSubject) -> Subject:
    collection = call.collection(request.collection)
    with call.service.write() as connection:
        _refuse_taken(connection, request.subject, collection)
        subject_id = subjects.add(connection, request.subject, collection, **details_of(request))
        call.record(connection, "subject.create", [subject_id])
        return reply(Subject, existing(connection, subject_id, collection))


def change_subject(call: Call, subject_id: str, change: SubjectChange) -> SubjectWithFaces:
    values = details_of(change, clearing=True)
    if change.disabled is not None:
        values["disabled"] = change.disabled
    if "subject" in change.model_fields_set and change.subject is None:
        raise Invalid("invalid_request", "subject cannot be blank.")
    restricting = bool(change.disabled or change.expires_at)
    with call.service.write(use_reserve=restricting) as connection:
        subject = existing(connection, subject_id, call.reach(change.collection))
        if change.subject is not None and change.subject != subject.subject:
            _refuse_taken(connection, change.subject, subject.collection)
            values["name"] = change.subject
        subjects.change(connection, subject_id, **values)
        call.record(connection, "subject.change", [subject_id])
        return with_faces(connection, subject_id, None)


def with_faces(
    connection: sa.Connection, subject_id: str, collection: str | None
) -> SubjectWithFaces:
    subject = existing(connection, subject_id, collection)
    photos = faces.read(connection, faces.chosen(subject_id=subject_id))
    return reply(SubjectWithFaces, subject, faces=photos)


def _refuse_taken(connection: sa.Connection, name: str, collection: str) -> None:
    if subjects.by_name(connection, name, collection):
        raise Conflict("subject_exists", f"The collection {collection} has this subject already.")
