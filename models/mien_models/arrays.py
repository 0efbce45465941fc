"""The array types of the package."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = dict[str, Array]
Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Pixels: TypeAlias = NDArray[Any]
"""uint8: (height, width) grey or (height, width, 3) RGB."""
Points: TypeAlias = NDArray[np.floating[Any]]
"""(..., 2) as x, y, with pixel centres at whole numbers."""


def to_pixels(values: Array) -> Pixels:
    """Rounded, and clipped to a byte."""
    return np.asarray(np.clip(values + 0.5, 0, 255), np.uint8)
