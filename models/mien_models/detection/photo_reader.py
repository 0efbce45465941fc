"""A photo, decoded no larger than each step needs."""

from collections.abc import Callable

from mien_models.detection.detections import Detections, FaceQuery
from mien_models.imaging.photo import Photo
from mien_models.imaging.picture import Picture, TurnedPicture
from mien_models.landmarks.face import Face
from mien_models.numerics.procrustes import Similarity

ENOUGH = 0.8
"""The share of the wanted width that saves a second, larger decoding."""


class PhotoReader:
    """Queries are in the photo's pixels."""

    def __init__(self, photo: Photo, find: Callable[[Picture, FaceQuery], list[Face]]) -> None:
        self.width, self.height = photo.width, photo.height
        self.longer = max(photo.width, photo.height)
        self._photo, self._find = photo, find
        self._decoded: dict[tuple[float, bool], Detections] = {}

    def decode(self, reduce: float, colour: bool) -> Detections:
        """With no faces. A picture that is at hand already is used if it shows as much."""
        photo = self._photo
        scale = photo.scale(int(reduce) if photo.reduces_cheaply else 1)
        enough = [key for key in self._decoded if key[0] <= scale and key[1] >= colour]
        if enough:
            return self._decoded[max(enough)]
        picture = Picture(photo.decode(int(scale), colour))
        blank = self._decoded[scale, colour] = Detections(picture, Similarity.reduction(scale), [])
        return blank

    def search(self, blank: Detections, query: FaceQuery, quarters: int = 0) -> Detections:
        """In a decoded picture, after so many anticlockwise quarter turns."""
        picture, to_photo = blank.picture, blank.to_photo
        if quarters:
            picture = TurnedPicture(picture, quarters)
            to_photo @= picture.to_original
        faces = self._find(picture, query.moved(to_photo.inverse(), picture))
        return Detections(picture, to_photo, faces)
