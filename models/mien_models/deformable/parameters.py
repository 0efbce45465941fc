"""Fitted deformable templates of the eyes and mouth, in a picture's pixels.

Heights are measured from the line between the corners: `upper` upwards, `lower` downwards.
"""

import math
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from mien_models.arrays import Floats, Points
from mien_models.numerics.procrustes import Similarity

Point: TypeAlias = tuple[float, float]


def _moved(point: Point, pose: Similarity) -> Point:
    x, y = pose(np.array(point)).tolist()
    return x, y


@dataclass(frozen=True)
class Occluder:
    """One connected patch of the feature that the template cannot explain."""

    centre: Point
    share: float
    """Of the feature's area."""
    bright: bool
    """Whether it is brighter than what it hides."""


@dataclass(frozen=True)
class Feature:
    """Two parabolas that meet at the corners, and how well the template fitted."""

    centre: Point
    """Midway between the corners."""
    angle: float
    """Degrees, clockwise."""
    half_width: float
    upper: float
    lower: float
    fit: float
    """From 0 to 1: the share of the grey levels' variance that the template explains."""
    occluder: Occluder | None
    failure: str | None
    """Why the fit is not to be believed; None when it is."""

    def moved(self, pose: Similarity) -> Self:
        occluder = self.occluder
        return replace(
            self,
            centre=_moved(self.centre, pose),
            angle=math.remainder(self.angle + np.angle(pose.turn, deg=True), 360),
            half_width=self.half_width * pose.scale,
            upper=self.upper * pose.scale,
            lower=self.lower * pose.scale,
            occluder=occluder and replace(occluder, centre=_moved(occluder.centre, pose)),
        )

    def parabola(self, height: float, count: int = 17) -> Points:
        """Points from the left corner to the right, `height` above the centre at the middle."""
        along = np.linspace(-1, 1, count)
        local = np.column_stack([along * self.half_width, height * (1 - along**2)])
        points: Points = self.centre + local @ self._axes
        return points

    def curves(self) -> list[Points]:
        """Lines that draw the template."""
        return [self.parabola(self.upper), self.parabola(-self.lower)]

    @property
    def _axes(self) -> Floats:
        """Unit vectors to the right corner and upwards."""
        cos, sin = np.cos(np.radians(self.angle)), np.sin(np.radians(self.angle))
        return np.array([[cos, sin], [sin, -cos]])


@dataclass(frozen=True)
class Eye(Feature):
    pupil: Point
    """The centre of the iris."""
    radius: float
    """Of the iris."""
    whites: tuple[Point, Point]
    """The centres of the left white and the right."""

    def moved(self, pose: Similarity) -> Self:
        left, right = (_moved(white, pose) for white in self.whites)
        return replace(
            super().moved(pose),
            pupil=_moved(self.pupil, pose),
            radius=self.radius * pose.scale,
            whites=(left, right),
        )

    def curves(self) -> list[Points]:
        """The lids, and the outline of as much iris as they leave in sight."""
        turn = np.linspace(0, 2 * np.pi, 33)
        circle = self.pupil + self.radius * np.column_stack([np.cos(turn), np.sin(turn)])
        along, up = self._axes @ (circle - self.centre).T
        arch = np.maximum(1 - (along / self.half_width) ** 2, 0)
        seen = np.column_stack([along, up.clip(-self.lower * arch, self.upper * arch)])
        return [*super().curves(), self.centre + seen @ self._axes]


@dataclass(frozen=True)
class Mouth(Feature):
    seam: float
    """The height of the line where the lips meet, or midway between them. Negative in a smile."""
    opening: float
    """The height of the teeth region: 0 when the mouth is closed."""
    skew: float
    """How far to the right the middle of the lips lies, in a face that is turned."""

    def moved(self, pose: Similarity) -> Self:
        return replace(
            super().moved(pose),
            seam=self.seam * pose.scale,
            opening=self.opening * pose.scale,
            skew=self.skew * pose.scale,
        )

    def parabola(self, height: float, count: int = 17) -> Points:
        arch = 1 - np.linspace(-1, 1, count) ** 2
        points: Points = super().parabola(height, count) + np.outer(arch * self.skew, self._axes[0])
        return points

    def curves(self) -> list[Points]:
        """The lips' outer edges, then their inner edges or the one line where they meet."""
        inner = sorted({self.seam - self.opening / 2, self.seam + self.opening / 2})
        return [*super().curves(), *map(self.parabola, inner)]


@dataclass(frozen=True)
class Features:
    left_eye: Eye
    """On the picture's left."""
    right_eye: Eye
    mouth: Mouth

    def moved(self, pose: Similarity) -> Self:
        return replace(
            self,
            left_eye=self.left_eye.moved(pose),
            right_eye=self.right_eye.moved(pose),
            mouth=self.mouth.moved(pose),
        )

    def curves(self) -> list[Points]:
        """Lines that draw the templates whose fit did not fail."""
        features = (self.left_eye, self.right_eye, self.mouth)
        return [curve for feature in features if not feature.failure for curve in feature.curves()]
