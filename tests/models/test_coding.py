import numpy as np
import pytest

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.appearance.coding import PAPER, Code
from mien_models.checks.quality import measure_quality
from mien_models.drawing import mode_sheets, overlay
from mien_models.imaging.picture import Picture
from tests.support.pictures import ASTRONAUT_NOSE, ORL_NOSE, astronaut, locate, orl


def encode(model, picture, hint=ORL_NOSE):
    return model.coder.encode(picture, locate(model, picture, hint))


def test_a_face_is_83_numbers(model):
    code, residual = encode(model, orl(0))
    assert (len(code.shape), len(code.grey)) == (16, 67)
    assert 0 < residual < 0.15


def test_a_drawing_is_coded_most_like_its_original(model):
    codes = [encode(model, orl(person))[0] for person in range(8)]
    for person, code in enumerate(codes):
        again, _ = encode(model, Picture(model.coder.draw(code)), None)
        assert np.argmin([np.linalg.norm(again.grey - other.grey) for other in codes]) == person


def test_shape_free_faces_share_one_outline(model):
    a, b = (model.coder.draw(encode(model, orl(p))[0], "shape_free") == PAPER for p in (0, 1))
    assert np.mean(a == b) > 0.995


def test_standardising_turns_the_face_to_the_front(model):
    def yaw(picture):
        return abs(measure_quality(AlignedFace(model.shape, picture, locate(model, picture))).yaw)

    turned = max((orl(person, index) for person in range(6) for index in range(6)), key=yaw)
    own_pixels = model.coder.standardise(turned, locate(model, turned))
    redrawn = model.coder.draw(encode(model, turned)[0], "standardised")
    assert yaw(turned) > 15
    assert max(yaw(Picture(own_pixels)), yaw(Picture(redrawn))) < 8


@pytest.mark.parametrize(
    ("shape", "grey", "cause"),
    [(np.zeros(3), np.zeros(67), "16 numbers"), (np.zeros(16), np.full(67, 1e30), "beyond")],
)
def test_a_wrong_code_is_refused_with_its_cause(model, shape, grey, cause):
    with pytest.raises(ValueError, match=cause):
        model.coder.draw(Code(shape, grey))


def test_an_overlay_marks_the_face_and_nothing_else(model):
    picture = astronaut()
    face = locate(model, picture, ASTRONAUT_NOSE)
    y, x = np.nonzero((overlay(model, picture, [face]) != picture.pixels).any(axis=2))
    assert np.allclose([x.min(), y.min(), x.max(), y.max()], face.box, atol=3)


def test_each_mode_changes_the_drawing(model):
    for sheet in mode_sheets(model).values():
        for row in np.split(sheet, 4):
            assert np.mean(row[:, :256] != row[:, -256:]) > 0.01
