"""The figures by which an identification system is judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mien_models.evaluation.protocol import Trial


@dataclass(frozen=True)
class TrialResult:
    """The answer for one probe or stranger. A refused photo has no ranking."""

    trial: Trial
    ranking: tuple[str, ...] = ()
    score: float = -math.inf
    """Of the first in the ranking."""
    named: str | None = None
    seconds: float = 0.0

    def within(self, rank: int) -> bool:
        return self.trial.subject in self.ranking[:rank]


@dataclass(frozen=True)
class Figures:
    """Shares from 0 to 1. Those that need strangers are None when there are none."""

    probes: int
    strangers: int
    rank_1: float
    top_3: float
    missed: float
    misnamed: float
    strangers_named: float | None
    fnir: float | None
    """At 1% of strangers named."""
    milliseconds: float
    """The median for a photo."""

    @classmethod
    def of(cls, outcomes: Sequence[TrialResult]) -> Self:
        probes = [outcome for outcome in outcomes if outcome.trial.role == "probe"]
        strangers = [outcome for outcome in outcomes if outcome.trial.role == "stranger"]
        named = _share([each.named is not None for each in strangers]) if strangers else None
        return cls(
            probes=len(probes),
            strangers=len(strangers),
            rank_1=_share([outcome.within(1) for outcome in probes]),
            top_3=_share([outcome.within(3) for outcome in probes]),
            missed=_share([outcome.named != outcome.trial.subject for outcome in probes]),
            misnamed=_share([o.named not in (None, o.trial.subject) for o in probes]),
            strangers_named=named,
            fnir=fnir_at(outcomes, 0.01),
            milliseconds=1000 * float(np.median([outcome.seconds for outcome in outcomes])),
        )


def fnir_at(outcomes: Sequence[TrialResult], fpir: float) -> float | None:
    """The share of probes not first, or not above the score that `fpir` of strangers exceed."""
    falling = sorted((o.score for o in outcomes if o.trial.role == "stranger"), reverse=True)
    if not falling:
        return None
    bar = falling[len(falling) // round(1 / fpir)]
    return _share(
        [not (o.within(1) and o.score > bar) for o in outcomes if o.trial.role == "probe"]
    )


def percent(share: float | None, places: int = 1) -> str:
    return "" if share is None else f"{100 * share:.{places}f}"


def _share(flags: Sequence[bool]) -> float:
    return sum(flags) / max(len(flags), 1)
