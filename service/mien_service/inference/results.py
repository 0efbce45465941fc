"""What a worker answers. Coordinates are those of the upload."""

from dataclasses import dataclass
from typing import Any

from mien_models.matching.search import RankedSubject, Verdict
from mien_service.storage.faces import Crop
from mien_service.storage.templates import StoredTemplate


@dataclass(frozen=True)
class FaceOutline:
    box: tuple[int, int, int, int]
    occluded: list[str]
    points: dict[str, tuple[float, float]]
    confidence: float


@dataclass(frozen=True)
class FaceDetails(FaceOutline):
    landmarks: list[tuple[float, float]]
    visible: list[float]
    eyes: dict[str, dict[str, Any]]
    mouth: dict[str, Any]
    quality: dict[str, float]


@dataclass(frozen=True)
class PhotoDetails:
    width: int
    height: int
    faces: list[FaceDetails]


@dataclass(frozen=True)
class IdentifiedFace:
    face: FaceOutline
    verdict: Verdict


@dataclass(frozen=True)
class Comparison:
    face: FaceOutline
    other_face: FaceOutline | None
    verdict: Verdict


@dataclass(frozen=True)
class ReferencePhoto:
    """A photo that is fit to be enrolled."""

    face: FaceOutline
    crop: Crop
    template: StoredTemplate
    tipped: bool
    resembles: list[RankedSubject]
    """The nearest subjects, and then the nearest disabled ones."""
