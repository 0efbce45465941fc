"""From pixels to the floats that a network takes."""

import numpy as np

from mien_models.arrays import Floats, Pixels
from mien_models.numerics.compiling import kernel


@kernel
def planes_of(pixels: Pixels, gain: float, offset: float, blue_first: bool) -> Floats:
    """(3, height, width), from contiguous RGB. NumPy takes five times as long to transpose."""
    source, slope, black = pixels.ravel(), np.float32(gain), np.float32(offset)
    planes = np.empty((3, len(source) // 3), np.float32)
    red, green, blue = planes[2 * blue_first], planes[1], planes[2 - 2 * blue_first]
    for i in range(len(green)):
        red[i] = source[3 * i] * slope + black
        green[i] = source[3 * i + 1] * slope + black
        blue[i] = source[3 * i + 2] * slope + black
    return planes.reshape(3, pixels.shape[0], pixels.shape[1])
