"""From evidence to the chance that a stranger would have scored as high."""

import math
from dataclasses import dataclass
from statistics import median

import numpy as np
from scipy.special import log_ndtr, ndtri

from mien_models.arrays import Floats
from mien_models.bundle.components import component

UNSEEN_LEVEL = 0.5
"""The least level if a search may have missed the true runners-up, and so shows too low a one."""


@component(
    "calibration", "neighbours prior_level prior_people spread doubt owner_share? usual_owner?"
)
@dataclass(frozen=True)
class StrangerModel:
    """A probe's evidence for other people is normal, about a level that its runners-up show."""

    neighbours: int
    """How many runners-up are read."""
    prior_level: float
    """The level when nobody else is enrolled."""
    prior_people: float
    """With so many others enrolled, the prior level and the runners-up count equally."""
    spread: float
    """Strangers' deviation about a known level."""
    doubt: float
    """The variance that is added when nothing is known of the level."""
    owner_share: float = 0
    usual_owner: float = 0
    """Clear photos favour a look-alike as they do the owner. So the level rises by that share of
    the evidence which the owner is expected to have beyond the usual."""

    def scores(
        self, falling: Floats, population: int, owner: float = 0, *, complete: bool = True
    ) -> Floats:
        """-log10 of how many of `population` strangers are expected to reach each evidence.

        `owner` is what the first candidate would be expected to get from such a probe. The evidence
        is `complete` if it has the highest of the whole population.
        """
        seen = self.seen_level(falling, population)
        return self.score(falling, seen if complete else max(seen, UNSEEN_LEVEL), population, owner)

    def seen_level(self, falling: Floats, population: int) -> float:
        """The mean of the normal population whose runners-up these are, by Blom's formula.

        It takes their median, because one of them may be the first under a second name.
        """
        runners_up = falling[1 : self.neighbours + 1]
        ranks = np.arange(2, len(runners_up) + 2)
        levels = runners_up + ndtri((ranks - 0.375) / (population + 0.25))
        return float(median(levels.tolist() or [0]))

    def score(
        self,
        evidence: Floats,
        seen: Floats | float,
        population: Floats | int,
        owner: Floats | float,
    ) -> Floats:
        unknown = self.prior_people / (self.prior_people + population - 1)
        level = seen + unknown * (self.prior_level - seen)
        level += self.owner_share * np.maximum(owner - self.usual_owner, 0)
        z = (evidence - level) / np.sqrt(self.spread**2 + unknown * self.doubt)
        # The odds, not the chance, so that low scores keep their order too.
        return np.asarray((log_ndtr(z) - log_ndtr(-z) - np.log(population)) / math.log(10))
