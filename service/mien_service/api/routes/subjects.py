"""Subjects and their photos."""

from typing import Annotated

from fastapi import Query, Response

from mien_service.api.access import Admin, Enroller
from mien_service.api.bodies import parsed
from mien_service.api.erasure import UNFINISHED, erased
from mien_service.api.openapi import also_as, documented_router
from mien_service.operations import duplicates, erase, export, faces, review, subjects
from mien_service.schemas.fields import Id, Slug
from mien_service.schemas.subjects import (
    DuplicatePage,
    DuplicateQuery,
    Merge,
    NewSubject,
    Review,
    Subject,
    SubjectChange,
    SubjectPage,
    SubjectQuery,
    SubjectWithFaces,
)

router = documented_router("Subjects")


@router.get("/subjects")
def list_subjects(call: Enroller, query: Annotated[SubjectQuery, Query()]) -> SubjectPage:
    """By default in the order of their enrolment."""
    return subjects.list_subjects(call, query)


@router.get("/subjects/duplicates")
def list_duplicates(call: Enroller, query: Annotated[DuplicateQuery, Query()]) -> DuplicatePage:
    """Pairs with one face or one name. A page stops after two seconds or about `limit` pairs."""
    return duplicates.list_duplicates(call, query)


@router.post("/subjects", status_code=201)
def create_subject(call: Enroller, body: Annotated[NewSubject, parsed(NewSubject)]) -> Subject:
    """A subject with no photos yet."""
    return subjects.create_subject(call, body)


@router.get("/subjects/{subject_id}")
def read_subject(
    call: Enroller, subject_id: Id, collection: Slug | None = None
) -> SubjectWithFaces:
    return subjects.read_subject(call, subject_id, collection)


@router.patch("/subjects/{subject_id}")
def change_subject(
    call: Enroller, subject_id: Id, body: Annotated[SubjectChange, parsed(SubjectChange)]
) -> SubjectWithFaces:
    """Rename, relabel, disable, or set dates."""
    return subjects.change_subject(call, subject_id, body)


@router.post("/subjects/{subject_id}/merge")
def merge_subject(
    call: Enroller, subject_id: Id, body: Annotated[Merge, parsed(Merge)]
) -> SubjectWithFaces:
    """Give the photos and arrivals to `into`, and erase the rest. It replies with `into`."""
    return duplicates.merge(call, subject_id, body)


@router.get("/subjects/{subject_id}/review")
def review_subject(call: Enroller, subject_id: Id, collection: Slug | None = None) -> Review:
    """Which of their photos are poor, and what to add."""
    return review.review_subject(call, subject_id, collection)


@router.delete("/subjects/{subject_id}", status_code=204, responses=UNFINISHED)
def erase_subject(call: Enroller, subject_id: Id, collection: Slug | None = None) -> Response:
    """Erase the name, the crops, the templates, the arrivals and every mention in results."""
    return erased(erase.erase_subject(call, subject_id, collection))


@router.get(
    "/subjects/{subject_id}/export", response_class=Response, responses=also_as("application/zip")
)
def export_subject(call: Admin, subject_id: Id, collection: Slug | None = None) -> Response:
    """A zip of everything that is kept about the subject."""
    archive = export.export_subject(call, subject_id, collection)
    saving = {"Content-Disposition": f'attachment; filename="{subject_id}.zip"'}
    return Response(archive, headers=saving, media_type="application/zip")


@router.get("/faces/{face_id}/image", response_class=Response, responses=also_as("image/jpeg"))
def read_crop(call: Admin, face_id: Id, collection: Slug | None = None) -> Response:
    return Response(faces.read_crop(call, face_id, collection), media_type="image/jpeg")


@router.delete("/faces/{face_id}", status_code=204, responses=UNFINISHED)
def erase_face(call: Enroller, face_id: Id, collection: Slug | None = None) -> Response:
    """Erase one photo. The subject stays."""
    faces.read_face(call, face_id, collection)
    _, finished = erase.erase_faces(call, [face_id], collection)
    return erased(finished)
