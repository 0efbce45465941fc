"""Naming a face: /identify, /verify and the stored results."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import Field, FiniteFloat, model_validator
from pydantic_core import PydanticCustomError

from mien_models.matching.decision import Decision
from mien_service.domain.reasons import Reason
from mien_service.schemas.arrivals import ActivityQuery, Receipt
from mien_service.schemas.faces import FaceRequest, FoundFace, hint_of
from mien_service.schemas.fields import (
    CommaSeparated,
    Id,
    Image,
    Name,
    OneOrMore,
    Point,
    Reply,
    Share,
    Slug,
)

MAX_BURST = 50


def _omissible(**options: Any) -> Any:
    """A field that is left out of the JSON when it is None."""
    return Field(default=None, exclude_if=lambda value: value is None, **options)


class ProbeRequest(FaceRequest):
    image: Image | None = None
    images: Annotated[Annotated[list[Image], OneOrMore] | None, Field(max_length=MAX_BURST)] = None
    """In place of `image`: up to 50 frames of one visit, which give one decision."""
    video: Image | None = None
    """In place of `image`: a clip of one visit, of up to 30 seconds."""
    collection: Slug | None = None
    """Default: the key's collection, or `default`."""
    cues: Annotated[list[Slug] | None, CommaSeparated] = Field(default=None, min_length=1)
    """Comma-separated: `shape`, `grey`, `profiles` and, in hybrid, `embedding`. Default: all."""
    max_fpir: Share | None = None
    """The share of strangers that may be named. It can only lower the collection's."""
    require_live: bool = False
    """Only a live face is a match. It is on in any case if the key has it on."""

    @model_validator(mode="after")
    def _has_one_probe(self) -> Self:
        if [self.image, self.images or None, self.video].count(None) != 2:
            raise ValueError("Give one of image, images and video")
        if self.video is not None and self.hint:
            raise PydanticCustomError("bad_hint", "A video takes no hint")
        return self


class IdentifyRequest(ProbeRequest):
    top: int = Field(default=3, ge=1, le=10)
    all_faces: bool = False
    """Also answer for every face in the photo, under `faces`."""
    trial: bool = False
    """With a door's key: only try the photo, and make no arrival and no event."""


class Candidate(Reply):
    rank: int = Field(examples=[1])
    subject: str = Field(examples=["Ada"])
    subject_id: str
    label: str | None = Field(examples=["Ada Lovelace"])
    score: float = Field(examples=[7.31])
    """Minus log10 of the chance that a stranger scores this high in this collection."""
    cues: dict[str, float] = Field(examples=[{"shape": 2.1, "grey": 5.4, "profiles": 3.3}])


class Sighting(Reply):
    """The answer for one face."""

    decision: Decision
    reason: Reason | None = Field(default=None, examples=[None])
    """Why the decision is not `match`."""
    advice: str | None = Field(default=None, examples=[None])
    """A sentence to show to the person, if there is something that they can do."""
    subject: str | None = Field(examples=["Ada"])
    """Null unless the decision is `match`."""
    subject_id: str | None
    label: str | None = Field(examples=["Ada Lovelace"])
    matches: list[Candidate] | None = _omissible()
    """The best subjects, whatever the decision. Left out for a `decision_only` key."""
    face: FoundFace
    arrival: Receipt | None = _omissible()
    """For a match with a door's key."""


class Identification(Sighting):
    id: str
    model: str = Field(examples=["flexible-1"])
    collection: str = Field(examples=["default"])
    created_at: datetime
    threshold: float | None = _omissible(examples=[3.0])
    """The score that a match needs."""
    faces: list[Sighting] | None = _omissible()
    """With `all_faces`: every face, starting with the one above."""


class VerifyRequest(ProbeRequest):
    subject: Name | None = None
    other_image: Image | None = None
    other_nose_x: FiniteFloat | None = None
    other_nose_y: FiniteFloat | None = None
    face_id: Id | None = None
    """In place of `subject` or `other_image`: one enrolled photo."""

    @property
    def other_hint(self) -> Point | None:
        return hint_of(self.other_nose_x, self.other_nose_y)

    @model_validator(mode="after")
    def _has_one_claim(self) -> Self:
        hint_of(self.other_nose_x, self.other_nose_y)
        if [self.subject, self.other_image, self.face_id].count(None) != 2:
            raise ValueError("Give one of subject, other_image and face_id")
        return self


class Verification(Reply):
    model: str = Field(examples=["flexible-1"])
    decision: Decision
    reason: Reason | None = Field(default=None, examples=[None])
    """Why the decision is not `match`."""
    advice: str | None = Field(default=None, examples=[None])
    """A sentence to show to the person, if there is something that they can do."""
    subject: str | None = Field(examples=["Ada"])
    """Null unless an enrolled subject matches."""
    score: float | None = _omissible(examples=[7.31])
    """Left out for a `decision_only` key and for a disabled subject."""
    cues: dict[str, float] | None = _omissible()
    threshold: float | None = _omissible(examples=[3.0])
    face: FoundFace
    other_face: FoundFace | None = _omissible()
    arrival: Receipt | None = _omissible()
    """For a subject's match with a door's key."""


class IdentificationQuery(ActivityQuery):
    key_id: Id | None = None
    subject: Name | None = None
    subject_id: Id | None = None
    decision: Decision | None = None
    failed: bool | None = None
    """Only attempts that were not a match, or only matches."""
    reason: Reason | None = None
    door: Name | None = None
    at_door: bool | None = None
    """Only attempts at a door, or only the others."""
    nearest_id: Id | None = None
    """Only the attempts that are filed under this subject, whatever the decision."""


class IdentificationEntry(Reply):
    """Who came through which door: one line for each face."""

    id: str
    created_at: datetime
    collection: str
    key_id: str
    key_name: str | None
    model: str
    decision: Decision
    subject: str | None
    subject_id: str | None
    label: str | None
    reason: Reason | None = None
    door: str | None = None
    nearest: str | None = None
    """Whom the attempt is filed under: the subject who scored best, unless that was under 2."""
    nearest_id: str | None = None
    nearest_label: str | None = None
    score: float | None = None
    threshold: float | None = None
    """The score that this attempt needed."""
