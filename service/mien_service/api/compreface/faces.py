"""Enrolled photos, which CompreFace calls examples."""

import math
from typing import Annotated, Any

from fastapi import Depends, Response
from pydantic import Field, TypeAdapter, ValidationError

from mien_service.api.access import Admin, Enroller
from mien_service.api.bodies import parsed, read_bytes
from mien_service.api.compreface.routing import Router
from mien_service.api.compreface.subjects import Named, enrolled_as, stored_spelling
from mien_service.domain.subjects import FaceRecord
from mien_service.errors import Invalid
from mien_service.operations import erase, faces
from mien_service.operations.enrol import enrol
from mien_service.schemas.fields import Id, Image, Name, Request
from mien_service.schemas.subjects import EnrolRequest

IDS = TypeAdapter(list[Id])

router = Router("/recognition/faces")
static = Router("/static/{api_key}")


class Example(Named):
    file: Image


class ExampleQuery(Request):
    page: int = Field(default=0, ge=0, le=10**9)
    size: int = Field(default=20, ge=1, le=10**9)
    subject: Name | None = None


@router.post("", status_code=201)
def add(call: Enroller, example: Annotated[Example, parsed(Example)]) -> dict[str, str]:
    name = stored_spelling(call, example.subject)
    enrolment = enrol(call, EnrolRequest(subject=name, images=[example.file]))
    return {"image_id": str(enrolment.accepted[0].face_id), "subject": enrolment.subject}


@router.get("")
def page(call: Enroller, query: Annotated[ExampleQuery, parsed(ExampleQuery)]) -> dict[str, Any]:
    name = query.subject and stored_spelling(call, query.subject)
    found, total = faces.list_faces(call, None, name, query.page * query.size, query.size)
    return {
        "faces": [_summary(face) for face in found],
        "page_number": query.page,
        "page_size": query.size,
        "total_pages": math.ceil(total / query.size),
        "total_elements": total,
    }


@router.get("/{image_id}/img")
@static.get("/images/{image_id}")
def crop(call: Admin, image_id: Id) -> Response:
    return Response(faces.read_crop(call, image_id, call.collection(None)), media_type="image/jpeg")


@router.delete("")
def erase_of_subject(call: Enroller, named: Annotated[Named, parsed(Named)]) -> dict[str, int]:
    """Double Take removes a person so, and Viseron does it each time that it trains."""
    if (subject := enrolled_as(call, named.subject)) is None:
        return {"deleted": 0}
    erase.erase_photos_of(call, subject)
    return {"deleted": subject.photos}


@router.delete("/{image_id:path}")
def erase_one(call: Enroller, image_id: Id) -> dict[str, str]:
    face = faces.read_face(call, image_id, call.collection(None))
    erase.erase_faces(call, [image_id])
    return _summary(face)


@router.post("/delete")
def erase_some(call: Enroller, body: Annotated[bytes, Depends(read_bytes)]) -> list[dict[str, str]]:
    try:
        ids = IDS.validate_json(body)
    except ValidationError:
        raise Invalid("invalid_request", "The body must be a JSON list of image ids.") from None
    erased, _ = erase.erase_faces(call, ids, call.collection(None))
    return [_summary(face) for face in erased]


def _summary(face: FaceRecord) -> dict[str, str]:
    return {"image_id": face.face_id, "subject": face.subject}
