"""From fused evidence to the chance that a stranger would have scored as high."""

import math
from dataclasses import dataclass
from statistics import NormalDist, fmean

from scipy.special import log_ndtr

from mien_models.arrays import Floats
from mien_models.bundle.components import component

_NORMAL = NormalDist()


@component("calibration", "neighbours most_trust prior_level prior_people spread doubt drift alike")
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
    spread: float
    """Strangers' deviation about a known level."""
    doubt: float
    """The variance that is added when nothing is known of the level."""
    drift: float
    """How the level rises with each tenfold beyond a hundred people: real tails are longer."""
    alike: tuple[float, float]
    """The least and the greatest bar for the evidence between two photos of one person."""

    def scores(self, evidence: Floats, population: int, count: int) -> list[float]:
        """-log10 of how many of `population` strangers are expected to reach each value.

        `evidence` is falling, and its first `count` values are scored.
        """
        runners_up = evidence[1 : self.neighbours + 1].tolist()
        population = max(population, len(evidence))
        level, trust = self.prior_level, 0.0
        if runners_up:
            trust = self.most_trust * (population - 1) / (population - 1 + self.prior_people)
            seen = fmean(
                value + self.spread * _NORMAL.inv_cdf((rank - 0.375) / (population + 0.25))
                for rank, value in enumerate(runners_up, 2)
            )
            level += trust * (seen - level)
        level += self.drift * max(0, math.log10(population / 100))
        deviation = math.sqrt(self.spread**2 + self.doubt * (1 - trust))
        z = (evidence[:count].astype(float) - level) / deviation
        # The odds, not the chance, so that low scores keep their order too.
        odds = (log_ndtr(z) - log_ndtr(-z)) / math.log(10)
        return [value - math.log10(population) for value in odds.tolist()]


APPEARANCE = Calibration(
    neighbours=10,
    most_trust=1,
    prior_level=1,
    prior_people=4,
    spread=1,
    doubt=1,
    drift=0.3,
    alike=(0.3, 2.5),
)
"""For the papers' cues, to which strangers at one camera look much alike."""
DLIB = Calibration(
    neighbours=3,
    most_trust=0.85,
    prior_level=0.55,
    prior_people=55,
    spread=0.56,
    doubt=0.25,
    drift=0.18,
    alike=(1.1, 2.5),
)
"""For dlib's embedder. Much of its strangers' variance is in how common a face the probe has."""
ANY_EMBEDDER = Calibration(
    neighbours=5,
    most_trust=0.85,
    prior_level=0.4,
    prior_people=20,
    spread=1,
    doubt=0.25,
    drift=0.3,
    alike=(0.3, 2.5),
)
"""For an embedder of which nothing is known but what its calibration photos showed."""
