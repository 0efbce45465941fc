"""Similarity transforms, and the alignment of shapes by them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mien_models.arrays import Array, Floats, Points
from mien_models.numerics.compiling import kernel


@dataclass(frozen=True)
class Similarity:
    """z -> turn * z + shift, with points as complex numbers."""

    turn: complex
    shift: complex

    @classmethod
    def between(cls, source: Points, target: Points, weights: Floats | None = None) -> Self:
        """The pose that brings `source` nearest to `target` in weighted least squares."""
        shares = np.ones(len(source)) if weights is None else np.asarray(weights, np.float64)
        return cls(*least_squares(_complex(source), _complex(target), shares))

    @classmethod
    def reduction(cls, scale: float) -> Self:
        """From the pixels of a picture that was reduced by `scale` to those of the original."""
        return cls(scale, (scale - 1) / 2 * (1 + 1j))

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

    def __matmul__(self, first: "Similarity") -> "Similarity":
        return Similarity(self.turn * first.turn, self.turn * first.shift + self.shift)

    def inverse(self) -> "Similarity":
        return Similarity(1 / self.turn, -self.shift / self.turn)


def align(shape: Points, mean: Points, weights: Floats | None = None) -> Points:
    """The shape without its position, size and roll: in the frame of `mean`."""
    return Similarity.between(mean, shape, weights).inverse()(shape)


def procrustes_mean(shapes: Points) -> Points:
    """The mean of (m, n, 2) aligned shapes, centred and one unit wide."""
    mean = shapes.mean(axis=0)
    for _ in range(5):
        mean = np.mean([align(shape, mean) for shape in shapes], axis=0)
        mean = (mean - mean.mean(axis=0)) / np.ptp(mean[:, 0])
    return np.asarray(mean)


@kernel
def least_squares(source: Array, target: Array, weights: Floats) -> tuple[complex, complex]:
    """`Similarity.between` for kernels, on complex points."""
    total, z, w = 0.0, 0j, 0j
    for i, weight in enumerate(weights):
        total, z, w = total + weight, z + weight * source[i], w + weight * target[i]
    z, w = z * (1 / total), w * (1 / total)
    spread, turn = 0.0, 0j
    for i, weight in enumerate(weights):
        offset = source[i] - z
        spread += weight * (offset.real**2 + offset.imag**2)
        turn += weight * offset.conjugate() * target[i]
    turn *= 1 / spread
    return turn, w - turn * z


def _complex(points: Points) -> Array:
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]
