import numpy as np
import pytest

from tests.models.deformable.drawn import DrawnEye


def miss(drawn, eye):
    return np.linalg.norm(eye.pupil - drawn.at(*drawn.iris)) / drawn.unit


@pytest.mark.parametrize(
    "drawn",
    [
        DrawnEye(),
        DrawnEye(iris=(0.07, 0.03)),
        DrawnEye(iris=(-0.05, 0.02)),
        DrawnEye(radius=0.075),
        DrawnEye(radius=0.105),
        DrawnEye(unit=40, angle=25, exposure=0.3),
        DrawnEye(unit=260, angle=-40),
    ],
)
def test_the_iris_is_recovered(drawn):
    eye = drawn.fitted()
    assert miss(drawn, eye) < 0.015
    assert eye.radius / drawn.unit == pytest.approx(drawn.radius, abs=0.011)
    assert eye.fit > 0.9
    assert eye.failure is None
    assert eye.occluder is None


def test_the_contour_and_the_whites_are_recovered():
    drawn = DrawnEye(angle=15)
    eye = drawn.fitted()
    assert eye.angle == pytest.approx(15, abs=2)
    assert eye.centre == pytest.approx(drawn.at(0, 0), abs=1)
    assert (eye.half_width, eye.upper, eye.lower) == pytest.approx((20, 10, 6), abs=2.5)
    whites = np.array([drawn.at(-0.145, 0), drawn.at(0.145, 0)])
    assert np.array(eye.whites) == pytest.approx(whites, abs=2)


def test_an_iris_half_hidden_by_the_lids_keeps_its_size_and_centre():
    drawn = DrawnEye(upper=0.06, lower=0.04)
    eye = drawn.fitted()
    assert miss(drawn, eye) < 0.015
    assert eye.radius == pytest.approx(9, abs=1)
    assert eye.upper + eye.lower == pytest.approx(10, abs=2)


@pytest.mark.parametrize("offset", [(0.15, 0), (-0.15, 0), (0, -0.15), (0.12, -0.12), (0, 0.15)])
def test_the_template_is_drawn_in_from_afar(offset):
    assert miss(DrawnEye(), DrawnEye().fitted(*offset)) < 0.01


def test_a_valley_candidate_beats_a_mole_under_the_start():
    drawn = DrawnEye(mole=(0, -0.16))
    assert miss(drawn, drawn.fitted(0, -0.18)) < 0.01


@pytest.mark.parametrize(("grey", "bright"), [(500, True), (0, False)])
def test_a_bar_across_the_eye_is_reported_and_ignored(grey, bright):
    drawn = DrawnEye(bar=grey, exposure=0.5)
    eye = drawn.fitted()
    assert miss(drawn, eye) < 0.02
    assert eye.failure is None
    assert eye.occluder.bright is bright
    assert eye.occluder.centre == pytest.approx(drawn.at(0.11, 0.02), abs=3)
    assert 0.08 < eye.occluder.share < 0.35


def test_a_shut_eye_is_a_failed_fit():
    assert DrawnEye(upper=0.001, lower=0).fitted().failure is not None
