"""The faces of a photo, found without decoding more pixels than they need."""

from collections.abc import Callable
from dataclasses import dataclass

from mien_models.detection.detector import SMALLEST, sought
from mien_models.imaging.photo import Photo
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face

ENOUGH = 0.8
"""The share of the wanted width that saves a second, larger decoding."""


@dataclass(frozen=True)
class FaceQuery:
    """Which faces of a photo are wanted, in the photo's own pixels."""

    hint: tuple[float, float] | None = None
    """A point on the face that comes first. Without it, the largest does."""
    min_face: float | None = None
    share: float = 1
    """Other faces are wanted from this share of the largest one's width. With 1, none is."""

    def reduced(self, scale: float) -> "FaceQuery":
        """The same query of the photo at 1/`scale` size."""

        def moved(coordinate: float) -> float:
            return max(0.0, (coordinate + 0.5) / scale - 0.5)

        hint = self.hint and (moved(self.hint[0]), moved(self.hint[1]))
        return FaceQuery(hint, self.min_face and self.min_face / scale, self.share)


@dataclass(frozen=True)
class Detections:
    """Faces in a picture that is the photo at 1/`scale` size."""

    picture: Picture
    scale: float
    faces: list[Face]

    @property
    def offset(self) -> tuple[float, float]:
        """A point of the picture lies at `scale * point + offset` in the photo."""
        return (self.scale - 1) / 2, (self.scale - 1) / 2

    def in_photo(self, face: Face) -> Face:
        return face if self.scale == 1 else face.moved(self.scale, self.offset)


def decode_and_find(
    photo: Photo,
    query: FaceQuery,
    find: Callable[[Picture, FaceQuery], list[Face]],
    face_width: int,
    colour: bool,
) -> Detections:
    """A JPEG is decoded small, and again larger if a face has under `face_width` pixels there."""

    def at(reduce: float) -> Detections:
        pixels, scale = photo.decode(int(reduce), colour)
        picture = Picture(pixels)
        return Detections(picture, scale, find(picture, query.reduced(scale)))

    if not photo.is_jpeg:
        return at(1)
    longer, wanted = max(photo.width, photo.height), ENOUGH * face_width
    # Most faces span a sixth of the photo or more.
    found = at(min(sought(longer, query.min_face) / SMALLEST, longer / 6 / wanted))
    if found.scale == 1 or not (found.faces or query.hint):
        return found
    narrowest = min((face.width for face in found.faces), default=0.0)
    if narrowest >= wanted:
        return found
    finer = at(found.scale * narrowest / wanted)
    return finer if finer.faces else found
