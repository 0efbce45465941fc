"""Reading a face without naming it: /analyse and /reconstruct."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, model_validator
from pydantic_core import PydanticCustomError

from mien_models.bundle.kinds import Liveness
from mien_service.domain.reconstruction import Length, Mode
from mien_service.schemas.fields import Image, JsonText, Point, Reply, Request, Slug


def hint_of(x: float | None, y: float | None) -> Point | None:
    if x is None and y is None:
        return None
    if x is None or y is None:
        raise PydanticCustomError("bad_hint", "Give both coordinates of the nose, or neither")
    return x, y


class FaceRequest(Request):
    """The fields that choose a face in a photo, and the version that reads it."""

    nose_x: FiniteFloat | None = None
    """With `nose_y`, a point on the face that is meant. Default: a portrait's, or the largest."""
    nose_y: FiniteFloat | None = None
    min_face: FiniteFloat | None = Field(default=None, ge=20, le=20_000)
    """The narrowest face to look for. Default: 40 pixels, or 1/64 of the longer side if more."""
    model: Slug | None = None
    """A served version. Default: the active one. For administrators."""

    @property
    def hint(self) -> Point | None:
        return hint_of(self.nose_x, self.nose_y)

    @model_validator(mode="after")
    def _has_a_whole_hint(self) -> Self:
        hint_of(self.nose_x, self.nose_y)
        return self


class FoundFace(Reply):
    box: tuple[int, int, int, int] = Field(examples=[[120, 96, 340, 352]])
    """Left, top, right and bottom."""
    occluded: list[str] = Field(examples=[["mouth"]])
    points: dict[str, tuple[float, float]] = Field(examples=[{"left_pupil": [181.5, 190.2]}])
    confidence: float = Field(examples=[0.99])
    """From 0 to 1: how much this looks like a face."""
    liveness: Liveness | None = Field(default=None, examples=["live"])
    """Null unless it was checked: in `/analyse`, and for a would-be match under `require_live`."""


class AnalyseRequest(FaceRequest):
    image: Image


class AnalysedFace(FoundFace):
    landmarks: list[tuple[float, float]]
    visible: list[float]
    """For each landmark, the chance that it is uncovered."""
    eyes: dict[Literal["left", "right"], dict[str, Any]]
    """The parameters of each eye's deformable template."""
    mouth: dict[str, Any]
    quality: dict[str, float]


class Analysis(Reply):
    model: str = Field(examples=["flexible-1"])
    width: int
    height: int
    faces: list[AnalysedFace]
    """A portrait's subject first, then the largest. With a hint, only the face there."""


class Parameters(Reply):
    shape: list[FiniteFloat] = Field(max_length=1000)
    grey: list[FiniteFloat] = Field(max_length=1000)
    tone: list[FiniteFloat] | None = Field(default=None, max_length=3)
    """The face's mean red, green and blue, or its mean grey level. Default: a middle grey."""
    detail: list[FiniteFloat] | None = Field(default=None, max_length=2000)
    """In a long code, what `grey` and `tone` leave undrawn."""


class ReconstructRequest(FaceRequest):
    image: Image | None = None
    parameters: Annotated[Parameters | None, JsonText] = None
    """In place of `image`: the parameters of an earlier reply."""
    mode: Mode = "coded"
    length: Length = "short"
    """How `image` is coded: in the paper's 83 numbers, or in more for a closer likeness."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.image is None) == (self.parameters is None):
            raise ValueError("Give either image or parameters")
        return self


class Reconstruction(Reply):
    model: str = Field(examples=["flexible-1"])
    mode: Mode
    parameters: Parameters
    residual: float | None
    """What the parameters leave unexplained of the photo. Null without a photo."""
    image: str
    """A PNG, in base64."""
    face: FoundFace | None
