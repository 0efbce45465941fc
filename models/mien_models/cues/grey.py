"""The `grey` cue: gradient histograms of the shape-free face, once it is filtered for light."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import cv2
import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.appearance.shape_free import PLACED, ShapeFree
from mien_models.arrays import Array, Floats, Pixels, Points
from mien_models.bundle.components import component
from mien_models.cues.blocks import BlockCue, clearness
from mien_models.landmarks.shape_model import VIEW_WIDTH, ShapeModel, nearness
from mien_models.numerics.gradients import histograms

PITCH = 0.115
"""Between blocks, in face widths."""
MOST_CONTRAST = 1.5
"""How far a block's contrast may exceed the usual, relative to the face's plainer blocks."""
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 6)


@component("light-filter", "sigma surround contrast_window")
@dataclass(frozen=True)
class LightFilter:
    """Logarithm, band-pass, then local contrast: what is left hardly depends on the lighting."""

    sigma: float
    """Of the Gaussian that removes noise, in pixels of the shape-free face."""
    surround: int
    """The side of the window whose mean is subtracted."""
    contrast_window: int

    def detail(self, pixels: Pixels) -> Floats:
        light = cv2.LUT(pixels, _LOGARITHMS)
        return cv2.GaussianBlur(light, (0, 0), self.sigma) - _local_mean(light, self.surround)

    def normalise(self, detail: Floats) -> Pixels:
        contrast = np.sqrt(np.abs(_local_mean(detail * detail, self.contrast_window))) + 0.01
        return np.clip(128 + 40 * detail / contrast, 0, 255).astype(np.uint8)


def _local_mean(values: Array, side: int) -> Floats:
    return np.asarray(cv2.blur(cv2.blur(values, (side, side)), (side, side)), np.float32)


@dataclass(frozen=True)
class BlockGradients:
    values: Floats
    visible: Floats
    contrast: Floats

    def weighted(self, usual_contrast: Floats | None) -> tuple[Floats, Floats]:
        """A block with far more contrast than faces have there shows something else, such as the
        frame of spectacles, which a stranger could share."""
        if usual_contrast is None:
            return self.values, self.visible
        ratios = self.contrast / usual_contrast
        plain = np.sort(ratios)[len(ratios) * 3 // 10]
        return self.values, self.visible * np.minimum(1, MOST_CONTRAST * plain / ratios)


@dataclass(frozen=True)
class GreyBlocks:
    """Overlapping squares that tile the mean face."""

    shape: ShapeModel
    light_filter: LightFilter

    def __call__(self, aligned: AlignedFace) -> BlockGradients:
        view, landmarks = aligned.upright
        detail = self.light_filter.detail(self._shape_free(view, landmarks))
        places = PLACED(self.centres)
        values = histograms(self.light_filter.normalise(detail), places)[:, :-2]
        x, y = np.clip(np.rint(places), 0, len(detail) - 1).astype(int).T
        contrast = np.sqrt(np.abs(cv2.blur(detail * detail, (15, 15))[y, x])) + 1e-4
        # The far side of a turned face is a few pixels stretched wide, and says little.
        widths = np.linalg.norm(self._across @ landmarks[self.shape.anchors], axis=1) / VIEW_WIDTH
        facing = np.interp(widths, (0.35, 0.85), (0, 1))
        clear = clearness(self._nearness @ aligned.face.visible)
        return BlockGradients(values, np.sqrt(facing * clear), contrast)

    @cached_property
    def _shape_free(self) -> ShapeFree:
        return ShapeFree(self.shape)

    @cached_property
    def centres(self) -> Points:
        ticks = np.arange(-5, 6) * PITCH
        hull = cv2.convexHull(self.shape.mean.astype(np.float32))
        grid = [(x, y) for y in ticks for x in ticks]
        return np.array([at for at in grid if cv2.pointPolygonTest(hull, at, True) > 0.04])

    @cached_property
    def _across(self) -> Floats:
        left, right = (
            self._shape_free.spline(self.centres + np.array([x, 0])) for x in (-0.05, 0.05)
        )
        return (right - left) / 0.1

    @cached_property
    def _nearness(self) -> Floats:
        return nearness(self.centres, self.shape.mean, 0.06)


_blocks_of = lru_cache(maxsize=4)(GreyBlocks)


@component("gradient-cue", "metric fusion_weight origin unit light_filter usual_contrast")
@dataclass(frozen=True)
class GreyCue(BlockCue):
    name: ClassVar[str] = "grey"
    light_filter: LightFilter
    usual_contrast: Floats | None

    def measure(self, aligned: AlignedFace) -> tuple[Floats, Floats]:
        return _blocks_of(aligned.shape, self.light_filter)(aligned).weighted(self.usual_contrast)
