"""What one frame shows of the head's turn, the mouth and the eyes."""

from typing import NamedTuple

import cv2
import numpy as np

from mien_models.arrays import Floats, Points
from mien_models.deformable import face_axis, fit_features
from mien_models.deformable.parameters import Eye, Mouth
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.shape_model import ShapeModel
from mien_models.numerics.procrustes import Similarity, align

RESOLUTION = 50
"""Pixels to a pupil distance, in the views of the features."""
NOSE = 41, 31
"""The size of the view that gives the skin's shade and the picture's sharpness."""
DARK = 0.3, 0.6
"""Shares of the skin's shade: a mouth's inside has under the first, and a lip over the last."""
STRAYED = 0.06
"""Pupil distances from the landmark. Further off, a template has found a brow, a corner or the rim
of a spectacle, as it does when there is no iris to find."""


class Reading(NamedTuple):
    """Each measure means something only beside that of the same face at rest."""

    parallax: float
    """How far the nose's tip lies to the picture's right of the face's midline, in face widths."""
    mouth: float | None
    """Its height and its cavity's, over the upper lip's distance from the eyes. None if covered."""
    eyes: float
    """The strength of the irises' sides, over that of the nose's."""


def read_face(shape: ShapeModel, picture: Picture, face: Face) -> Reading:
    at, features = face.points, fit_features(picture, face)
    mouth = features.mouth
    eyes = {"left_pupil": features.left_eye, "right_pupil": features.right_eye}
    axis, bridge = face_axis(at), (at["left_eye_inner"] + at["right_eye_inner"]) / 2
    height = mouth.upper + mouth.lower + _cavity(picture, axis, mouth, at["nose_tip"])
    height /= np.hypot(*(at["upper_lip"] - bridge))
    irises = np.mean([_iris_sides(picture, axis, eye, at[name]) for name, eye in eyes.items()])
    # Blur and glare weaken the nose's edges as they do the irises', and so shut no eyes.
    nose = _slopes(picture, axis, at["nose_tip"], NOSE).std()
    return Reading(
        _parallax(shape, face),
        None if mouth.failure == "covered" else float(height),
        float(irises / (nose + 0.1)),
    )


def _parallax(shape: ShapeModel, face: Face) -> float:
    """The midline runs from between the eyes to the middle of the mouth.

    In a picture the nose stays on that line, however the picture is tilted or rolled round an
    upright axis. The yaw of the whole shape would take either for a turn.
    """
    at = shape.scheme.named(align(face.landmarks, shape.mean))
    top = complex(*(at["left_eye_inner"] + at["right_eye_inner"])) / 2
    down = complex(*(at["mouth_left"] + at["mouth_right"])) / 2 - top
    return -((complex(*at["nose_tip"]) - top) * down.conjugate()).imag / abs(down)


def _iris_sides(picture: Picture, axis: Points, eye: Eye, landmark: Points) -> float:
    """The fall into the template's iris, plus the rise out of it. A shut eye's edges lie flat."""
    has_strayed = np.hypot(*(eye.pupil - landmark)) > STRAYED * np.hypot(*axis)
    slopes = _slopes(picture, axis, landmark if has_strayed else np.array(eye.pupil), (15, 7)).mean(
        axis=0
    )
    return float(slopes[9:].max() - slopes[:6].min())


def _cavity(picture: Picture, axis: Points, mouth: Mouth, nose: Points) -> float:
    """The height of what is much darker than the skin, from the middle of the lips downwards.

    The template looks for teeth, and takes the inside of a wide open mouth for its lower lip.
    """
    rows = 31
    below = mouth.centre + np.array([-axis[1], axis[0]]) * (rows // 2) / RESOLUTION
    shades = _view(picture, axis, below, (11, rows)).mean(axis=1)
    skin = np.median(_view(picture, axis, nose, NOSE)) + 1
    return float(np.interp(shades / skin, DARK, (1, 0)).sum() * np.hypot(*axis) / RESOLUTION)


def _slopes(picture: Picture, axis: Points, centre: Points, size: tuple[int, int]) -> Floats:
    """Of grey from left to right."""
    margin = 3
    grey = _view(picture, axis, centre, (size[0] + 2 * margin, size[1] + 2 * margin))
    slopes = np.gradient(cv2.GaussianBlur(grey, (0, 0), 1), axis=1)
    return np.asarray(slopes[margin:-margin, margin:-margin])


def _view(picture: Picture, axis: Points, centre: Points, size: tuple[int, int]) -> Floats:
    """Upright, and of this width and height."""
    frame = Similarity(complex(*axis) / RESOLUTION, complex(*centre))
    frame @= Similarity(1, -(complex(*size) - 1 - 1j) / 2)
    return picture.sample(frame, size).astype(np.float32)
