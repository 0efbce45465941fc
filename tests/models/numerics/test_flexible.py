import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from mien_models.numerics.flexible import FlexibleModel


def examples(m, n, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(m, n)) * np.geomspace(5, 0.1, n) + rng.normal(size=n)


@pytest.mark.parametrize(("m", "n"), [(200, 12), (15, 60)])
def test_modes_are_the_principal_components(m, n):
    x = examples(m, n)
    model, oracle = FlexibleModel.fit(x, 5), PCA(5, svd_solver="full").fit(x)
    assert_allclose(model.variances, oracle.explained_variance_, rtol=1e-5)
    assert_allclose(model.modes, oracle.components_, atol=1e-5)
    assert_allclose(model.project(x), oracle.transform(x), atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_an_instance_projects_back_to_its_parameters(seed):
    model = FlexibleModel.fit(examples(50, 20, seed), 7)
    b = np.random.default_rng(seed).normal(size=7)
    assert_allclose(model.project(model.instance(b)), b, atol=1e-5)
    assert model.residual(model.instance(b)) < 1e-5


def test_stacked_models_are_independent():
    x = np.stack([examples(40, 6, seed) for seed in range(3)], axis=1)
    stacked, alone = FlexibleModel.fit(x, 2), FlexibleModel.fit(x[:, 1], 2)
    assert_allclose(stacked.project(x)[:, 1], alone.project(x[:, 1]), atol=1e-5)
    assert_allclose(stacked.project(x[0])[1], alone.project(x[0, 1]), atol=1e-5)


def test_few_examples_give_few_modes():
    assert len(FlexibleModel.fit(examples(4, 30), 10).modes) == 3


def test_parameters_are_held_to_three_deviations():
    model = FlexibleModel.fit(examples(50, 4), 3)
    assert_allclose(model.constrain(model.deviations * (9, 1, -9)), model.deviations * (3, 1, -3))
