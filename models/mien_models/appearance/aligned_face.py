"""A fitted face at a fixed size, as the checks and the cues read it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mien_models.arrays import Pixels, Points
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.shape_model import VIEW_SIDE, VIEW_WIDTH, ShapeModel, upright_view

ROUNDING = 0.08
"""The variance that rounding to bytes leaves in the most blurred picture."""


@dataclass(frozen=True)
class AlignedFace:
    """A fitted face in its picture."""

    shape: ShapeModel
    picture: Picture
    face: Face
    probe: bool = False
    """A probe is never enrolled, so a cue may leave out what only an enrolment needs."""
    cues: Sequence[str] | None = None
    """Those that a probe's request names."""

    @cached_property
    def upright(self) -> tuple[Pixels, Points]:
        """The face at a fixed size, and its landmarks there. Position and size say nothing."""
        pose = self.shape.pose(self.face.landmarks)
        view, placed = upright_view(self.picture, pose, VIEW_WIDTH, VIEW_SIDE)
        return view, (placed @ pose.inverse())(self.face.landmarks)

    @cached_property
    def yaw(self) -> float:
        """Degrees towards the picture's right."""
        return math.degrees(self.shape.turn(self.face.landmarks)[0])

    @cached_property
    def sharpness(self) -> float:
        """Fine detail over coarse, around the eyes, nose and mouth."""
        middle = self.upright[0][32:-32, 32:-32].astype(np.float32)
        soft, softer = cv2.GaussianBlur(middle, (7, 7), 1), cv2.GaussianBlur(middle, (21, 21), 4)
        details = (middle - soft)[8:-8, 8:-8], (soft - softer)[8:-8, 8:-8]
        fine, coarse = (cv2.meanStdDev(detail)[1].item() ** 2 for detail in details)
        return math.sqrt(max(fine - ROUNDING, 0) / (coarse + 1e-3))
