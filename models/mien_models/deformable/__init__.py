"""The eye and mouth templates of Yuille's "Deformable Templates for Face Recognition" (1991)."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from mien_models.arrays import Points
from mien_models.deformable.eye import fit_eye
from mien_models.deformable.mouth import fit_mouth
from mien_models.deformable.parameters import Feature, Features
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face

AnyFeature = TypeVar("AnyFeature", bound=Feature)


def fit_features(picture: Picture, face: Face) -> Features:
    """Fit both eyes and the mouth, starting from the face's named points."""
    at, axis = face.points, face_axis(face.points)
    left = at["left_pupil"], at["left_eye_outer"], at["left_eye_inner"]
    right = at["right_pupil"], at["right_eye_inner"], at["right_eye_outer"]
    lips = at["mouth_left"], at["mouth_right"], at["upper_lip"], at["lower_lip"]

    def unless_covered(region: str, feature: AnyFeature) -> AnyFeature:
        """A template grasps at anything like its feature, such as the fold of a mask."""
        return replace(feature, failure="covered") if region in face.occluded else feature

    return Features(
        unless_covered("left_eye", fit_eye(picture, axis, *left)),
        unless_covered("right_eye", fit_eye(picture, axis, *right)),
        unless_covered("mouth", fit_mouth(picture, axis, *lips)),
    )


def face_axis(at: dict[str, Points]) -> Points:
    """From the left pupil to the right, as long as it would be if the face were not turned."""
    across = at["right_pupil"] - at["left_pupil"]
    down = (at["mouth_left"] + at["mouth_right"] - at["left_pupil"] - at["right_pupil"]) / 2
    axis: Points = across * max(1, np.hypot(*down) / np.hypot(*across) / 1.15)
    return axis
