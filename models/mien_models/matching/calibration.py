"""From fused evidence to the chance that a stranger would have scored as high."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from mien_models.arrays import Array, Floats, Indices
from mien_models.bundle.components import component
from mien_models.numerics.tails import normal_deviate, normal_log_odds

FITTED_TAIL = 0.001
"""The share of strangers' pairs at which the normal curve is made to fit."""
RELIABLE_SHARE = 0.2
"""Of a shortlist. Lower down, it lacks too many of the true runners-up."""
SAME_PERSON = 3
"""In deviations above the prior level: two subjects so alike are taken for one person."""


@component(
    "calibration",
    "neighbours most_trust prior_level prior_people spread doubt drift alike candidate_share "
    "known_trust?",
)
@dataclass(frozen=True)
class Calibration:
    """Strangers' evidence is taken as normal about a level that depends on camera and crowd.

    The level is read from the probe's runners-up and from the first candidate's own nearest
    neighbours, as in adaptive score normalisation. With few people enrolled there is little to
    read, so a prior level stands in, with a wider spread.
    """

    neighbours: int = 15
    """How many runners-up and neighbours are read."""
    most_trust: float = 1
    """The share of the level that comes from them in a large collection."""
    prior_level: float = 0
    prior_people: float = 8
    """With so many others enrolled, they have half that share."""
    spread: float = 1
    """Strangers' deviation about a known level."""
    doubt: float = 0.25
    """The variance that is added when nothing is known of the level."""
    drift: float = 0.15
    """How the level rises with each tenfold beyond a hundred people: real tails are longer."""
    alike: tuple[float, float] = (-0.3, 2.5)
    """The least and the greatest bar for the evidence between two photos of one person."""
    candidate_share: float = 0.4
    """Of the level that is read. The rest comes from the probe's runners-up."""
    known_trust: float = 1
    """The doubt fades out near this share: `spread` was measured with levels no better known."""

    def scores(
        self, evidence: Floats, neighbours: Floats, population: int, count: int
    ) -> list[float]:
        """-log10 of how many of `population` strangers are expected to reach each value.

        `evidence` is the probe's, and its first `count` values are scored. `neighbours` is the
        first candidate's for the other subjects. Both are falling.
        """
        population = max(population, len(evidence))
        level, trust = self.prior_level, 0.0
        if shortlisted := population > len(evidence):
            # It lacks most of the candidate's neighbours, so it can show only too low a level.
            reliable = round(RELIABLE_SHARE * len(evidence))
            neighbours = np.maximum(neighbours, evidence[1:])[:reliable]
        # The same person under a second name says nothing of strangers.
        twice = int(
            len(neighbours) > 0 and neighbours[0] > level + SAME_PERSON * self._prior_spread
        )
        if len(neighbours) > twice:
            others = population - 1 - twice
            trust = self._trust(others)
            runners_up = self._level(evidence[twice : len(neighbours) + 1], others + 1, skip=1)
            seen = self._mixed(runners_up, self._level(neighbours[twice:], others))
            level += trust * (max(float(seen), 0 if shortlisted else -math.inf) - level)
        level += self.drift * max(0, math.log10(population / 100))
        unknown = max(0, min(1 - trust, 2 * (self.known_trust - trust)))
        deviation = math.sqrt(self.spread**2 + self.doubt * unknown)
        # The odds, not the chance, so that low scores keep their order too.
        return [
            normal_log_odds((value - level) / deviation) - math.log10(population)
            for value in evidence[:count].tolist()
        ]

    def fitted(self, evidence: Floats, strangers: Array, galleries: Iterable[Indices]) -> Self:
        """With the spread that is left once the levels are known, if that is wider than its own.

        `evidence` is of unit deviation, between every two of some photos. `strangers` says which
        pairs show different people, and each gallery lists one photo of each person.
        """
        residuals, people = [], 0
        for gallery in galleries:
            apart = strangers[:, gallery]
            falling = -np.sort(np.where(apart, -evidence[:, gallery], np.inf))
            levels = self._level(falling, int(apart.sum(axis=1).min()), skip=1)
            residual = evidence[:, gallery] - self._mixed(levels[:, None], levels[gallery])
            residuals.append(residual[apart])
            people = max(people, len(gallery))
        tail = np.quantile(np.concatenate(residuals), 1 - FITTED_TAIL)
        spread = max(self.spread, float(tail) / normal_deviate(FITTED_TAIL))
        doubt = self.doubt + max(0, 1 - spread**2)
        return replace(self, spread=spread, doubt=doubt, known_trust=self._trust(people))

    def towards(self, other: "Calibration", share: float) -> "Calibration":
        """Every constant moved by `share` of the way to the other's."""

        def between(own: float, theirs: float) -> float:
            return own + share * (theirs - own)

        scalars = ("most_trust", "prior_level", "prior_people", "spread", "doubt", "drift")
        return Calibration(
            neighbours=round(between(self.neighbours, other.neighbours)),
            alike=(between(self.alike[0], other.alike[0]), between(self.alike[1], other.alike[1])),
            known_trust=between(self.known_trust, other.known_trust),
            candidate_share=between(self.candidate_share, other.candidate_share),
            **{name: between(getattr(self, name), getattr(other, name)) for name in scalars},
        )

    @property
    def _prior_spread(self) -> float:
        return math.sqrt(self.spread**2 + self.doubt)

    def _trust(self, others: int) -> float:
        return self.most_trust * others / (others + self.prior_people)

    def _mixed(self, probe: Floats, candidate: Floats) -> Floats:
        return probe + self.candidate_share * (candidate - probe)

    def _level(self, falling: Floats, population: int, skip: int = 0) -> Floats:
        """The mean of the normal population whose highest values these are."""
        read = falling[..., skip : min(skip + self.neighbours, population)]
        count = read.shape[-1]
        return np.asarray(read.sum(axis=-1) / count - _expected(skip, count, population))


@lru_cache(maxsize=1024)
def _expected(skip: int, count: int, population: int) -> float:
    """The mean of these order statistics of a standard normal sample, by Blom's formula."""
    ranks = range(skip + 1, skip + 1 + count)
    return sum(normal_deviate((rank - 0.375) / (population + 0.25)) for rank in ranks) / count
