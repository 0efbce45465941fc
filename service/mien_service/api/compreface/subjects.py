"""Subjects, which CompreFace addresses by name, in any case."""

from typing import Annotated

from pydantic import ValidationError

from mien_service.api.access import Admin, Enroller
from mien_service.api.bodies import parsed
from mien_service.api.compreface.routing import Router
from mien_service.domain.subjects import SubjectRecord
from mien_service.errors import NotFound
from mien_service.operations import erase, subjects
from mien_service.operations.call import Call
from mien_service.operations.duplicates import merge
from mien_service.schemas.fields import Name, Request
from mien_service.schemas.subjects import Merge, NewSubject, SubjectChange, SubjectQuery

router = Router("/recognition/subjects")


class Named(Request):
    subject: Name


def enrolled_as(call: Call, name: str) -> SubjectRecord | None:
    try:
        return subjects.find_subject(call, name, ignore_case=True)
    except NotFound:
        return None


def stored_spelling(call: Call, name: str) -> str:
    subject = enrolled_as(call, name)
    return subject.subject if subject else name


@router.get("")
def names(call: Enroller) -> dict[str, list[str]]:
    found: list[str] = []
    query = SubjectQuery(limit=1000)
    while True:
        page = subjects.list_subjects(call, query)
        found += [one.subject for one in page.items]
        if page.next is None:
            return {"subjects": found}
        query.after = page.next


@router.post("", status_code=201)
def add(call: Enroller, named: Annotated[Named, parsed(Named)]) -> dict[str, str]:
    request = NewSubject(subject=stored_spelling(call, named.subject))
    return {"subject": subjects.create_subject(call, request).subject}


@router.put("/{name:path}")
def rename(call: Enroller, name: str, new: Annotated[Named, parsed(Named)]) -> dict[str, bool]:
    try:
        source = _subject(call, name).subject_id
    except NotFound:  # A trailing slash is part of the name only if somebody has that name.
        source = _subject(call, name.removesuffix("/")).subject_id
    if (other := enrolled_as(call, new.subject)) and other.subject_id != source:
        merge(call, source, Merge(into=other.subject_id))
    else:
        subjects.change_subject(call, source, SubjectChange(subject=new.subject))
    return {"updated": True}


@router.delete("")
def erase_all(call: Admin) -> dict[str, int]:
    return {"deleted": erase.erase_everybody(call, None)}


@router.delete("/{name:path}")
def erase_one(call: Enroller, name: str) -> dict[str, str]:
    subject = _subject(call, name)
    erase.erase_subject(call, subject.subject_id)
    return {"subject": subject.subject}


def _subject(call: Call, name: str) -> SubjectRecord:
    try:
        spelled = Named(subject=name).subject
    except ValidationError:
        raise NotFound("unknown_subject", "The address holds no subject's name.") from None
    return subjects.find_subject(call, spelled, ignore_case=True)
