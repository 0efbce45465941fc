"""Enrolled people and their photos."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator
from pydantic_core import PydanticCustomError

from mien_service.schemas.faces import FoundFace
from mien_service.schemas.fields import (
    Image,
    JsonText,
    Moment,
    Name,
    Note,
    OneOrMore,
    PageQuery,
    Point,
    Reply,
    Request,
    Slug,
    StrictRequest,
)

MAX_PHOTOS = 50


class SubjectDetails(Request):
    label: Name | None = None
    """A display name, returned in matches. It need not be unique."""
    consent: Note | None = None
    """A note of how and when the person agreed."""
    expires_at: Moment | None = None
    """When the subject is erased. UTC unless it names a zone."""


class NewSubject(SubjectDetails):
    subject: Name = Field(examples=["Ada"])
    """The person's unique name in the collection, such as a real name or a staff number."""
    collection: Slug | None = None
    """Default: the key's collection, or `default`. It is made on first use."""


class EnrolRequest(NewSubject):
    images: Annotated[list[Image], OneOrMore] = Field(min_length=1, max_length=MAX_PHOTOS)
    noses: Annotated[list[Point | None] | None, JsonText] = None
    """A JSON list with `[x, y]` or `null` for each image."""
    model: Slug | None = None
    """The served version that checks the photos. Default: the active one. For administrators."""
    force: bool = False
    """Do not compare with the stored photos, as for a changed appearance. For administrators."""
    dry_run: bool = False
    """Check the photos and answer as usual, but store nothing. Ids that would be new are null."""

    @model_validator(mode="after")
    def _has_a_hint_for_each(self) -> Self:
        if self.noses is not None and len(self.noses) != len(self.images):
            raise PydanticCustomError("bad_hint", "noses needs one entry for each image")
        return self


class Accepted(Reply):
    index: int = Field(examples=[0])
    face_id: str | None
    duplicate: bool = False
    """The subject had this very photo already."""
    also_enrolled_as: str | None = None
    """Another subject whom this face matches."""
    face: FoundFace | None = None
    """Null for a duplicate."""


class Rejected(Reply):
    index: int = Field(examples=[1])
    code: str = Field(examples=["no_face"])
    detail: str = Field(examples=["images[1]: No face was found."])


class Enrolment(Reply):
    subject: str = Field(examples=["Ada"])
    subject_id: str | None
    accepted: list[Accepted]
    rejected: list[Rejected]


class SubjectChange(SubjectDetails, StrictRequest):
    """Only the fields given are changed. Null clears a label, a consent note or an expiry."""

    subject: Name | None = None
    disabled: bool | None = None
    """A disabled subject is never named."""
    collection: Slug | None = None
    """Where the subject is. It cannot be changed."""


class SubjectQuery(PageQuery):
    collection: Slug | None = None
    subject: Name | None = None
    """Only the subject with exactly this name."""
    search: Name | None = None
    """Only those whose name or label holds this text."""


class StoredFace(Reply):
    face_id: str
    subject: str
    subject_id: str
    created_at: datetime


class Subject(Reply):
    subject: str = Field(examples=["Ada"])
    subject_id: str
    collection: str = Field(examples=["default"])
    label: str | None
    consent: str | None
    expires_at: datetime | None
    disabled: bool
    created_at: datetime
    photos: int


class SubjectWithFaces(Subject):
    faces: list[StoredFace]
