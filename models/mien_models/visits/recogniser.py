"""What one frame shows of one face."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.detection.detections import Detections
from mien_models.errors import PhotoRefused
from mien_models.landmarks.face import Face
from mien_models.liveness.rule import LivenessRule
from mien_models.matching.decision import threshold
from mien_models.matching.search import Search, Verdict
from mien_models.pipeline import Pipeline

SUPPORT = 0.5
"""The share of the threshold from which a frame speaks for its nearest subject."""
POOR = 0.7
"""Under this quality, two frames of one person may not look alike."""


@dataclass(frozen=True)
class Observation:
    face: Face
    """In the photo's pixels."""
    template: bytes
    quality: float
    """From 0 to 1."""
    flaw: str | None
    """What the person could do about a face that is too poor to match."""
    verdict: Verdict
    """By this frame alone."""
    supports: str | None
    """The id of the subject for whom it speaks."""
    found: Detections
    """The picture, and this face alone in it."""

    @property
    def score(self) -> float:
        return max((each.score for each in self.verdict.ranking), default=-math.inf)

    @property
    def poor(self) -> bool:
        return self.flaw is not None or self.quality < POOR


@dataclass(frozen=True)
class Recogniser:
    """A pipeline, the people to look for, and what a match requires."""

    pipeline: Pipeline
    search: Search
    compare: Callable[[bytes, Search], Verdict]
    """With a collection, or with one claimed subject."""
    rule: LivenessRule = field(default_factory=LivenessRule)
    unfiltered: Detections | None = None
    """The frame as it came, if faces are read in a filtered copy. Liveness is read in it."""

    def observe(self, found: Detections, face: Face) -> Observation:
        pipeline, in_photo = self.pipeline, found.in_photo(face)
        aligned = AlignedFace(pipeline.shape, found.picture, face, True, self.search.cues)
        template = pipeline.encoder.encode(aligned)
        verdict, supports = self.verdict(template), None
        if verdict.ranking and verdict.ranking[0].score >= SUPPORT * self.threshold():
            supports = verdict.ranking[0].subject_id
        flaw = None if verdict.named else self._flaw(aligned)
        kept = replace(in_photo, detected_points={})  # It is pickled with every frame.
        alone = replace(found, faces=[face])
        return Observation(kept, template, _quality(aligned), flaw, verdict, supports, alone)

    def threshold(self, share: float = 1) -> float:
        return threshold(share * self.search.max_fpir)

    def verdict(self, template: bytes, share: float = 1) -> Verdict:
        """At this share of `max_fpir`."""
        return self.compare(template, replace(self.search, max_fpir=share * self.search.max_fpir))

    def likeness(self, template: bytes, other: bytes) -> float:
        """The score of one probe against another."""
        return self.pipeline.verify(template, [other], Search()).ranking[0].score

    def _flaw(self, aligned: AlignedFace) -> str | None:
        try:
            self.pipeline.check(aligned)
        except PhotoRefused as refusal:
            return refusal.detail
        return None


def _quality(aligned: AlignedFace) -> float:
    return float(
        np.interp(aligned.face.width, (24, 72), (0.3, 1))
        * np.interp(aligned.least_detail, (0.04, 0.19), (0.2, 1))
        * np.interp(abs(aligned.yaw), (20, 50), (1, 0.3))
        * np.interp(aligned.face.visible.mean(), (0.3, 0.9), (0.3, 1))
    )
