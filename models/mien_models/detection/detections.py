"""The faces that are wanted of a photo, and those that were found."""

from dataclasses import dataclass

import numpy as np

from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.numerics.procrustes import Similarity


@dataclass(frozen=True)
class FaceQuery:
    """Which faces of a photo are wanted, in the photo's own pixels."""

    hint: tuple[float, float] | None = None
    """A point on the face that comes first. Default: a portrait's subject, or the largest."""
    min_face: float | None = None
    ratio: float = 1
    """Other faces are wanted from this ratio to the largest one's width. With 1, none is."""

    def moved(self, pose: Similarity, picture: Picture) -> "FaceQuery":
        """The same query of the picture to which `pose` takes the photo."""
        hint = self.hint
        if hint:
            x, y = pose(np.array(hint)).clip(0, (picture.width, picture.height)).tolist()
            hint = x, y
        return FaceQuery(hint, self.min_face and self.min_face * pose.scale, self.ratio)


@dataclass(frozen=True)
class Detections:
    """Faces in a picture that is the photo, reduced and turned upright."""

    picture: Picture
    to_photo: Similarity
    faces: list[Face]

    @property
    def clockwise(self) -> float:
        """Degrees by which the photo is turned from upright: 0, 90, -90 or 180."""
        return float(np.angle(self.to_photo.turn, deg=True))

    def in_photo(self, face: Face) -> Face:
        return face.moved(self.to_photo)
