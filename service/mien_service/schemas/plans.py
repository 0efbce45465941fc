"""Setting a list of people beside a collection, and what that would change."""

from typing import Annotated, Literal, TypeAlias, get_args

from pydantic import Field

from mien_service.schemas.fields import (
    CommaSeparated,
    Image,
    Name,
    Point,
    Reply,
    Request,
    Slug,
    StrictRequest,
)
from mien_service.schemas.subjects import SubjectDetails

Choice: TypeAlias = Literal[
    "lift",
    "consent",
    "erased",
    "same",
    "rename",
    "separate",
    "move-photo",
    "no-photo",
    "many-missing",
]
CHOICES: tuple[Choice, ...] = get_args(Choice)
Choices: TypeAlias = Annotated[list[Choice], Field(fail_fast=True), CommaSeparated]
HoldCode: TypeAlias = Literal[
    "restriction",
    "consent",
    "erased",
    "erased_photo",
    "former_name",
    "similar_name",
    "known_face",
    "moved_photo",
    "no_photo",
    "expired",
]
Status: TypeAlias = Literal["new", "changed", "unchanged", "held"]
Value: TypeAlias = str | bool | None


class ListedPhoto(Request):
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    nose: Point | None = None
    also_enrolled_as: Name | None = None
    """As `/enrol` said of it in a dry run."""


class ListedPerson(Request):
    subject: Name
    details: SubjectDetails = SubjectDetails()
    """One that is left out stays as it is. A blank date says that there is none."""
    photos: list[ListedPhoto] = Field(default=[], fail_fast=True)
    allow: Choices = Field(default=[])


class PlanRequest(StrictRequest):
    file: Image = Field(
        description="A line of JSON for each person, with `subject`, `details`, `photos` "
        "(each with `sha256` and `nose`) and the choices to `allow` for them."
    )
    collection: Slug | None = None
    allow: Choices = Field(default=[])
    """The choices that hold for everybody."""
    sync: bool = False
    """Also disable those who are missing from the list."""
    dry_run: bool = False
    """Answer as usual, but change nothing."""


class Change(Reply):
    """Dates are in the collection's time zone, and a whole day is given without a time."""

    field: str = Field(examples=["valid_until"])
    before: Value
    after: Value


class Hold(Reply):
    code: HoldCode
    detail: str
    choices: list[Choice]
    """Any of these lets it through."""


class PlannedPerson(Reply):
    subject: str = Field(examples=["Ada"])
    """As the list names them."""
    subject_id: str | None
    status: Status
    """`held` if nothing is left to do but what is held back."""
    changes: list[Change]
    held: list[Hold]
    stored_photos: list[int]
    """The places, among their photos, of those that they have already."""
    new_photos: list[int]
    """Of those to send to `/enrol`: with `subject_id`, or if that is null with their details."""
    unique: bool
    """The field of that name for `/enrol`."""


class MissingPerson(Reply):
    subject: str
    subject_id: str
    label: str | None


class Plan(Reply):
    people: list[PlannedPerson]
    """In the order of the list."""
    missing: list[MissingPerson]
    """Those who are enabled, and not on the list."""
    enabled: int
    """How many the collection had enabled."""
    many_missing: bool
    """So many that `sync` needs the choice `many-missing`."""
    up_to_date: bool
    """There is nothing to store about anybody on the list."""
    time_zone: str = Field(examples=["Europe/London"])
