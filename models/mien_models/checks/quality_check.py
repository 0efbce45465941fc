"""The automatic check that stands in for the paper's supervisor of each enrolment."""

from dataclasses import dataclass

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.bundle.components import component
from mien_models.checks.quality import measure_quality
from mien_models.errors import PhotoRefused

BLACK, DIM = 0.025, 0.08
"""The brightness under which no face is accepted, and under which darkness explains a flaw."""
FEW_PIXELS = 40
"""In a narrower face, a lack of fine detail is put down to its size."""


@component("quality-check", "min_size min_visible max_yaw min_sharpness min_confidence")
@dataclass(frozen=True)
class QualityCheck:
    min_size: float = 28
    min_visible: float = 0.3
    max_yaw: float = 60
    min_sharpness: float = 0.11
    min_confidence: float = 0.7

    def __call__(self, aligned: AlignedFace) -> None:
        face, quality = aligned.face, measure_quality(aligned)
        soft = quality.sharpness < self.min_sharpness
        covered = face.visible.mean() < self.min_visible
        doubtful = face.confidence < self.min_confidence
        if quality.size < (FEW_PIXELS if soft else self.min_size):
            detail = f"The face is {quality.size:.0f} pixels wide. Come closer."
            raise PhotoRefused("too_small", detail)
        if quality.brightness < (DIM if soft or covered or doubtful else BLACK):
            raise PhotoRefused("too_dark", "The face is too dark. Add light in front of it.")
        if soft:
            detail = "The face is too blurred. Hold still, and check the focus."
            raise PhotoRefused("blurred", detail)
        if covered:
            raise PhotoRefused("covered", "Most of the face is covered or outside the picture.")
        if abs(quality.yaw) > self.max_yaw:
            raise PhotoRefused("turned", "The face is turned too far. Look towards the camera.")
        if doubtful:
            detail = "The face's features could not be located. Try a clearer photo."
            raise PhotoRefused("bad_fit", detail)
