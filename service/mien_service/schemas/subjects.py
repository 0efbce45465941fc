"""Enrolled people and their photos."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator
from pydantic_core import PydanticCustomError

from mien_service.domain.review import PhotoProblem
from mien_service.domain.subjects import SubjectOrder
from mien_service.schemas.faces import FoundFace
from mien_service.schemas.fields import (
    Groups,
    Id,
    Image,
    JsonText,
    LocalEnd,
    LocalMoment,
    Name,
    Note,
    OneOrMore,
    Page,
    PageQuery,
    Point,
    Reply,
    Request,
    Slug,
    StrictRequest,
)

MAX_PHOTOS = 50


class SubjectDetails(Request):
    """A time without an offset is read in the collection's time zone."""

    label: Name | None = None
    """A display name, returned in matches. It need not be unique."""
    consent: Note | None = None
    """A note of how and when the person agreed."""
    groups: Groups | None = None
    """Doors admit by these, whatever their case. They replace the subject's earlier groups."""
    expires_at: LocalMoment | None = None
    """When the subject is erased."""
    valid_from: LocalMoment | None = None
    """The subject is not named before this time."""
    valid_until: LocalEnd | None = None
    """Nor from this time on, but is not erased. A date alone includes that day."""


class NewSubject(SubjectDetails):
    subject: Name = Field(examples=["Ada"])
    """The person's unique name in the collection, such as a real name or a staff number."""
    collection: Slug | None = None
    """Default: the key's collection, or `default`. It is made on first use."""


class EnrolRequest(SubjectDetails):
    subject: Name | None = Field(default=None, examples=["Ada"])
    """The person's unique name in the collection, such as a real name or a staff number."""
    subject_id: Id | None = None
    """In place of `subject`: add the photos to this subject, and change nothing else."""
    collection: Slug | None = None
    """Default: the key's collection, or `default`. It is made on first use."""
    images: Annotated[list[Image], OneOrMore] = Field(min_length=1, max_length=MAX_PHOTOS)
    noses: Annotated[list[Point | None] | None, JsonText] = None
    """A JSON list with `[x, y]` or `null` for each image."""
    model: Slug | None = None
    """The served version that checks the photos. Default: the active one. For administrators."""
    force: bool = False
    """Do not compare with the stored photos, as for a changed appearance. For administrators."""
    unique: bool = False
    """Reject the new photos, as `known_face`, if any matches a subject of another name."""
    dry_run: bool = False
    """Check the photos and answer as usual, but store nothing. Ids that would be new are null."""

    @model_validator(mode="after")
    def _names_somebody(self) -> Self:
        if self.subject is None and self.subject_id is None:
            raise ValueError("subject is required")
        details = self.model_dump(include=set(SubjectDetails.model_fields), exclude_none=True)
        if self.subject_id is not None and details:
            raise ValueError(f"subject_id only adds photos: leave out {', '.join(details)}")
        return self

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
    also_enrolled_as: str | None = None
    """With `known_face`, the subject whom this face matches."""


class Enrolment(Reply):
    subject: str = Field(examples=["Ada"])
    subject_id: str | None
    accepted: list[Accepted]
    rejected: list[Rejected]


class SubjectChange(SubjectDetails, StrictRequest):
    """Only the fields given are changed. Null clears a label, a note, groups or a date."""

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
    """Only those whose name or label holds each of these words, whatever their case or accents."""
    same_name: Name | None = None
    """Only those with this name, whatever its case."""
    order: SubjectOrder = "created"
    """With `label`, a subject who has none takes the place of their name."""


class Merge(StrictRequest):
    into: Id
    """The id of the subject who stays."""
    force: bool = False
    """Even if the faces differ, or somebody gains access by it. For administrators."""
    collection: Slug | None = None


class DuplicateQuery(PageQuery):
    collection: Slug | None = None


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
    groups: list[str]
    expires_at: datetime | None
    disabled: bool
    created_at: datetime
    photos: int
    valid_from: datetime | None
    valid_until: datetime | None
    suspended: bool
    """It is now before `valid_from` or past `valid_until`."""
    time_zone: str = Field(examples=["Europe/London"])
    """The collection's, in which to show the dates."""


class SubjectPage(Page[Subject]):
    total: int
    """On all pages together."""


class SubjectWithFaces(Subject):
    faces: list[StoredFace]
    also_in: list[str]
    """Other collections that have a subject of this name. Empty for a key bound to one."""


class Duplicate(Reply):
    """Two subjects who may be one person."""

    subject: Subject
    other: Subject
    """The one who was enrolled first."""
    same_face: bool
    """A photo of `subject` is a match for `other`."""
    score: float | None = Field(examples=[7.31])
    """Null unless `same_face`."""
    same_name: bool
    """The names differ only in case, accents or spacing."""


class DuplicatePage(Page[Duplicate]):
    checked: int
    """How many subjects this page looked at. It may have no items, and still a `next`."""


class ReviewedPhoto(Reply):
    face_id: str
    problems: list[PhotoProblem]
    """Empty for a good photo."""
    advice: list[str]
    """A sentence for each problem."""
    quality: dict[str, float] | None
    """As in `/analyse`, of the stored crop. Null if the active version cannot read it."""
    agreement: float | None = Field(examples=[7.31])
    """Its score against the subject's other photos. Null if there are none."""


class Review(Reply):
    photos: list[ReviewedPhoto]
    """The newest 50 at most, oldest first."""
    advice: list[str]
    """What to do so that the subject is recognised more often."""
