"""The rank curve and the error trade-off, laid out in a unit square with its origin bottom left."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mien_models.evaluation.figures import TrialResult
from mien_models.evaluation.results import RANKS, Results

Place: TypeAlias = tuple[float, float]
SPANS = (0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
"""Heights of the vertical axis whose quarters are round percentages."""


@dataclass(frozen=True)
class Chart:
    line: list[Place]
    dots: list[Place]
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]


def rank_shares(outcomes: Sequence[TrialResult], ranks: int) -> list[float]:
    """For each rank from 1, the share of probes whose subject is at it or better."""
    probes = [outcome for outcome in outcomes if outcome.trial.role == "probe"]
    return [sum(p.within(rank) for p in probes) / len(probes) for rank in range(1, ranks + 1)]


def trade_off(outcomes: Sequence[TrialResult]) -> list[Place]:
    """Strangers named and probes missed, with each stranger's score as the threshold in turn."""
    bars = sorted((one.score for one in outcomes if one.trial.role == "stranger"), reverse=True)
    probes = [outcome for outcome in outcomes if outcome.trial.role == "probe"]
    scores = np.sort([probe.score if probe.within(1) else -math.inf for probe in probes])
    missed = np.searchsorted(scores, bars, side="right") / len(probes)
    return [(above / len(bars), float(share)) for above, share in enumerate(missed)]


def rank_chart(results: Results) -> Chart:
    ranks = max(2, min(RANKS, results.enrolled))
    shares = rank_shares(results.outcomes, ranks)
    span = _span(1 - shares[0])
    line = [(index / (ranks - 1), 1 - (1 - share) / span) for index, share in enumerate(shares)]
    x_ticks = {str(rank): x for rank, (x, _) in enumerate(line, start=1)}
    return Chart(line, line, x_ticks, _quarters(1 - span, span))


def trade_off_chart(results: Results) -> Chart | None:
    """Steps, on a logarithmic horizontal axis whose left edge stands for no stranger named."""
    figures = results.figures
    if figures.strangers_named is None:
        return None
    curve = trade_off(results.outcomes)
    decades = math.floor(math.log10(figures.strangers)) + 1
    span = _span(max(curve[0][1], figures.missed))

    def place(named: float, missed: float) -> Place:
        return (1 + math.log10(named) / decades if named else 0.0), missed / span

    ends = [*(named for named, _ in curve[1:]), 1.0]
    line = [
        place(named, missed)
        for (start, missed), end in zip(curve, ends, strict=True)
        for named in (start, end)
    ]
    x_ticks = {"none": 0.0} | {f"{100 / 10**n:g}%": 1 - n / decades for n in range(decades)}
    return Chart(
        line, [place(figures.strangers_named, figures.missed)], x_ticks, _quarters(0, span)
    )


def _span(share: float) -> float:
    return next(span for span in SPANS if span >= share)


def _quarters(bottom: float, span: float) -> dict[str, float]:
    return {f"{100 * (bottom + span * step / 4):g}%": step / 4 for step in range(5)}
