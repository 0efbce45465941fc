from dataclasses import replace

import numpy as np
import pytest

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.appearance.canvas import PAPER
from mien_models.appearance.coding import Code
from mien_models.checks.quality import measure_quality
from mien_models.drawing import mode_sheets, overlay
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from tests.support.pictures import ASTRONAUT_NOSE, ORL_NOSE, astronaut, covered, locate, masked, orl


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


def on_face(drawing):
    """The pixels of a drawing's middle."""
    return drawing[80:200, 90:166].astype(float)


@pytest.mark.parametrize("tint", [(0.35, 0.22, 0.15), (1, 0.8, 0.7)])
@pytest.mark.parametrize("long", [False, True])
def test_every_drawing_keeps_the_tone(model, tint, long):
    face = locate(model, orl(0), ORL_NOSE)
    picture = Picture((orl(0).pixels[..., None] * tint).astype(np.uint8))
    skin = picture.pixels[50:95, 28:64].mean(axis=(0, 1))
    code, _ = model.coder.encode(picture, face, long)
    drawn = [model.coder.draw(code, mode) for mode in ("coded", "shape_free", "standardised")]
    for drawing in (*drawn, model.coder.standardise(picture, face)):
        assert on_face(drawing).mean(axis=(0, 1)) == pytest.approx(skin, rel=0.12)


def test_the_long_code_is_the_closer_likeness(model):
    for person in range(4):
        picture = orl(person)
        face = locate(model, picture, ORL_NOSE)
        own = on_face(model.coder.standardise(picture, face))
        (short, lost), (long, less) = (model.coder.encode(picture, face, n) for n in (False, True))
        far, near = (on_face(model.coder.draw(c, "standardised")) - own for c in (short, long))
        assert less < lost / 2
        assert near.std() < far.std() / 2


def test_what_a_cover_hides_is_filled_with_skin(model):
    picture = orl(0)
    bare = locate(model, picture, ORL_NOSE)
    (eye_x, eye_y), (_, _, right, _) = bare.points["right_pupil"], bare.box
    corners = [
        (x, eye_y + y) for x, y in ((eye_x - 11, -12), (right, -12), (right, 12), (eye_x - 11, 12))
    ]
    expected = on_face(model.coder.standardise(picture, bare))
    for hidden in (masked(picture, bare, tone=0), covered(picture, corners, tone=0)):
        drawing = on_face(model.coder.standardise(hidden, locate(model, hidden, ORL_NOSE)))
        assert np.mean(drawing < 40) < 0.01
        assert drawing.mean() == pytest.approx(expected.mean(), rel=0.15)


def test_the_far_side_of_a_turned_face_is_filled_from_the_near_side(model):
    coder, front = model.coder, model.coder.grey.front
    expected = on_face(coder.draw(Code(front, coder.deviations.grey * 0), "standardised"))
    for side in (-1, 1):
        b = front + side * 1.2 * coder.deviations.shape * np.eye(len(front))[0]
        turned = Picture(coder.draw(Code(b, coder.deviations.grey * 0)))
        face = Face.unfitted(coder.outline(b), model.shape.scheme)
        face = replace(face, visible=np.ones_like(face.visible))
        assert np.abs(on_face(coder.standardise(turned, face)) - expected).mean() < 6


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_face_still_has_a_code_that_draws(model, level):
    face = locate(model, orl(0), ORL_NOSE)
    for visible in (face.visible, face.visible * 0):
        blank = Picture(np.full_like(orl(0).pixels, level))
        code, _ = model.coder.encode(blank, replace(face, visible=visible), long=True)
        assert on_face(model.coder.draw(code)).mean() == pytest.approx(level, abs=25)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"shape": np.zeros(3)}, "16 or 48 numbers"),
        ({"grey": np.full(67, 1e300)}, "beyond"),
        ({"tone": np.zeros(2)}, "1 or 3 numbers"),
        ({"tone": np.array([256.0])}, "0 to 255"),
        ({"detail": np.zeros(1500)}, "0 or 1200 numbers"),
        ({"detail": np.full(1200, 1e300)}, "beyond"),
    ],
)
def test_a_wrong_code_is_refused_with_its_cause(model, wrong, cause):
    with pytest.raises(ValueError, match=cause):
        model.coder.draw(replace(Code(np.zeros(16), np.zeros(67)), **wrong))


def test_an_overlay_marks_the_face_and_nothing_else(model):
    picture = astronaut()
    face = locate(model, picture, ASTRONAUT_NOSE)
    y, x = np.nonzero((overlay(model, picture, [face]) != picture.pixels).any(axis=2))
    assert np.allclose([x.min(), y.min(), x.max(), y.max()], face.box, atol=3)


def test_each_mode_changes_the_drawing(model):
    for sheet in mode_sheets(model).values():
        for row in np.split(sheet, 4):
            assert np.mean(row[:, :256] != row[:, -256:]) > 0.01
