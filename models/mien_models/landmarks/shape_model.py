"""The point distribution model, and upright views of a face that follow it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mien_models.arrays import Floats, Indices, Pixels, Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.landmarks.scheme import Scheme
from mien_models.numerics.distances import squared_gaps
from mien_models.numerics.flexible import FlexibleModel
from mien_models.numerics.logistic import softmax
from mien_models.numerics.procrustes import Similarity, align, procrustes_mean

MODES = 48
ANCHORS = 44
VIEW_WIDTH, VIEW_SIDE = 112, 176
"""The face's width in the upright view that identity is read from, and that view's side."""


@component("point-distribution-model", "scheme pca anchors")
@dataclass(frozen=True, eq=False)
class ShapeModel:
    """Shapes in the face's frame, where the mean face is upright, centred and one unit wide."""

    scheme: Scheme
    flexible: FlexibleModel
    anchors: Indices
    """Landmarks spread evenly over the face: the knots of warps, and where the search looks."""

    @classmethod
    def fit(cls, scheme: Scheme, shapes: Points) -> Self:
        """From (m, n, 2) shapes and their mirror images."""
        shapes = np.concatenate([shapes, scheme.mirrored(shapes)])
        mean = procrustes_mean(shapes)
        aligned = np.array([align(shape, mean).ravel() for shape in shapes])
        return cls(scheme, FlexibleModel.fit(aligned, MODES), _spread(scheme, mean))

    @cached_property
    def mean(self) -> Points:
        return self.flexible.mean.reshape(-1, 2).astype(np.float64)

    @cached_property
    def relief(self) -> Floats:
        """The depth of each landmark of the mean face."""
        return self.depth(self.mean)

    def pose(self, shape: Points) -> Similarity:
        """From the face's frame to the picture."""
        a, b, x, y = (self._posing @ shape.ravel()).tolist()
        return Similarity(complex(a, b), complex(x, y))

    def project(self, shape: Points) -> Floats:
        return self.flexible.project(align(shape, self.mean).ravel())

    def instance(self, b: Floats) -> Points:
        return self.flexible.instance(b).reshape(-1, 2)

    def depth(self, points: Points) -> Floats:
        """How far a generic head stands out at points of the face's frame: an egg with a nose."""
        x, y = points[..., 0], points[..., 1]
        named = self.scheme.named(self.mean)
        (eye_x, eye_y), tip = named["right_pupil"], named["nose_tip"][1]
        egg = 0.6 * np.sqrt(np.maximum(1 - (x / 0.51) ** 2 - (y / 1.2) ** 2, 0.01))
        ridge = np.where(y < tip, 0.17, 0.06)
        nose = 0.16 * np.exp(-((x / 0.09) ** 2) - ((y - tip) / ridge) ** 2)
        sockets = 0.05 * np.exp(-(((abs(x) - eye_x) / 0.14) ** 2) - ((y - eye_y) / 0.08) ** 2)
        return np.asarray(egg + nose - sockets)

    def turn(self, shape: Points) -> tuple[float, float]:
        """Yaw (to the picture's right) and pitch (downwards) in radians, by the generic head."""
        x, y, z = self._camera @ align(shape, self.mean)
        return float(np.arctan2(z[0], x[0])), float(np.arctan2(z[1], y[1]))

    @cached_property
    def _posing(self) -> Floats:
        """`Similarity.between(mean, shape)` is linear in the shape, and is wanted at every step."""
        units = (Similarity(1, 0), Similarity(1j, 0), Similarity(0, 1), Similarity(0, 1j))
        return np.linalg.pinv(np.column_stack([unit(self.mean).ravel() for unit in units]))

    @cached_property
    def _camera(self) -> Floats:
        head = np.column_stack([self.mean, self.relief])
        return np.linalg.pinv(head - head.mean(axis=0))


def upright_view(
    picture: Picture, pose: Similarity, width: float, side: int
) -> tuple[Pixels, Similarity]:
    """A square view in which the face is `width` pixels wide, and the face's pose in it."""
    placed = Similarity(width, complex(side - 1, side - 1) / 2)
    return picture.sample(pose @ placed.inverse(), (side, side)), placed


def nearness(points: Points, knots: Points, radius: float) -> Floats:
    """(points, knots): the weights of a Gaussian average of the knots' values at each point."""
    return softmax(-squared_gaps(points, knots) / (2 * radius**2), axis=1)


def _spread(scheme: Scheme, mean: Points) -> Indices:
    """The named landmarks, then whichever mirror pair is farthest from those chosen."""
    chosen = {members[0] for members in scheme.points.values() if len(members) == 1}
    # The outline is less sure than the features, so it counts as nearer.
    inner = 1.5 - np.linalg.norm(mean, axis=1) * 1.5
    while len(chosen) < min(ANCHORS, len(mean)):
        gaps = np.sqrt(squared_gaps(mean, mean[sorted(chosen)]).min(axis=1)) * inner
        farthest = int(gaps.argmax())
        if farthest in chosen:
            break
        chosen |= {farthest, scheme.mirror[farthest]}
    return np.array(sorted(chosen))
