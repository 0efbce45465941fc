"""An upright image that can be resampled at any scale without aliasing."""

import math
from functools import cached_property

import cv2
import numpy as np

from mien_models.arrays import Pixels
from mien_models.numerics.procrustes import Similarity


class Picture:
    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]
        self._octaves: dict[tuple[int, bool], Pixels] = {}

    @cached_property
    def grey(self) -> Pixels:
        if self.pixels.ndim == 2:
            return self.pixels
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    def sample(self, frame: Similarity, size: tuple[int, int], *, colour: bool = False) -> Pixels:
        """A (width, height) view, whose pixels `frame` maps into the picture.

        Beyond the picture its edge repeats.
        """
        octave = max(0, math.floor(math.log2(frame.scale) + 0.3))
        shrink, pixel = 0.5**octave, 0.5 + 0.5j
        shrunk = Similarity(frame.turn * shrink, (frame.shift + pixel) * shrink - pixel)
        view = cv2.warpAffine(
            self._octave(octave, colour),
            shrunk.matrix,
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.dstack([view] * 3) if colour and view.ndim == 2 else view

    def _octave(self, octave: int, colour: bool) -> Pixels:
        """The picture halved `octave` times."""
        if octave == 0:
            return self.pixels if colour else self.grey
        if (octave, colour) not in self._octaves:
            above = self._octave(octave - 1, colour)
            height, width = (side // 2 for side in above.shape[:2])
            if min(height, width) == 0:
                return above
            self._octaves[octave, colour] = cv2.resize(
                above[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
            )
        return self._octaves[octave, colour]


class TurnedPicture(Picture):
    """A picture after some anticlockwise quarter turns. It shares the original's pixels."""

    def __init__(self, original: Picture, quarters: int) -> None:
        super().__init__(np.rot90(original.pixels, quarters))
        self._original = original
        turn = (1, 1j, -1, complex(0, -1))[quarters]
        self.to_original = Similarity(turn, _middle(original) - turn * _middle(self))

    def sample(self, frame: Similarity, size: tuple[int, int], *, colour: bool = False) -> Pixels:
        return self._original.sample(self.to_original @ frame, size, colour=colour)


def _middle(picture: Picture) -> complex:
    return complex(picture.width - 1, picture.height - 1) / 2
