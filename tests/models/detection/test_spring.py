from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage import data

from mien_models.detection.spring.parts import _settle
from mien_models.imaging.picture import Picture
from mien_models.landmarks.scheme import NAMED_POINTS
from mien_models.numerics.procrustes import Similarity
from tests.support.pictures import (
    ASTRONAUT_NOSE,
    ORL_NOSE,
    astronaut,
    covered,
    find_all,
    locate,
    masked,
    moved,
    orl,
)


@pytest.fixture(scope="module")
def face(model):
    return locate(model, astronaut(), ASTRONAUT_NOSE)


def error(found, expected):
    """In face widths."""
    return np.linalg.norm(found - expected, axis=1).mean() / np.ptp(expected[:, 0])


def test_the_named_points_lie_on_the_features(face):
    assert tuple(face.points) == NAMED_POINTS
    assert_allclose(face.points["left_pupil"], (203.5, 101), atol=2.5)
    assert_allclose(face.points["right_pupil"], (246.5, 103.5), atol=2.5)
    assert_allclose(face.points["nose_tip"], ASTRONAUT_NOSE, atol=5)
    assert face.occluded == ()


@pytest.mark.parametrize("hinted", [True, False])
@pytest.mark.parametrize(("width", "roll"), list(product([40, 90, 260, 470], [-25, 0, 25])))
def test_size_and_roll_are_found(model, face, width, roll, hinted):
    turn = width / face.width * np.exp(1j * np.radians(roll))
    pose = Similarity(turn, 240 + 300j - turn * complex(*ASTRONAUT_NOSE))
    hint = (240 + 0.1 * width, 300 - 0.1 * width) if hinted else None
    found = locate(model, moved(astronaut(), pose, (480, 600)), hint)
    assert error(found.landmarks, pose(face.landmarks)) < 0.03


def test_a_face_cut_by_the_frame_is_found(model, face):
    found = locate(model, Picture(astronaut().pixels[80:165, 192:300]))
    assert error(found.landmarks + np.array([192, 80]), face.landmarks) < 0.04
    assert found.visible[found.landmarks[:, 0] < -1].max() == 0


def test_every_face_is_found_and_a_hint_picks_one(model):
    canvas = np.full((400, 700), 70, np.uint8)
    places = [(20, 30, 3), (330, 100, 2), (560, 40, 1)]
    for person, (left, top, zoom) in enumerate(places):
        canvas[top : top + 112 * zoom, left : left + 92 * zoom] = (
            orl(person).grey.repeat(zoom, 0).repeat(zoom, 1)
        )
    noses = [np.array([left, top]) + np.array(ORL_NOSE) * zoom for left, top, zoom in places]
    faces = find_all(model, Picture(canvas))
    assert [face.holds(nose) for face, nose in zip(faces, noses, strict=True)] == [True] * 3
    assert len(find_all(model, Picture(canvas), ratio=0.6)) == 2
    assert locate(model, Picture(canvas), noses[2]).holds(noses[2])
    assert locate(model, Picture(canvas), (620, 330)) is None


def test_one_search_of_a_large_picture_needs_a_hint_or_min_face_for_a_small_face(model, face):
    picture = moved(astronaut(), Similarity(44 / face.width, 900 + 700j), (2000, 1500))
    nose = np.array(ASTRONAUT_NOSE) * 44 / face.width + (900, 700)
    assert find_all(model, picture) == []
    assert locate(model, picture, nose).holds(nose)
    assert locate(model, picture, min_face=40).holds(nose)


@pytest.mark.parametrize("shape", [(1, 1), (5, 300), (300, 5), (33, 33), (200, 200)])
def test_blanks_and_noise_have_no_face(model, shape):
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    for pixels in (noise, noise * 0, noise * 0 + 255):
        assert find_all(model, Picture(pixels)) == []
        assert locate(model, Picture(pixels), (shape[1] / 2, shape[0] / 2)) is None


@pytest.mark.parametrize("name", ["coins", "moon", "rocket", "clock"])
def test_things_have_no_face(model, name):
    assert find_all(model, Picture(getattr(data, name)())) == []


def test_a_mask_is_reported_and_leaves_the_eyes_in_place(model, face):
    found = locate(model, masked(astronaut(), face), ASTRONAUT_NOSE)
    assert "mouth" in found.occluded
    assert not {"left_eye", "right_eye"} & set(found.occluded)
    assert_allclose(found.points["left_pupil"], face.points["left_pupil"], atol=2)


def test_a_patch_over_one_eye_names_that_eye(model, face):
    corners = face.points["left_pupil"] + np.array([(-22, -16), (17, -16), (17, 16), (-22, 16)])
    occluded = locate(model, covered(astronaut(), corners, 25), ASTRONAUT_NOSE).occluded
    assert set(occluded) - {"left_cheek"} == {"left_eye"}


@pytest.mark.parametrize("seed", range(5))
def test_the_springs_settle_at_the_true_maximum(seed):
    rng = np.random.default_rng(seed)
    fitness, costs = rng.random((4, 5), np.float32), rng.random((4, 5, 5), np.float32)
    parents = np.array([0, 0, 1, 0])

    def total(places):
        springs = sum(costs[part, places[parents[part]], places[part]] for part in (1, 2, 3))
        return fitness[range(4), places].sum() - springs

    best, places = _settle(fitness, parents, costs)
    assert best == pytest.approx(max(map(total, product(range(5), repeat=4))), abs=1e-5)
    assert total(places) == pytest.approx(best, abs=1e-5)
