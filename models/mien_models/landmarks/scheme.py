"""What each landmark of a shape means."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mien_models.arrays import Floats, Indices, Points
from mien_models.bundle.components import component

NAMED_POINTS = (
    "left_pupil",
    "right_pupil",
    "left_eye_outer",
    "left_eye_inner",
    "right_eye_inner",
    "right_eye_outer",
    "nose_tip",
    "mouth_left",
    "mouth_right",
    "upper_lip",
    "lower_lip",
    "chin",
)


@component("landmark-scheme", "contours mirror points regions")
@dataclass(frozen=True)
class Scheme:
    contours: tuple[tuple[int, ...], ...]
    mirror: tuple[int, ...]
    """Each landmark's counterpart in a mirror."""
    points: dict[str, tuple[int, ...]]
    """A named point is the mean of these landmarks."""
    regions: dict[str, tuple[int, ...]]

    def named(self, shape: Points) -> dict[str, Points]:
        return dict(zip(self.points, self._point_means @ shape, strict=True))

    def covered(self, visible: Floats) -> tuple[str, ...]:
        """The regions that are mostly hidden."""
        seen = self._region_means @ visible
        return tuple(name for name, share in zip(self.regions, seen, strict=True) if share < 0.45)

    def mirrored(self, shape: Points) -> Points:
        """The shape reflected in x = 0."""
        return shape[..., self.mirror, :] * (-1, 1)

    def normals(self, shape: Points) -> Points:
        """Unit vectors across the contour at each landmark; downwards at a lone point."""
        before, after = self._neighbours
        along = shape[after] - shape[before]
        along[:, 0] += 1e-6
        unit: Points = along[:, ::-1] * (-1, 1) / np.hypot(along[:, :1], along[:, 1:])
        return unit

    @cached_property
    def _neighbours(self) -> Indices:
        neighbours = np.tile(np.arange(len(self.mirror)), (2, 1))
        for contour in reversed(self.contours):
            closed = len(contour) > 2 and contour[0] == contour[-1]
            path = (contour[-2], *contour) if closed else (contour[0], *contour, contour[-1])
            neighbours[:, path[1:-1]] = path[:-2], path[2:]
        return neighbours

    @cached_property
    def _point_means(self) -> Floats:
        return self._means(self.points)

    @cached_property
    def _region_means(self) -> Floats:
        return self._means(self.regions)

    def _means(self, groups: dict[str, tuple[int, ...]]) -> Floats:
        matrix = np.zeros((len(groups), len(self.mirror)))
        for row, members in zip(matrix, groups.values(), strict=True):
            row[list(members)] = 1 / len(members)
        return matrix
