"""Stored results. Names and labels are never stored: they are looked up when a result is read."""

from dataclasses import dataclass, field
from datetime import datetime

from mien_models.matching.decision import Decision
from mien_service.domain.periods import Period
from mien_service.domain.reasons import Reason

NO_FACE = "null"
LEAST_FILED_SCORE = 2.0
"""An attempt that scores less is filed under nobody. One stranger in a hundred scores this."""


@dataclass(frozen=True)
class CandidateRecord:
    rank: int
    subject_id: str
    score: float
    cues: dict[str, float]
    subject: str | None = None
    label: str | None = None


@dataclass(frozen=True)
class DecisionRecord:
    """The answer for one face."""

    decision: Decision
    subject_id: str | None
    face: str
    """Its geometry, advice and receipt as JSON, or `NO_FACE`."""
    matches: list[CandidateRecord]
    reason: Reason | None = None
    subject: str | None = None
    label: str | None = None

    def nearest_id(self, threshold: float) -> str | None:
        """Whose attempt it probably was."""
        if self.matches and self.matches[0].score >= min(threshold, LEAST_FILED_SCORE):
            return self.matches[0].subject_id
        return None


@dataclass(frozen=True)
class ResultRecord:
    id: str
    model: str
    collection: str
    created_at: datetime
    threshold: float
    key_id: str
    all_faces: bool
    faces: list[DecisionRecord]
    door: str | None = None


@dataclass(frozen=True)
class ResultSummary:
    """One face of one result, in a list."""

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
    reason: Reason | None
    door: str | None
    nearest: str | None
    nearest_id: str | None
    nearest_label: str | None
    score: float | None
    threshold: float


@dataclass(frozen=True)
class ResultFilter:
    collection: str | None = None
    period: Period = field(default_factory=Period)
    key_id: str | None = None
    subject: str | None = None
    subject_id: str | None = None
    decision: Decision | None = None
    failed: bool | None = None
    reason: Reason | None = None
    door: str | None = None
    at_door: bool | None = None
    nearest_id: str | None = None
    among: list[str] | None = None
    """The ids of the only subjects whose attempts to list."""
