"""Decisions, and the score that a match needs. The client imports this, so it loads no NumPy."""

import math
from typing import Literal, TypeAlias

Decision: TypeAlias = Literal["match", "unknown", "ambiguous"]

DEFAULT_MAX_FPIR = 0.001


def threshold(max_fpir: float) -> float:
    """A score is -log10 of the chance that a stranger reaches it."""
    return -math.log10(max_fpir)
