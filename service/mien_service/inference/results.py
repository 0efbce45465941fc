"""What a worker answers. Coordinates are those of the upload."""

from dataclasses import dataclass, field
from typing import Any

from mien_models.bundle.kinds import Liveness
from mien_models.challenge.prompts import Prompt
from mien_models.liveness.rule import Try
from mien_models.matching.decision import Decision
from mien_models.matching.search import RankedSubject
from mien_service.domain.reasons import Reason
from mien_service.storage.faces import Crop
from mien_service.storage.templates import StoredTemplate


@dataclass(frozen=True)
class FaceOutline:
    box: tuple[int, int, int, int]
    occluded: list[str]
    points: dict[str, tuple[float, float]]
    confidence: float
    liveness: Liveness | None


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
class Outcome:
    """Of identity and liveness together."""

    decision: Decision
    named: RankedSubject | None = None
    liveness: Liveness | None = None
    reason: Reason | None = None
    advice: str | None = None


@dataclass(frozen=True)
class IdentifiedFace:
    face: FaceOutline
    outcome: Outcome
    ranking: list[RankedSubject]
    threshold: float = 0
    """The score that a match needed. A visit's is above a single photo's."""
    failed_log_odds: float | None = None
    """That it is live, if it would have matched but for those."""

    @property
    def tried(self) -> Try | None:
        if self.failed_log_odds is None:
            return None
        return Try(self.ranking[0].subject_id, self.failed_log_odds)


@dataclass(frozen=True)
class Comparison:
    probe: IdentifiedFace
    other_face: FaceOutline | None


@dataclass(frozen=True)
class WatchedFace:
    visit: int
    box: tuple[int, int, int, int]
    settled: bool
    outcome: Outcome
    prompt: Prompt | None = None


@dataclass(frozen=True)
class StreamNews:
    state: bytes
    count: int
    """Both as in `jobs.OpenVisits`."""
    faces: list[WatchedFace]
    admitted: dict[int, IdentifiedFace]
    """By visit."""
    refused: list[IdentifiedFace]
    tried: list[Try] = field(default_factory=list)


@dataclass(frozen=True)
class ReferencePhoto:
    """A photo that is fit to be enrolled."""

    face: FaceOutline
    crop: Crop
    template: StoredTemplate
    resembles: list[RankedSubject]
    """The nearest subjects."""
