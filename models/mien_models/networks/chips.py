"""The aligned pictures of a face that embedders read, and what is painted on them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import cv2
import numpy as np

from mien_models.arrays import Floats, Pixels, Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.numerics.procrustes import Similarity


class Occlusion(IntEnum):
    """What hides part of a face. An embedder does better if both faces have the same."""

    WHOLE = 0
    MASKED = 1
    SHADED = 2


_TONES = {Occlusion.MASKED: 128, Occlusion.SHADED: 15}


@component("chip", "side places pupils")
@dataclass(frozen=True)
class Chip:
    side: int
    places: dict[str, tuple[float, float]]
    """Where the named points that align a face lie."""
    pupils: tuple[float, float, float]
    """Where that puts the pupils: the left one's x, the right one's x, and their y."""

    @property
    def pupil_distance(self) -> float:
        return self.pupils[1] - self.pupils[0]

    def pose(self, points: Mapping[str, Points]) -> Similarity:
        """From the chip to the picture."""
        seen = np.array([points[name] for name in self.places])
        return Similarity.between(seen, np.array(list(self.places.values()))).inverse()

    def cut(self, picture: Picture, pose: Similarity) -> Pixels:
        return picture.sample(pose, (self.side, self.side), colour=True)

    def painted(self, pixels: Pixels, occlusion: Occlusion, cloth: Pixels | None = None) -> Pixels:
        """With a plain grey mask or black lenses, unless the cover is cut from `cloth`."""
        if occlusion is Occlusion.WHOLE:
            return pixels
        stencil = self._stencils[occlusion]
        cloth = np.full_like(pixels, _TONES[occlusion]) if cloth is None else cloth
        return cv2.blendLinear(pixels, cloth, 1 - stencil, stencil)

    @cached_property
    def _stencils(self) -> dict[Occlusion, Floats]:
        """Drawn in pupil distances from between the pupils."""
        left, right, level = self.pupils
        gap, ticks = self.pupil_distance, np.arange(self.side)
        x, y = np.meshgrid(np.abs(ticks - (left + right) / 2) / gap, (ticks - level) / gap)
        outlines = {
            Occlusion.MASKED: (y > 0.25) & (x < 1.3),
            Occlusion.SHADED: ((x - 0.5) / 0.48) ** 2 + ((y - 0.09) / 0.37) ** 2 < 1,
        }
        return {
            occlusion: cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 0.047 * gap)
            for occlusion, inside in outlines.items()
        }


DLIB_CHIP = Chip(
    side=150,
    places={
        "left_eye_outer": (37.0, 46.4),
        "left_eye_inner": (59.0, 47.9),
        "right_eye_inner": (88.0, 47.9),
        "right_eye_outer": (110.0, 46.4),
        "nose_tip": (73.5, 77.0),
        "upper_lip": (73.5, 98.0),
    },
    pupils=(47.5, 99.5, 45.0),
)
ARCFACE_CHIP = Chip(
    side=112,
    places={
        "left_pupil": (38.2946, 51.6963),
        "right_pupil": (73.5318, 51.5014),
        "nose_tip": (56.0252, 71.7366),
        "mouth_left": (41.5493, 92.3655),
        "mouth_right": (70.7299, 92.2041),
    },
    pupils=(38.3, 73.5, 51.6),
)
