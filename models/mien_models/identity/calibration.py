"""From fused evidence to the chance that a stranger would have scored as high."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtri

from mien_models.arrays import Floats


@dataclass(frozen=True)
class Calibration:
    """Strangers' evidence is taken as normal.

    Its level depends on the camera and the crowd, so it is read from the runners-up, given where
    their ranks fall in a normal sample. With few people enrolled it is taken to be high, and
    less sure.
    """

    neighbours: int
    """How many runners-up are read."""
    most_trust: float
    """The share of the level that comes from them in a large collection."""
    prior_level: float
    prior_people: float
    """With so many others enrolled, the runners-up have half their trust."""
    doubt: float
    """The variance that is added when nothing is known of the level."""
    alike: tuple[float, float]
    """The least and the greatest bar for the evidence between two photos of one person."""

    def scores(self, evidence: Floats, population: int) -> Floats:
        """-log10 of how many of `population` strangers are expected to reach each value."""
        runners_up = np.sort(evidence)[::-1][1 : self.neighbours + 1]
        population = max(population, len(evidence))
        level, trust = self.prior_level, 0.0
        if len(runners_up):
            trust = self.most_trust * (population - 1) / (population - 1 + self.prior_people)
            ranks = np.arange(2, len(runners_up) + 2)
            seen = np.mean(runners_up + ndtri((ranks - 0.375) / (population + 0.25)))
            level += trust * (seen - level)
        z = (evidence - level) / np.sqrt(1 + self.doubt * (1 - trust))
        # The odds, not the chance, so that low scores keep their order too.
        return np.asarray((log_ndtr(z) - log_ndtr(-z)) / np.log(10) - np.log10(population))


APPEARANCE = Calibration(
    neighbours=10, most_trust=1, prior_level=1, prior_people=4, doubt=1, alike=(0.8, 2.5)
)
"""For the papers' cues, to which strangers at one camera look much alike."""
EMBEDDING = Calibration(
    neighbours=4, most_trust=0.7, prior_level=0, prior_people=4, doubt=0, alike=(0.8, 2.5)
)
