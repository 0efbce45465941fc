"""No shape makes a drawing fold or leave its canvas."""

import cv2
import numpy as np
import pytest

from mien_models.appearance.canvas import PAPER, SIDE
from mien_models.appearance.coding import WILD, Code
from mien_models.appearance.texture import TextureMap
from mien_models.appearance.warping import inverted
from mien_models.numerics.spline import mesh


@pytest.fixture(scope="module")
def shapes(model):
    """Each end of each mode, and mixtures of all modes, to three deviations."""
    usual, rng = model.shape.flexible.deviations, np.random.default_rng(0)
    ends = np.diag(3 * usual)
    return [*ends, *-ends, *rng.uniform(-3, 3, (30, len(usual))) * usual]


def test_no_shape_folds_the_face(model, shapes):
    texture_map = TextureMap(model.shape)
    for b in shapes:
        sources = texture_map.sources(model.coder.outline(b), SIDE)
        drawn = cv2.remap(texture_map.mask, sources.astype(np.float32), None, cv2.INTER_NEAREST) > 0
        down, across = np.gradient(sources, axis=(0, 1))
        mirrored = drawn & (across[..., 0] * down[..., 1] <= across[..., 1] * down[..., 0])
        # A difference across an occluding edge has either sign, but an edge has no width.
        assert not cv2.erode(np.uint8(mirrored), np.ones((3, 3))).any()
        assert mirrored.sum() < 0.005 * drawn.sum()


def test_no_shape_leaves_the_canvas(model, shapes):
    for b in shapes:
        face = model.coder.draw(Code(b, model.coder.deviations.grey * 0)) != PAPER
        assert face[1:-1, 1:-1].sum() == face.sum() > SIDE**2 / 5


def test_the_wildest_shapes_stay_on_the_canvas(model):
    usual, rng = model.coder.deviations, np.random.default_rng(1)
    for b in rng.uniform(-WILD, WILD, (10, len(usual.shape))) * usual.shape:
        outline = model.coder.outline(b)
        assert 0 < outline.min() < outline.max() < SIDE
        assert model.coder.draw(Code(b, usual.grey * 0)).shape == (SIDE, SIDE)


def test_a_warp_without_folds_is_inverted_exactly():
    sources, wanted = mesh((40, 40), 1), mesh((10, 10), 1) + 20
    matrix = np.array([[1.5, 0.2], [-0.1, 1.2]])
    assert np.allclose(inverted(sources, sources @ matrix, wanted) @ matrix, wanted, atol=0.01)


@pytest.mark.parametrize("near", [1, -1])
def test_the_near_side_hides_the_far_one(near):
    sources = mesh((7, 2), 1)
    targets = sources.copy()
    targets[..., 0] = near * np.array([0, 4, 8, 12, 10, 11, 14])[::near]
    wanted = np.array([[[near * 10.5, 0]]])
    assert inverted(sources, targets, wanted)[0, 0, 0] == pytest.approx(3 - near * 0.375, abs=0.01)
