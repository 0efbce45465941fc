"""Distances between points."""

import numpy as np

from mien_models.arrays import Floats, Points


def squared_gaps(some: Points, others: Points) -> Floats:
    """(len(some), len(others))"""
    across, down = (np.subtract.outer(some[:, k], others[:, k], dtype=float) for k in (0, 1))
    return np.asarray(across**2 + down**2)
