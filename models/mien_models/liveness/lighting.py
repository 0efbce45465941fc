"""The light in a view of a face and its surroundings: measuring it, and making it standard."""

import cv2
import numpy as np

from mien_models.arrays import Array, Pixels

SECOND_DIFFERENCES = np.outer([1, -2, 1], [1, -2, 1]).astype(np.float32)
"""Immerkaer's mask (1996). It passes noise, times 6, and little of a picture."""
MEDIAN_DEVIATION = 0.6745
"""The median size of normal noise, in standard deviations."""
ROUNDING_NOISE = 0.2
USUAL_TINT, USUAL_HIGHLIGHT = np.array([1.07, 0.99, 0.94]), 200
"""Of a well-lit view. Skin fills much of it, so it is a little warmer than grey."""


def balanced(view: Pixels) -> Array:
    """The same whatever the camera's white balance and exposure.

    The light's colour is taken to be that of the root mean square, as in "shades of grey".
    """
    light = np.sqrt(np.square(view.reshape(-1, 3), dtype=np.float32).mean(axis=0)) + 1e-3
    even = view * (USUAL_TINT / light).astype(np.float32)
    return np.asarray(np.minimum(even * (USUAL_HIGHLIGHT / (highlight(even) + 1e-3)), 255))


def highlight(view: Array) -> float:
    """The level that a tenth of the values pass. It follows the exposure more than the skin."""
    return _top_tenth(view[::2, ::2])


def signal_to_noise(view: Pixels) -> float:
    """The deviation of its grey, over that of the sensor's noise."""
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY).astype(np.float32)
    residue = np.abs(cv2.filter2D(grey, -1, SECOND_DIFFERENCES))
    return float(grey.std() / (np.median(residue) / 6 / MEDIAN_DEVIATION + ROUNDING_NOISE))


def colour_variety(view: Pixels) -> float:
    """How far, in grey levels, the most colourful tenth of the pixels lies from a single tint.

    An infra-red picture is grey, or nearly so.
    """
    colours = view[::2, ::2].reshape(-1, 3).astype(float)
    colours -= colours.mean(axis=0)
    _, axes = np.linalg.eigh(colours.T @ colours)
    return _top_tenth(np.hypot(*(colours @ axes[:, :2]).T))


def _top_tenth(values: Array) -> float:
    rank = values.size * 9 // 10
    return float(np.partition(values, rank, axis=None)[rank])
