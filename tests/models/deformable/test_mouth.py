import numpy as np
import pytest

from mien_models.deformable.mouth import fit_mouth
from tests.models.deformable.drawn import DrawnEye, DrawnMouth

LENGTHS = ("half_width", "upper", "lower", "seam", "opening", "skew")


@pytest.mark.parametrize(
    "drawn",
    [
        DrawnMouth(),
        DrawnMouth(upper_lip=0.15, lower_lip=0.22),
        DrawnMouth(opening=0.06),
        DrawnMouth(opening=0.2),
        DrawnMouth(opening=0.12, seam=-0.08, half_width=0.5),
        DrawnMouth(opening=0.1, skew=0.08),
        DrawnMouth(opening=0.12, unit=50, angle=-30, exposure=0.4),
    ],
)
@pytest.mark.parametrize("guess", [(0.03, 0.04, 1.05), (-0.03, -0.04, 0.97)])
def test_the_parameters_are_recovered_from_a_poor_guess(drawn, guess):
    mouth = drawn.fitted(*guess)
    found = {name: getattr(mouth, name) / drawn.unit for name in LENGTHS}
    assert found == pytest.approx({name: getattr(drawn, name) for name in LENGTHS}, abs=0.035)
    assert np.linalg.norm(mouth.centre - drawn.at(0, 0)) < 0.03 * drawn.unit
    assert mouth.angle == pytest.approx(drawn.angle, abs=1.5)
    assert mouth.failure is None
    assert mouth.occluder is None


@pytest.mark.parametrize("lips", [(0.07, 0.12), (0.1, 0.16), (0.16, 0.24)])
def test_the_teeth_region_vanishes_in_a_closed_mouth(lips):
    mouth = DrawnMouth(upper_lip=lips[0], lower_lip=lips[1]).fitted()
    assert mouth.opening == 0
    assert len(mouth.curves()) == 3


def test_a_mouth_is_open_without_showing_teeth():
    assert DrawnMouth(opening=0.3, teeth=35).fitted().opening == pytest.approx(30, abs=5)


def test_a_straw_across_the_mouth_is_reported_and_ignored():
    drawn = DrawnMouth(opening=0.12, straw=True)
    mouth = drawn.fitted()
    assert mouth.opening == pytest.approx(12, abs=3)
    assert mouth.occluder.centre[0] == pytest.approx(drawn.at(-0.1, 0)[0], abs=2)
    assert not mouth.occluder.bright


def test_a_mouth_started_on_an_eye_is_implausible():
    eye = DrawnEye(half_width=0.17)
    guess = [eye.at(*point) for point in ((-0.17, 0), (0.17, 0), (0, 0.1), (0, -0.06))]
    assert fit_mouth(eye.picture, eye.axis, *guess).failure == "implausible_width"
