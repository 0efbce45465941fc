"""Collections of subjects."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, TypeAlias

from mien_models.matching.decision import DEFAULT_MAX_FPIR

Kept: TypeAlias = Literal["results", "arrivals"]
"""What a collection keeps for a set time."""


@dataclass(frozen=True)
class CollectionRecord:
    name: str
    max_fpir: float = DEFAULT_MAX_FPIR
    keep_results_hours: float = 24.0
    keep_arrivals_days: float = 90.0
    cooldown_seconds: float = 60.0

    @property
    def retention(self) -> timedelta:
        return timedelta(hours=self.keep_results_hours)

    @property
    def arrival_retention(self) -> timedelta:
        """A collection that keeps no results keeps no arrivals."""
        return timedelta(days=self.keep_arrivals_days if self.retention else 0)

    @property
    def cooldown(self) -> timedelta:
        return timedelta(seconds=self.cooldown_seconds)

    def retention_of(self, kept: Kept) -> timedelta:
        return self.retention if kept == "results" else self.arrival_retention
