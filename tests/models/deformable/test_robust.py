from itertools import combinations

import numpy as np
import pytest

from mien_models.deformable.robust import trimmed_level, variance_explained


@pytest.mark.parametrize("count", range(1, 10))
def test_the_level_minimises_the_trimmed_squares(count):
    values = np.random.default_rng(count).normal(size=count)
    tightest = min(combinations(values, count // 2 + 1), key=np.var)
    assert trimmed_level(values) == pytest.approx(np.mean(tightest))


def test_the_fit_is_the_share_of_variance_explained():
    regions = np.arange(2000) % 2
    noise = np.random.default_rng(0).normal(size=2000)
    assert variance_explained(regions * 5.0, regions) == pytest.approx(1)
    assert variance_explained(noise, regions) < 0.05
    assert variance_explained(np.ones(2000), regions) == 0


def test_outliers_do_not_spoil_the_fit():
    regions = np.arange(1000) % 2
    values = regions + np.random.default_rng(0).normal(0, 0.05, 1000)
    values[:200] = 30
    assert variance_explained(values, regions) > 0.98
