"""Collections of subjects."""

from dataclasses import dataclass
from datetime import timedelta

from mien_models.matching.decision import DEFAULT_MAX_FPIR


@dataclass(frozen=True)
class CollectionRecord:
    name: str
    max_fpir: float = DEFAULT_MAX_FPIR
    keep_results_hours: float = 24.0

    @property
    def retention(self) -> timedelta:
        return timedelta(hours=self.keep_results_hours)
