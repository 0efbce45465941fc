"""Motion-compensated temporal noise reduction, for frames that are taken in the dark.

Noise biases every frame's template in the same way, so fusing templates cannot remove it.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mien_models.arrays import Array, Pixels
from mien_models.imaging.photo import Photo

DARK = 100
"""A frame is dark if no part of it, as large as a small face, is brighter than this."""
WHITE, MOST_GAIN = 235, 16
LONGEST = 1280
"""A dark frame has little detail, so it is reduced until its longer side is at most this."""
DEPTH = 8
"""The most frames in the running mean."""
FLOW_SIDE = 320
MISMATCH = 20
"""In levels after the gain. Where the aligned past differs by more, it shows something else."""


@dataclass(frozen=True)
class Restored:
    """A `Photo` with the original's coordinates."""

    width: int
    height: int
    pixels: Pixels
    reduction: float
    unfiltered: Pixels
    reduces_cheaply = False

    def scale(self, reduce: int) -> float:
        return self.reduction

    def decode(self, reduce: int, colour: bool) -> Pixels:
        return self.pixels


class NoiseReducer:
    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._mean: Array = np.zeros(0, np.float32)
        self._counts: Array = np.zeros(0, np.float32)

    def __call__(self, photo: Photo) -> Restored | None:
        """The next frame with more light and less noise, or None if it is not dark."""
        glimpse = photo.decode(8, False)
        grey = cv2.cvtColor(glimpse, cv2.COLOR_RGB2GRAY) if glimpse.ndim == 3 else glimpse
        side = max(1, max(grey.shape) // 32)
        brightest = int(cv2.blur(grey, (side, side)).max())
        if brightest > DARK:
            return None
        halvings = max(0, math.ceil(math.log2(max(photo.width, photo.height) / LONGEST)))
        pixels, scale = photo.decode(2**halvings, True), photo.scale(2**halvings)
        gain = min(WHITE / (brightest + 1), MOST_GAIN)
        return Restored(photo.width, photo.height, self._averaged(pixels, gain), scale, pixels)

    def _averaged(self, pixels: Pixels, gain: float) -> Pixels:
        frame = pixels.astype(np.float32)
        if frame.shape != self._mean.shape:
            self._mean, self._counts = frame, np.ones(frame.shape[:2], np.float32)
            return cv2.convertScaleAbs(frame, alpha=gain)
        guide = _guide(frame, gain)
        flow = self._flow.calc(guide, _guide(self._mean, gain), np.zeros(0, np.float32))
        height, width = frame.shape[:2]
        sources = cv2.resize(flow, (width, height))
        sources *= np.divide((width, height), guide.shape[::-1])
        sources += np.dstack(np.meshgrid(np.arange(width), np.arange(height)))
        past, counts = (
            cv2.remap(each, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for each in (self._mean, self._counts)
        )
        mismatch = cv2.blur(cv2.absdiff(guide, _guide(past, gain)), (7, 7))
        kept = cv2.resize((mismatch < MISMATCH).astype(np.float32), (width, height))
        self._counts = np.minimum(counts * kept + 1, DEPTH)
        self._mean = cv2.blendLinear(frame, past, np.ones_like(counts), self._counts - 1)
        return cv2.convertScaleAbs(self._mean, alpha=gain)


def _guide(frame: Array, gain: float) -> Pixels:
    """Small, grey and smooth enough to show motion and not noise."""
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) if frame.ndim == 3 else frame
    zoom = FLOW_SIDE / max(grey.shape)
    size = [max(32, round(side * zoom)) for side in grey.shape[::-1]]
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(cv2.GaussianBlur(small, (0, 0), 1.5), alpha=gain)
