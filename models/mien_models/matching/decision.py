"""Whether a ranking names anybody."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

Decision: TypeAlias = Literal["match", "unknown", "ambiguous"]

DEFAULT_MAX_FPIR = 0.001
LEAD = 1.0
"""By how much the first candidate must beat the second: ten times less likely by chance."""


def threshold(max_fpir: float) -> float:
    """A score is -log10 of the chance that a stranger reaches it."""
    return -math.log10(max_fpir)


def decide(scores: Sequence[float], max_fpir: float = DEFAULT_MAX_FPIR) -> Decision:
    """The decision for a ranking's scores, best first."""
    if not scores or not scores[0] >= threshold(max_fpir):
        return "unknown"
    if len(scores) > 1 and scores[0] - scores[1] < LEAD:
        return "ambiguous"
    return "match"
