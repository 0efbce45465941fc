"""The valley, peak and edge fields of the neighbourhood of a feature."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from mien_models.arrays import Array, Floats, Pixels, Points
from mien_models.deformable.geometry import RESOLUTION, SKEW, THETA, B, in_patch
from mien_models.imaging.picture import Picture
from mien_models.numerics.procrustes import Similarity

_BLACK = 12
"""Added to grey levels, so that their logarithm does not stretch the noise in shadows."""
_NOISE = 0.03
"""A spread of log grey levels that is not stretched into features."""


class Field(IntEnum):
    # Intensity fields, for precision (equation 2).
    VALLEY = 0
    PEAK = 1
    EDGE = 2
    # Representation fields, for attraction from afar.
    WIDE_VALLEY = 3
    WIDE_PEAK = 4
    WIDE_EDGE = 5
    # An edge's polarity: the rise in intensity outwards across a curve. It needs no storage.
    RISE = 6


@dataclass(frozen=True)
class Patch:
    """An upright view of a feature. Its points count pupil distances from its first pixel."""

    grey: Pixels
    frame: Similarity
    """From its points to the picture."""
    reach: float
    """The representation fields show valleys and peaks that are narrower than this."""

    @classmethod
    def around(
        cls,
        picture: Picture,
        centre: Points,
        axis: Points,
        size: tuple[float, float],
        reach: float,
        glint: float = 0,
    ) -> Self:
        """The patch whose x axis is `axis` in the picture, one pupil distance long.

        Bright spots narrower than `glint` are taken out.
        """
        frame = Similarity(complex(*axis), complex(*centre)) @ Similarity(1, -complex(*size) / 2)
        width, height = (round(side * RESOLUTION) + 1 for side in size)
        view = picture.sample(frame @ Similarity(1 / RESOLUTION, 0), (width, height))
        return cls(cv2.morphologyEx(view, cv2.MORPH_OPEN, _square(glint)), frame, reach)

    @cached_property
    def log_grey(self) -> Floats:
        """In which a change of light adds the same to a feature and to the skin around it."""
        return _smooth(np.log(self.grey + np.float32(_BLACK)), 0.011)

    @cached_property
    def fields(self) -> Floats:
        """(field, row, column)."""
        return _fields(self.log_grey, self.reach)

    def without(self, hidden: Array) -> Self:
        """The patch with these pixels, and their blurred rim, filled in from their neighbours."""
        mask = cv2.dilate(hidden.astype(np.uint8), _square(0.06))
        return replace(self, grey=cv2.inpaint(self.grey, mask, 2, cv2.INPAINT_NS))

    @property
    def scale(self) -> float:
        return self.frame.scale

    @property
    def angle(self) -> float:
        return float(np.angle(self.frame.turn))

    def from_picture(self, points: Points) -> Points:
        return self.frame.inverse()(points)

    def to_picture(self, point: Points | tuple[float, float]) -> tuple[float, float]:
        x, y = self.frame(np.array(point))
        return float(x), float(y)

    def place(self, p: Floats, u: float, v: float) -> tuple[float, float]:
        """Where in the picture a point of the template lies."""
        point = in_patch(p, complex(u, v))
        return self.to_picture((point.real, point.imag))

    def grid(self, p: Floats) -> tuple[Floats, Floats, Floats]:
        """The template's u and v at each pixel, and the height there of a parabola of height 1."""
        centre, cos, sin = in_patch(p, 0j), np.cos(p[THETA]), np.sin(p[THETA])
        rows, columns = np.ogrid[: self.grey.shape[0], : self.grey.shape[1]]
        x, y = columns / RESOLUTION - centre.real, rows / RESOLUTION - centre.imag
        u, v = cos * x + sin * y, sin * x - cos * y
        unskewed = u - p[SKEW] * np.maximum(1 - (u / p[B]) ** 2, 0)
        return u, v, 1 - (unskewed / p[B]) ** 2

    def valleys(self) -> Points:
        """The valley representation's local maxima, strongest first."""
        valley = self.fields[Field.WIDE_VALLEY]
        rows, columns = np.nonzero((valley == cv2.dilate(valley, np.ones((5, 5)))) & (valley > 0))
        return np.column_stack([columns, rows])[np.argsort(-valley[rows, columns])] / RESOLUTION


def _fields(log_grey: Floats, reach: float) -> Floats:
    """The six fields, in units of the patch's own contrast, so that light matters little."""
    intensity = (log_grey - log_grey.mean()) / (log_grey.std() + _NOISE)
    slope = cv2.magnitude(*(cv2.Sobel(intensity, -1, dx, 1 - dx, scale=0.25) for dx in (0, 1)))

    def representation(operation: int, width: float, blur: float) -> Floats:
        return _smooth(cv2.morphologyEx(intensity, operation, _square(width)), blur)

    return np.stack(
        [
            -intensity,
            intensity,
            slope,
            representation(cv2.MORPH_BLACKHAT, reach, reach / 6),
            representation(cv2.MORPH_TOPHAT, reach, reach / 10),
            representation(cv2.MORPH_GRADIENT, 0.05, 0.025),
        ]
    )


def _square(width: float) -> Pixels:
    side = round(width * RESOLUTION) | 1
    return np.ones((side, side), np.uint8)


def _smooth(field: Array, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(field, (0, 0), sigma * RESOLUTION))
