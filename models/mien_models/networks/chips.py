"""The aligned pictures of a face that embedders read, and what is painted on them."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import cv2
import numpy as np

from mien_models.arrays import Floats, Pixels, Points
from mien_models.numerics.procrustes import Pose
from mien_models.picture import Picture


class View(IntEnum):
    """An embedder compares a covered face far better with one that is covered in the same way."""

    WHOLE = 0
    MASKED = 1
    SHADED = 2


_TONES = {View.MASKED: 128, View.SHADED: 15}


@dataclass(frozen=True)
class Chip:
    side: int
    places: Points
    """Where the five points of alignment lie."""
    pupils: Points
    """Where that puts the left and the right pupil."""

    def cut(self, picture: Picture, points: Points) -> Pixels:
        frame = Pose.between(points, self.places).inverse()
        return picture.sample(frame.matrix, (self.side, self.side), colour=True)

    def painted(self, chip: Pixels, view: View) -> Pixels:
        if view is View.WHOLE:
            return chip
        stencil = self._stencils[view]
        return cv2.blendLinear(chip, np.full_like(chip, _TONES[view]), 1 - stencil, stencil)

    @cached_property
    def _stencils(self) -> dict[View, Floats]:
        """Drawn in pupil distances from between the pupils."""
        gap = float(np.ptp(self.pupils[:, 0]))
        x, y = ((np.arange(self.side) - middle) / gap for middle in self.pupils.mean(axis=0))
        x, y = np.meshgrid(np.abs(x), y)
        outlines = {
            View.MASKED: (y > 0.22) & (x < 1.3),
            View.SHADED: ((x - 0.5) / 0.48) ** 2 + ((y - 0.06) / 0.37) ** 2 < 1,
        }
        return {
            view: cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 0.047 * gap)
            for view, inside in outlines.items()
        }


_DLIB_POINTS = np.array(
    [
        (0.85957, 0.21350),
        (0.64606, 0.22897),
        (0.12058, 0.21373),
        (0.33409, 0.22906),
        (0.49011, 0.62780),
    ]
)
_DLIB_PLACES = (0.25 + _DLIB_POINTS) / 1.5 * 149
DLIB_CHIP = Chip(150, _DLIB_PLACES, np.array([(48.0, 46.0), (100.0, 46.0)]))
"""For the five-point predictor's points."""

_ARCFACE_PLACES = np.array(
    [
        (38.2946, 51.6963),
        (73.5318, 51.5014),
        (56.0252, 71.7366),
        (41.5493, 92.3655),
        (70.7299, 92.2041),
    ]
)
ARCFACE_CHIP = Chip(112, _ARCFACE_PLACES, _ARCFACE_PLACES[:2])
"""For the pupils, the nose's tip and the mouth's corners."""
