import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from mien_models.numerics.boosted_trees import REJECTED, BoostedTrees
from mien_models.numerics.gradients import _smooth, channels, histograms
from mien_models.numerics.linear import LinearMap
from mien_models.training.boosting import boost
from tests.support.pictures import orl


@pytest.mark.parametrize("rows", [500, 12])
def test_regression_is_ridge_regression(rows):
    rng = np.random.default_rng(0)
    x = rng.normal(1, 1, (rows, 20)).astype(np.float32)
    y = x @ rng.normal(size=(20, 3)) + 4
    oracle = Ridge(0.3 * x.var(axis=0).mean() * len(x)).fit(x, y)
    assert_allclose(LinearMap.regress(x, y, 0.3)(x[0]), oracle.predict(x[:1])[0], atol=0.05)


def rule(seed):
    rows = np.random.default_rng(seed).integers(256, size=(3000, 10), dtype=np.uint8)
    return rows, (rows[:, 2] > 100) & (rows[:, 7] < 150)


def forest(slack=1e3):
    rows, truth = rule(0)
    return boost(rows[truth], rows[~truth], 40, 2, np.random.default_rng(0), slack)


def test_a_forest_learns_a_rule():
    rows, truth = rule(1)
    assert np.mean((forest().score(rows) > 0) == truth) > 0.96


def test_early_rejection_leaves_the_survivors_scores_alone():
    rows, truth = rule(1)
    quick, whole = forest(slack=0.3).score(rows), forest().score(rows)
    assert np.mean(quick[~truth] == REJECTED) > 0.9
    assert_allclose(quick[quick > REJECTED], whole[quick > REJECTED])


def test_joined_forests_vote_apart():
    rows, _ = rule(1)
    votes = BoostedTrees.joined([forest(), forest()]).each(rows[0], 2)
    assert_allclose(votes, forest().score(rows[:1]).repeat(2), rtol=1e-5)


@pytest.mark.parametrize("direction", range(8))
def test_a_slope_falls_in_the_channel_of_its_direction(direction):
    y, x = np.mgrid[-16:16, -16:16]
    angle = direction * np.pi / 4
    slope = (128 + 4 * (x * np.cos(angle) + y * np.sin(angle))).astype(np.uint8)
    assert channels(slope)[:8, 4, 4].argmax() == direction


def test_features_hardly_depend_on_exposure():
    bright = orl(0).grey
    points = np.array([[30.0, 50], [46, 64], [60, 80]])
    assert_allclose(histograms(bright // 2, points), histograms(bright, points), atol=0.06)
    assert np.abs(channels(bright // 2).astype(int) - channels(bright)).mean() < 4


@pytest.mark.parametrize("reach", [1, 2])
def test_smoothing_equals_opencvs(reach):
    rng = np.random.default_rng(reach)
    planes, half = rng.random((3, 7, 11), np.float32), rng.random(reach + 1, np.float32)
    taps = np.append(half[:0:-1], half)
    expected = cv2.sepFilter2D(planes.reshape(-1, 11), -1, taps, taps)
    assert_allclose(_smooth(planes, tuple(taps)).reshape(-1, 11), expected, rtol=1e-5)
