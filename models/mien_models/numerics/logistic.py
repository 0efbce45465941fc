"""Between log-odds and chances."""

import math

import numpy as np

from mien_models.arrays import Floats


def chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(min(-log_odds, 700)))


def chances(log_odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def log_odds_of(chance: float) -> float:
    """Infinite at 0 and at 1."""
    if not 0 < chance < 1:
        return math.copysign(math.inf, chance - 0.5)
    return math.log(chance / (1 - chance))


def softmax(scores: Floats, axis: int) -> Floats:
    weights = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return np.asarray(weights / weights.sum(axis=axis, keepdims=True))
