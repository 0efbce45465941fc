"""A fitted face at a fixed size, as the checks and the cues read it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from mien_models.arrays import Floats, Pixels, Points
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.shape_model import VIEW_SIDE, VIEW_WIDTH, ShapeModel, upright_view

ROUNDING = 0.08
"""The variance that rounding to bytes leaves in the most blurred picture."""
BLURS = (1, 7), (2, 13), (4, 21)
"""Each Gaussian's deviation and side."""
OCTAVE_LOWER = (0.305, 1), (0, 1)
"""From the ratio of the two coarser bands to the sharpness that it allows."""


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
        """Fine detail over coarse, around the eyes, nose and mouth.

        In a very blurred photo the fine detail is the file's own blocks and noise. So the measure
        is capped by the like ratio an octave lower, on the same scale.
        """
        fine, medium, coarse = self._bands
        own = math.sqrt(max(_variance(fine) - ROUNDING, 0) / (_variance(medium + coarse) + 1e-3))
        lower = math.sqrt(_variance(medium) / (_variance(coarse) + 1e-3))
        return min(own, float(np.interp(lower, *OCTAVE_LOWER)))

    @cached_property
    def least_detail(self) -> float:
        """Medium detail over coarse, in the direction that has least. It sees motion blur."""
        _, medium, coarse = self._bands
        down, across = (cv2.Sobel(medium, -1, x, 1 - x, ksize=1, scale=0.5) for x in (0, 1))
        a, b, c = (float(np.vdot(*each)) for each in ((down,) * 2, (down, across), (across,) * 2))
        least = max((a + c) / 2 - math.hypot((a - c) / 2, b), 0) / medium.size
        return math.sqrt(least / (_variance(coarse) + 1e-3))

    @cached_property
    def _bands(self) -> list[Floats]:
        """Three octaves of detail, finest first."""
        middle = self.upright[0][32:-32, 32:-32].astype(np.float32)
        blurs = (cv2.GaussianBlur(middle, (side, side), sigma) for sigma, side in BLURS)
        return [(sharper - softer)[8:-8, 8:-8] for sharper, softer in pairwise((middle, *blurs))]


def _variance(values: Floats) -> float:
    return float(cv2.meanStdDev(values)[1].item() ** 2)
