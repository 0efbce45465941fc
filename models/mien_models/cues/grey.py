"""The `grey` cue: gradient histograms of the shape-free face, once it is filtered for light."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import cv2
import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.appearance.shape_free import PLACED, ShapeFree
from mien_models.arrays import Floats, Pixels, Points
from mien_models.bundle.components import component
from mien_models.cues.blocks import BlockCue, clearness
from mien_models.landmarks.shape_model import VIEW_WIDTH, ShapeModel, nearness
from mien_models.numerics.gradients import histograms

PITCH = 0.115
"""Between blocks, in face widths."""
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 6)


@dataclass(frozen=True)
class GreyBlocks:
    """Overlapping squares that tile the mean face."""

    shape: ShapeModel

    def __call__(self, aligned: AlignedFace) -> tuple[Floats, Floats]:
        view, landmarks = aligned.upright
        even = filter_light(self._shape_free(view, landmarks))
        values = histograms(even, PLACED(self._centres))[:, :-2]
        # The far side of a turned face is a few pixels stretched wide, and says little.
        widths = np.linalg.norm(self._across @ landmarks[self.shape.anchors], axis=1) / VIEW_WIDTH
        facing = np.interp(widths, (0.35, 0.85), (0, 1))
        clear = clearness(self._nearness @ aligned.face.visible)
        return values, np.sqrt(facing * clear)

    @cached_property
    def _shape_free(self) -> ShapeFree:
        return ShapeFree(self.shape)

    @cached_property
    def _centres(self) -> Points:
        ticks = np.arange(-5, 6) * PITCH
        hull = cv2.convexHull(self.shape.mean.astype(np.float32))
        grid = [(x, y) for y in ticks for x in ticks]
        return np.array([at for at in grid if cv2.pointPolygonTest(hull, at, True) > 0.04])

    @cached_property
    def _across(self) -> Floats:
        left, right = (
            self._shape_free.spline(self._centres + np.array([x, 0])) for x in (-0.05, 0.05)
        )
        return (right - left) / 0.1

    @cached_property
    def _nearness(self) -> Floats:
        return nearness(self._centres, self.shape.mean, 0.06)


_blocks_of = lru_cache(maxsize=4)(GreyBlocks)


def filter_light(pixels: Pixels) -> Pixels:
    """Logarithm, band-pass, then local contrast: what is left hardly depends on the lamp."""
    light = cv2.LUT(pixels, _LOGARITHMS)
    detail = cv2.GaussianBlur(light, (3, 3), 0.5) - cv2.blur(cv2.blur(light, (15, 15)), (15, 15))
    contrast = np.sqrt(np.abs(cv2.blur(cv2.blur(detail * detail, (21, 21)), (21, 21)))) + 0.01
    return np.clip(128 + 40 * detail / contrast, 0, 255).astype(np.uint8)


@component("gradient-cue", "metric fusion_weight origin unit")
@dataclass(frozen=True)
class GreyCue(BlockCue):
    name: ClassVar[str] = "grey"

    def measure(self, aligned: AlignedFace) -> tuple[Floats, Floats]:
        return _blocks_of(aligned.shape)(aligned)
