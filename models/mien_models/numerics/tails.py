"""The tails of distributions: which value is so rare."""

import numpy as np
from scipy.special import ndtri

from mien_models.arrays import Floats

FITTED_TAIL = 0.001
"""The share of strangers' pairs at which a normal curve is made to fit."""
TAIL_DEVIATE = float(-ndtri(FITTED_TAIL))
"""The value that this share of a standard normal population exceeds."""


def exceeded_by(values: Floats, share: float) -> float:
    """The value that `share` of the population exceeds, if its top tenth falls off exponentially.

    The tail is lengthened by its standard error, so a small sample gives a higher value.
    """
    count = max(2, len(values) // 10)
    start, *tail = np.sort(values)[-count - 1 :]
    length = (np.mean(tail) - start) * (1 + count**-0.5)
    return float(start + length * np.log(count / len(values) / share))
