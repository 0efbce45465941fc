"""The stage that says whether a ranking names anybody."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from mien_models.bundle.components import component
from mien_models.matching.decision import DEFAULT_MAX_FPIR, Decision, threshold


class DecisionRule(Protocol):
    def __call__(self, scores: Sequence[float], max_fpir: float = DEFAULT_MAX_FPIR) -> Decision:
        """The decision for a ranking's scores, best first."""


@component("threshold-rule", "lead")
@dataclass(frozen=True)
class ThresholdRule:
    lead: float = 1
    """By how much the first score must beat the second. 1 is ten times less likely by chance.
    A second subject who is over the threshold too makes the answer ambiguous whatever the lead."""

    def __call__(self, scores: Sequence[float], max_fpir: float = DEFAULT_MAX_FPIR) -> Decision:
        if not scores or not scores[0] >= threshold(max_fpir):
            return "unknown"
        if len(scores) > 1 and scores[1] > min(scores[0] - self.lead, threshold(max_fpir)):
            return "ambiguous"
        return "match"
