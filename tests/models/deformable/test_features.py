import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from skimage.data import astronaut

from mien_models.deformable import fit_features
from mien_models.imaging.picture import Picture
from mien_models.numerics.procrustes import Similarity
from tests.models.deformable.drawn import DrawnEye
from tests.support.pictures import locate


@pytest.fixture(scope="module")
def portrait(model):
    picture = Picture(astronaut())
    return picture, locate(model, picture)


def failures(features):
    return [feature.failure for feature in vars(features).values()]


def test_a_real_smile(portrait):
    features = fit_features(*portrait)
    assert failures(features) == [None, None, None]
    assert features.left_eye.pupil == pytest.approx((203.5, 100.5), abs=2)
    assert features.right_eye.pupil == pytest.approx((246.5, 103), abs=2)
    assert features.mouth.opening > 4
    assert features.mouth.seam < 0


def test_a_covered_feature_fails_and_is_not_drawn(portrait):
    picture, face = portrait
    features = fit_features(picture, replace(face, occluded=("left_eye", "mouth")))
    assert failures(features) == ["covered", None, "covered"]
    assert len(features.curves()) == len(features.right_eye.curves())


@pytest.mark.parametrize("offset", [(0, 0), (5000, -5000)])
def test_where_there_is_nothing_every_fit_fails_with_finite_numbers(portrait, offset):
    features = fit_features(
        Picture(np.zeros((512, 512), np.uint8)), portrait[1].moved(Similarity(1, complex(*offset)))
    )
    assert None not in failures(features)
    assert json.loads(json.dumps(asdict(features), allow_nan=False))["mouth"]["fit"] < 0.01


def test_moving_the_features_moves_all_that_they_draw(portrait):
    features = fit_features(*portrait)
    turn, pose = Similarity(4j, 10 - 3j), Similarity(4, 10 - 3j)
    moved, mouth = features.moved(pose), features.moved(turn).mouth
    assert np.vstack(mouth.curves()) == pytest.approx(turn(np.vstack(features.mouth.curves())))
    assert np.vstack(moved.curves()) == pytest.approx(pose(np.vstack(features.curves())))


def test_moving_an_eye_moves_its_whites_and_its_occluder():
    eye = DrawnEye(bar=0).fitted()
    before, after = (
        np.array([*e.whites, e.occluder.centre]) for e in (eye, eye.moved(Similarity(2, 1 + 5j)))
    )
    assert after == pytest.approx(before * 2 + (1, 5))
