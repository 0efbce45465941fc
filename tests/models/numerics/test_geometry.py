import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RBFInterpolator

from mien_models.imaging.picture import Picture
from mien_models.numerics.procrustes import Similarity, align, procrustes_mean
from mien_models.numerics.spline import mesh, spline_weights, warp


def any_pose(rng):
    return Similarity(np.exp(complex(*rng.normal(0, 0.4, 2))), complex(*rng.normal(0, 50, 2)))


@pytest.mark.parametrize("seed", range(10))
def test_a_pose_is_recovered_and_undone(seed):
    rng = np.random.default_rng(seed)
    shape, pose, other = rng.normal(size=(9, 2)), any_pose(rng), any_pose(rng)
    assert_allclose(Similarity.between(shape, pose(shape)).matrix, pose.matrix, atol=1e-9)
    assert_allclose(align(pose(shape), shape), shape, atol=1e-9)
    assert_allclose((other @ pose)(shape), other(pose(shape)))


def test_a_point_without_weight_does_not_pull():
    shape = np.random.default_rng(0).normal(size=(6, 2))
    strayed = shape + np.eye(6, 2) * 100
    assert_allclose(
        Similarity.between(shape, strayed, np.r_[0, 0, 1, 1, 1, 1.0])(shape), shape, atol=1e-9
    )


def test_the_mean_of_one_shape_in_many_poses_is_that_shape():
    rng = np.random.default_rng(1)
    shape = rng.normal(size=(12, 2))
    mean = procrustes_mean(np.array([any_pose(rng)(shape) for _ in range(8)]))
    assert_allclose(align(shape, mean), mean, atol=1e-9)
    assert np.ptp(mean[:, 0]) == pytest.approx(1)


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_spline_is_scipys(smoothing):
    knots, values, at = np.random.default_rng(2).normal(size=(3, 14, 2))
    oracle = RBFInterpolator(knots, values, kernel="thin_plate_spline", smoothing=smoothing)
    assert_allclose(spline_weights(knots, at, smoothing) @ values, oracle(at), atol=1e-8)


def test_a_warp_takes_pixels_from_its_sources():
    pixels = np.random.default_rng(3).integers(256, size=(64, 64), dtype=np.uint8)
    shifted = warp(pixels, mesh((32, 32), 4) + np.array([5, 9]), 4)
    assert np.array_equal(shifted[2:-2, 2:-2], pixels[11:39, 7:35])


@pytest.mark.parametrize("zoom", [0.5, 1, 3, 8])
def test_a_view_is_true_to_position_at_any_scale(zoom):
    ramp = Picture(np.tile(np.arange(256, dtype=np.uint8), (256, 1)))
    view = ramp.sample(Similarity(zoom, 40 + 40j), (16, 16))
    assert_allclose(view[8], 40 + zoom * np.arange(16), atol=1.6)


def test_a_small_view_does_not_alias():
    stripes = Picture(np.tile(np.uint8([0, 255]), (256, 128)))
    assert stripes.sample(Similarity(6, 0), (32, 32)).std() < 1
