"""From fused evidence to the chance that a stranger would have scored as high."""

import numpy as np
from scipy.special import log_ndtr, ndtri

from mien_models.arrays import Floats

NEIGHBOURS = 10
PRIOR_LEVEL = 1.0
PRIOR_PEOPLE = 4.0
LEVEL_DOUBT = 1.0


def scores(evidence: Floats, population: int) -> Floats:
    """-log10 of how many of `population` strangers are expected to reach each value.

    Strangers' evidence is taken as normal with unit deviation. Its level depends on the camera
    and the crowd, so it is read from the runners-up, given where their ranks fall in a normal
    sample. With few people enrolled it is taken to be high, and less sure.
    """
    runners_up = np.sort(evidence)[::-1][1 : NEIGHBOURS + 1]
    population = max(population, len(evidence))
    trust = (population - 1) / (population - 1 + PRIOR_PEOPLE) if len(runners_up) else 0.0
    level = (1 - trust) * PRIOR_LEVEL
    if trust:
        ranks = np.arange(2, len(runners_up) + 2)
        level += trust * np.mean(runners_up + ndtri((ranks - 0.375) / (population + 0.25)))
    z = (evidence - level) / np.sqrt(1 + LEVEL_DOUBT * (1 - trust))
    # The odds, not the chance, so that low scores keep their order too.
    return np.asarray((log_ndtr(z) - log_ndtr(-z)) / np.log(10) - np.log10(population))
