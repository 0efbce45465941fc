"""A frame, decoded no larger than each step needs."""

from mien_models.arrays import Pixels
from mien_models.detection.detections import Detections, FaceQuery
from mien_models.detection.detector import SMALLEST
from mien_models.detection.photo_search import ENOUGH
from mien_models.imaging.photo import Photo
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.shape_model import VIEW_WIDTH
from mien_models.numerics.procrustes import Similarity
from mien_models.pipeline import Pipeline

WELL_FITTED = 56
"""Pixels across a face whose landmarks gain little from a larger picture."""


class FrameReader:
    """Coordinates are the photo's. Frames are taken to be upright."""

    def __init__(self, photo: Photo, pipeline: Pipeline) -> None:
        self.width, self.height = photo.width, photo.height
        self.longer = max(photo.width, photo.height)
        self._photo = photo
        self._pipeline = pipeline
        self._decoded: dict[tuple[float, bool], Detections] = {}

    def _decode(self, reduce: float, colour: bool) -> Detections:
        """With no faces. A picture that is at hand already is used if it shows as much."""
        photo = self._photo
        scale = photo.scale(int(reduce) if photo.is_jpeg else 1)
        colour |= not photo.is_jpeg
        enough = [key for key in self._decoded if key[0] <= scale and key[1] >= colour]
        if not enough:
            picture = Picture(photo.decode(int(scale), colour)[0])
            to_photo = Similarity.reduction(scale)
            self._decoded[scale, colour] = Detections(picture, to_photo, [])
        return self._decoded[max(enough, default=(scale, colour))]

    def grey_view(self, step: float, corner: complex, size: tuple[int, int]) -> Pixels:
        """With its first pixel at `corner`, and its pixels `step` apart."""
        small = self._decode(step, colour=False)
        return small.picture.sample(small.to_photo.inverse() @ Similarity(step, corner), size)

    def for_description(self, width: float) -> Detections:
        return self._decode(width / (ENOUGH * VIEW_WIDTH), self._pipeline.needs_colour)

    def scan(self, min_face: float) -> list[Detections]:
        """One for each face, largest first."""
        blank = self._decode(min_face / SMALLEST, self._pipeline.needs_colour)
        return self._find(blank, FaceQuery(None, min_face, share=0))

    def at(self, centre: complex, width: float) -> list[Detections]:
        """The face there, if there is one."""
        return self._find(self.for_description(width), FaceQuery((centre.real, centre.imag)))

    def in_detail(self, found: Detections) -> Detections:
        """The same face, in a picture that is large enough to describe it."""
        (face,), in_photo = found.faces, face_of(found)
        finer = self.for_description(in_photo.width)
        if finer.to_photo.scale >= found.to_photo.scale:
            return found
        if face.width < WELL_FITTED and (again := self.at(centre_of(in_photo), in_photo.width)):
            return again[0]
        return Detections(finer.picture, finer.to_photo, [in_photo.moved(finer.to_photo.inverse())])

    def _find(self, blank: Detections, query: FaceQuery) -> list[Detections]:
        picture, to_photo = blank.picture, blank.to_photo
        faces = self._pipeline.find(picture, query.moved(to_photo.inverse(), picture))
        return [Detections(picture, to_photo, [face]) for face in faces]


def face_of(found: Detections) -> Face:
    """In the photo's pixels."""
    return found.in_photo(found.faces[0])


def centre_of(face: Face) -> complex:
    left, top, right, bottom = face.box
    return complex(left + right, top + bottom) / 2
