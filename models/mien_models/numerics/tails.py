"""The tails of distributions: how rare a value is, and which value is so rare."""

import math
from statistics import NormalDist

import numpy as np

from mien_models.arrays import Floats

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)


def normal_deviate(share: float) -> float:
    """The value that this share of a standard normal population exceeds."""
    return -NormalDist().inv_cdf(share)


def normal_log_odds(z: float) -> float:
    """log10 of the odds that a standard normal value is under `z`."""
    if abs(z) > 30:  # The tail's chance would underflow, so this is its asymptote.
        return math.copysign(z * z / 2 / math.log(10) + math.log10(abs(z) * math.tau**0.5), z)
    return math.log10(math.erfc(-z / 2**0.5) / math.erfc(z / 2**0.5))


def student_log_odds(t: Floats, freedom: float) -> Floats:
    """The same for Student's t. As an angle a, its density is sin(a) ** (freedom - 1)."""
    angles = np.arctan2(math.sqrt(freedom), [-t, t], dtype=float)
    under, over = angles * (
        np.sin(angles[..., None] * (_NODES + 1) / 2) ** (freedom - 1) @ _WEIGHTS
    )
    return np.asarray(np.log10(under / over))


def exceeded_by(values: Floats, share: float) -> float:
    """The value that `share` of the population exceeds, if its top tenth falls off exponentially.

    The tail is lengthened by its standard error, so a small sample gives a higher value.
    """
    count = max(2, len(values) // 10)
    start, *tail = np.sort(values)[-count - 1 :]
    length = (np.mean(tail) - start) * (1 + count**-0.5)
    return float(start + length * np.log(count / len(values) / share))
