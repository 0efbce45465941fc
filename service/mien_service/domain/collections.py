"""Collections of subjects."""

from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from tzlocal import get_localzone_name

from mien_models.matching.decision import DEFAULT_MAX_FPIR

Kept: TypeAlias = Literal["results", "arrivals"]
"""What a collection keeps for a set time."""


@cache
def machine_zone() -> str:
    """UTC where the machine names no zone, or several."""
    try:
        return get_localzone_name() or "UTC"
    except ZoneInfoNotFoundError:
        return "UTC"


@dataclass(frozen=True)
class CollectionRecord:
    name: str
    max_fpir: float = DEFAULT_MAX_FPIR
    keep_results_hours: float = 24.0
    keep_arrivals_days: float = 90.0
    cooldown_seconds: float = 60.0
    time_zone: str = field(default_factory=machine_zone)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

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
