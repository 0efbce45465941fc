"""Similarity transforms, and the alignment of shapes by them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mien_models.arrays import Array, Floats, Points


@dataclass(frozen=True)
class Pose:
    """z -> turn * z + shift, with points as complex numbers."""

    turn: complex
    shift: complex

    @classmethod
    def between(cls, source: Points, target: Points, weights: Floats | None = None) -> Self:
        """The pose that brings `source` nearest to `target` in weighted least squares."""
        z, w = _complex(source), _complex(target)
        share = np.full(len(z), 1 / len(z)) if weights is None else weights / weights.sum()
        z_centre, w_centre = z @ share, w @ share
        z = z - z_centre
        weighted = z * share
        turn = np.vdot(weighted, w) / np.vdot(weighted, z).real
        return cls(complex(turn), complex(w_centre - turn * z_centre))

    @property
    def scale(self) -> float:
        return abs(self.turn)

    @property
    def matrix(self) -> Floats:
        a, b = self.turn.real, self.turn.imag
        return np.array([[a, -b, self.shift.real], [b, a, self.shift.imag]])

    def __call__(self, points: Points) -> Points:
        moved: Array = _complex(points) * self.turn + self.shift
        return moved[..., None].view(np.float64)

    def __matmul__(self, first: "Pose") -> "Pose":
        return Pose(self.turn * first.turn, self.turn * first.shift + self.shift)

    def inverse(self) -> "Pose":
        return Pose(1 / self.turn, -self.shift / self.turn)


def align(shape: Points, mean: Points, weights: Floats | None = None) -> Points:
    """The shape without its position, size and roll: in the frame of `mean`."""
    return Pose.between(mean, shape, weights).inverse()(shape)


def procrustes_mean(shapes: Points) -> Points:
    """The mean of (m, n, 2) aligned shapes, centred and one unit wide."""
    mean = shapes.mean(axis=0)
    for _ in range(5):
        mean = np.mean([align(shape, mean) for shape in shapes], axis=0)
        mean = (mean - mean.mean(axis=0)) / np.ptp(mean[:, 0])
    return np.asarray(mean)


def _complex(points: Points) -> Array:
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]
