"""What the grey model leaves of a texture, as the lowest terms of its cosine transform.

The basis is fixed, so a longer code needs no training.
"""

from functools import cache

import numpy as np

from mien_models.appearance.texture import HEIGHT, PLACED, WIDTH
from mien_models.arrays import Floats, Indices

BRIGHTNESS_TERMS, COLOUR_TERMS = 1200, 150
TERMS = (BRIGHTNESS_TERMS, COLOUR_TERMS, COLOUR_TERMS)
LENGTH = sum(TERMS)
FREQUENCIES = 48
DOWN = HEIGHT, PLACED.shift.imag + 12, 96
ACROSS = WIDTH, PLACED.shift.real, 80
"""The terms are spent mostly on the eyes, nose and mouth."""
MAX_TERM = 1000
"""In grey levels: beyond this a term is a mistake."""
OPPONENTS = np.array([[1, 1, 1], [1, 0, -1], [0.5, -1, 0.5]], np.float32)
"""The red, green and blue of brightness and of two colour differences."""


def encode_detail(residual: Floats) -> Floats:
    """`LENGTH` terms of a colour texture, or `BRIGHTNESS_TERMS` of a grey one."""
    channels = residual.shape[2]
    planes = np.moveaxis(residual @ np.linalg.inv(OPPONENTS[:channels, :channels]), 2, 0)
    (_, down), (_, across) = _cosines(*DOWN), _cosines(*ACROSS)
    spectra = (down @ np.ascontiguousarray(planes) @ across.T).reshape(channels, -1)
    kept = [spectrum[_order()[:count]] for spectrum, count in zip(spectra, TERMS, strict=False)]
    return np.concatenate(kept, dtype=np.float64).clip(-MAX_TERM, MAX_TERM).round(3)


def draw_detail(terms: Floats, channels: int) -> Floats:
    """The texture of `encode_detail`'s terms."""
    spectra = np.zeros((channels, FREQUENCIES**2), np.float32)
    for spectrum, part in zip(spectra, np.split(terms, np.cumsum(TERMS)), strict=False):
        spectrum[_order()[: len(part)]] = part
    (down, _), (across, _) = _cosines(*DOWN), _cosines(*ACROSS)
    planes = down @ spectra.reshape(channels, FREQUENCIES, -1) @ across.T
    return np.asarray(np.moveaxis(planes, 0, 2) @ OPPONENTS[:channels, :channels])


@cache
def _order() -> Indices:
    """Of a spectrum's terms, from the lowest frequency."""
    return np.argsort(np.square(np.indices((FREQUENCIES,) * 2)).sum(axis=0), None, stable=True)


@cache
def _cosines(length: int, middle: float, reach: float) -> tuple[Floats, Floats]:
    """(length, FREQUENCIES), finest within `reach` pixels of `middle`, and its inverse."""
    density = 0.1 + np.exp(-(((np.arange(length) - middle) / reach) ** 4))
    places = (np.cumsum(density) - density / 2) / density.sum()
    cosines = np.cos(np.pi * np.outer(places, np.arange(FREQUENCIES))).astype(np.float32)
    return cosines, np.linalg.pinv(cosines)
