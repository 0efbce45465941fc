"""The face deformed to the mean shape by a thin-plate spline."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mien_models.arrays import Array, Floats, Pixels, Points
from mien_models.landmarks.shape_model import ShapeModel
from mien_models.numerics.procrustes import Similarity
from mien_models.numerics.spline import mesh, spline_weights, warp

WIDTH = 96
SIDE = 120
STEP = 4
SMOOTHING = 1e-3
PLACED = Similarity(WIDTH, complex(59.5, 52))
"""From the face's frame to the pixels of a shape-free face."""


@dataclass(frozen=True)
class ShapeFree:
    shape: ShapeModel

    def __call__(self, pixels: Pixels, landmarks: Points) -> Pixels:
        """(SIDE, SIDE). The knots lie on the mean shape, so the spline is one fixed matrix."""
        sources = self._spline @ landmarks[self.shape.anchors]
        return warp(pixels, sources.reshape(SIDE // STEP, -1, 2), STEP)

    def spline(self, points: Points) -> Floats:
        """The matrix from a face's anchors to where it shows `points` of the mean face."""
        return spline_weights(self.shape.mean[self.shape.anchors], points, SMOOTHING)

    @cached_property
    def inside(self) -> Array:
        """Which pixels are face: brows to chin."""
        return outline_mask(PLACED(self.shape.mean), SIDE) > 0

    @cached_property
    def _spline(self) -> Floats:
        return self.spline(PLACED.inverse()(mesh((SIDE, SIDE), STEP)).reshape(-1, 2))


def outline_mask(landmarks: Points, side: int) -> Pixels:
    """255 within the landmarks' hull."""
    hull = cv2.convexHull(np.rint(landmarks * 16).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros((side, side), np.uint8), hull, 255, cv2.LINE_AA, 4)
