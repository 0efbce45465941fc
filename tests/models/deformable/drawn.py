"""Eyes and mouths whose true parameters are known, drawn without the templates' own geometry."""

from dataclasses import dataclass

import cv2
import numpy as np

from mien_models.deformable.eye import fit_eye
from mien_models.deformable.mouth import fit_mouth
from mien_models.imaging.picture import Picture

SKIN = 150
FINE = 4
"""Samples to a pixel's side."""


@dataclass(frozen=True, kw_only=True)
class Drawing:
    """Lengths are in pupil distances, and points are (right, up) from the feature's centre."""

    unit: float = 100
    angle: float = 0
    exposure: float = 1

    def at(self, right, up):
        """In the picture's pixels."""
        point = self.unit * (1 + 1j + complex(right, -up) * np.exp(1j * np.radians(self.angle)))
        return np.array([point.real, point.imag])

    @property
    def axis(self):
        return self.at(1, 0) - self.at(0, 0)

    @property
    def picture(self):
        side = round(2 * self.unit)
        y, x = (np.indices((side * FINE, side * FINE)) + 0.5) / FINE - 0.5
        local = ((x + 1j * y) / self.unit - 1 - 1j) * np.exp(-1j * np.radians(self.angle))
        scene = np.full(x.shape, SKIN, np.float32)
        for region, grey in self.layers(local.real, -local.imag):
            scene[region] = grey
        scene = cv2.resize(scene, (side, side), interpolation=cv2.INTER_AREA) * self.exposure
        noise = np.random.default_rng(0).normal(0, 2, scene.shape)
        return Picture((scene + noise).clip(0, 255).astype(np.uint8))


@dataclass(frozen=True, kw_only=True)
class DrawnEye(Drawing):
    half_width: float = 0.2
    upper: float = 0.1
    lower: float = 0.06
    radius: float = 0.09
    iris: tuple[float, float] = (0, 0.03)
    bar: int | None = None
    """The grey level of a bar across the right of the eye."""
    mole: tuple[float, float] | None = None

    def layers(self, u, v):
        arch = 1 - (u / self.half_width) ** 2
        opening = (v < self.upper * arch) & (v > -self.lower * arch)
        from_pupil = np.hypot(u - self.iris[0], v - self.iris[1])
        yield (abs(u) < 0.3) & (abs(v - 0.33 + u**2) < 0.04), 70  # The brow.
        yield opening, 205
        yield opening & (from_pupil < self.radius), 55
        yield opening & (from_pupil < self.radius * 0.4), 30
        yield (arch > 0) & (abs(v - self.upper * arch) < 0.012), 45  # The lashes.
        if self.mole:
            yield np.hypot(u - self.mole[0], v - self.mole[1]) < 0.05, 40
        if self.bar is not None:
            yield abs(u - 0.11 - 0.1 * v) < 0.035, self.bar

    def fitted(self, right=0.0, up=0.0):
        """From a guess that is this far out, and knows nothing of the gaze."""
        guess = [self.at(right + u, up + v) for u, v in ((0, 0.03), (-0.2, 0), (0.2, 0))]
        return fit_eye(self.picture, self.axis, *guess)


@dataclass(frozen=True, kw_only=True)
class DrawnMouth(Drawing):
    half_width: float = 0.42
    seam: float = 0
    opening: float = 0
    upper_lip: float = 0.1
    lower_lip: float = 0.16
    teeth: int = 215
    skew: float = 0
    straw: bool = False

    @property
    def upper(self):
        return self.seam + self.opening / 2 + self.upper_lip

    @property
    def lower(self):
        return -self.seam + self.opening / 2 + self.lower_lip

    def layers(self, u, v):
        along = np.linspace(-1, 1, 101)
        arch = np.interp(u, along * self.half_width + self.skew * (1 - along**2), 1 - along**2)
        beyond_teeth = abs(v - self.seam * arch) - self.opening / 2 * arch
        yield (v < self.upper * arch) & (v > -self.lower * arch), 105
        yield (arch > 0) & (beyond_teeth < 0), self.teeth
        yield (arch > 0) & (abs(beyond_teeth) < 0.012), 35
        if self.straw:
            yield abs(u + 0.1) < 0.06, 0

    def fitted(self, right=0.0, up=0.0, size=1.0):
        points = [(-self.half_width, 0), (self.half_width, 0)]
        points += [(self.skew, self.upper), (self.skew, -self.lower)]
        guess = [self.at(right + size * u, up + size * v) for u, v in points]
        return fit_mouth(self.picture, self.axis, *guess)
