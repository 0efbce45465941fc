import numpy as np
import pytest
from scipy.stats import trim_mean

from mien_models.deformable.energy import trimmed_mean


@pytest.mark.parametrize("alpha", [0.0, 0.125, 0.25])
def test_the_trimmed_mean_is_scipys_even_with_ties(alpha):
    values = np.random.default_rng(1).integers(0, 9, 24).astype(np.float32) ** 2
    large = np.full(24, 1e4, np.float32)
    assert trimmed_mean(values, large, alpha) == pytest.approx(trim_mean(values, alpha), rel=1e-4)


def test_a_part_that_has_vanished_has_no_potential():
    assert trimmed_mean(np.ones(24, np.float32), np.zeros(24, np.float32), 0.1) == 0
