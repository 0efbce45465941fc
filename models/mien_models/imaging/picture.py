"""An upright image that can be resampled at any scale without aliasing."""

import math
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Any, TypeVar, cast

import cv2
import numpy as np

from mien_models.arrays import Pixels
from mien_models.numerics.procrustes import Similarity

Result = TypeVar("Result")


class Picture:
    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]
        self._octaves: dict[int, Pixels] = {0: pixels}
        self._results: dict[Hashable, Any] = {}

    @cached_property
    def grey(self) -> Pixels:
        return _grey(self.pixels)

    def once(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """A result that is kept with the picture, so that a wider search of it repeats no work."""
        if key not in self._results:
            self._results[key] = compute()
        return cast(Result, self._results[key])

    def sample(self, frame: Similarity, size: tuple[int, int], *, colour: bool = False) -> Pixels:
        """A (width, height) view, whose pixels `frame` maps into the picture.

        Beyond the picture its edge repeats.
        """
        octave = max(0, math.floor(math.log2(frame.scale) + 0.3))
        shrink, pixel = 0.5**octave, 0.5 + 0.5j
        shrunk = Similarity(frame.turn * shrink, (frame.shift + pixel) * shrink - pixel)
        pixels = self._octave(octave)
        if octave and not colour:  # At full size, it costs less to convert each view.
            pixels = self.once(("grey", octave), partial(_grey, pixels))
        view = _warped(pixels, shrunk, size)
        if not colour:
            return _grey(view)
        return np.dstack([view] * 3) if view.ndim == 2 else view

    def _octave(self, octave: int) -> Pixels:
        """The picture halved `octave` times."""
        if octave not in self._octaves:
            above = self._octave(octave - 1)
            height, width = (side // 2 for side in above.shape[:2])
            if min(height, width) == 0:
                return above
            self._octaves[octave] = cv2.resize(
                above[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
            )
        return self._octaves[octave]


class TurnedPicture(Picture):
    """A picture after some anticlockwise quarter turns. It shares the original's pixels."""

    def __init__(self, original: Picture, quarters: int) -> None:
        super().__init__(np.rot90(original.pixels, quarters))
        self._original = original
        turn = (1, 1j, -1, complex(0, -1))[quarters]
        self.to_original = Similarity(turn, _middle(original) - turn * _middle(self))

    def sample(self, frame: Similarity, size: tuple[int, int], *, colour: bool = False) -> Pixels:
        return self._original.sample(self.to_original @ frame, size, colour=colour)


def _grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _warped(pixels: Pixels, frame: Similarity, size: tuple[int, int]) -> Pixels:
    if frame == Similarity(1, 0):
        part = pixels[: size[1], : size[0]]
        below, right = size[1] - part.shape[0], size[0] - part.shape[1]
        return cv2.copyMakeBorder(part, 0, below, 0, right, cv2.BORDER_REPLICATE)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, frame.matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _middle(picture: Picture) -> complex:
    return complex(picture.width - 1, picture.height - 1) / 2
