"""What is asked of a collection, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from mien_models.matching.decision import DEFAULT_MAX_FPIR, Decision


@dataclass(frozen=True)
class Search:
    collection: str = ""
    max_fpir: float = DEFAULT_MAX_FPIR
    cues: Sequence[str] | None = None
    """Default: all of them."""
    top: int = 3


@dataclass(frozen=True)
class RankedSubject:
    subject_id: str
    subject: str
    label: str | None
    score: float
    cues: dict[str, float]


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    ranking: list[RankedSubject]

    @property
    def named(self) -> RankedSubject | None:
        return self.ranking[0] if self.decision == "match" else None
