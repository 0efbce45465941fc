"""The eye and mouth templates of Yuille's "Deformable Templates for Face Recognition" (1991)."""

import numpy as np

from mien_models.arrays import Points
from mien_models.face import Face
from mien_models.picture import Picture
from mien_models.templates.parameters import Features


def fit_features(picture: Picture, face: Face) -> Features:
    """Fit both eyes and the mouth, starting from the face's named points."""
    # Imported here, so that the HTTP process can use the parameters without loading Numba.
    from mien_models.templates.eye import fit_eye
    from mien_models.templates.mouth import fit_mouth

    at, axis = face.points, face_axis(face.points)
    return Features(
        fit_eye(picture, axis, at["left_pupil"], at["left_eye_outer"], at["left_eye_inner"]),
        fit_eye(picture, axis, at["right_pupil"], at["right_eye_inner"], at["right_eye_outer"]),
        fit_mouth(
            picture, axis, at["mouth_left"], at["mouth_right"], at["upper_lip"], at["lower_lip"]
        ),
    )


def face_axis(at: dict[str, Points]) -> Points:
    """From the left pupil to the right, as long as it would be if the face were not turned."""
    across = at["right_pupil"] - at["left_pupil"]
    down = (at["mouth_left"] + at["mouth_right"] - at["left_pupil"] - at["right_pupil"]) / 2
    axis: Points = across * max(1, np.hypot(*down) / np.hypot(*across) / 1.15)
    return axis
