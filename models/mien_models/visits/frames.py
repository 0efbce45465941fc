"""What a tracker reads in a frame."""

from dataclasses import replace

from mien_models.arrays import Pixels
from mien_models.detection.detections import Detections, FaceQuery
from mien_models.detection.detector import SMALLEST
from mien_models.detection.photo_reader import ENOUGH, PhotoReader
from mien_models.imaging.photo import Photo
from mien_models.landmarks.face import Face
from mien_models.landmarks.shape_model import VIEW_WIDTH
from mien_models.numerics.procrustes import Similarity
from mien_models.pipeline import Pipeline

WELL_FITTED = 56
"""Pixels across a face whose landmarks gain little from a larger picture."""


class FrameReader(PhotoReader):
    """Coordinates are the photo's. Frames are taken to be upright."""

    def __init__(self, photo: Photo, pipeline: Pipeline) -> None:
        super().__init__(photo, pipeline.find)
        self._colour = pipeline.needs_colour

    def grey_view(self, step: float, corner: complex, size: tuple[int, int]) -> Pixels:
        """With its first pixel at `corner`, and its pixels `step` apart."""
        small = self.decode(step, self._colour and not self._photo.reduces_cheaply)
        return small.picture.sample(small.to_photo.inverse() @ Similarity(step, corner), size)

    def for_description(self, width: float) -> Detections:
        return self.decode(width / (ENOUGH * VIEW_WIDTH), self._colour)

    def scan(self, min_face: float) -> list[Detections]:
        """One for each face, largest first."""
        blank = self.decode(min_face / SMALLEST, self._colour)
        return self._each(blank, FaceQuery(None, min_face, ratio=0))

    def at(self, centre: complex, width: float) -> list[Detections]:
        """The face there, if there is one."""
        return self._each(self.for_description(width), FaceQuery((centre.real, centre.imag)))

    def in_detail(self, found: Detections) -> Detections:
        """The same face, in a picture that is large enough to describe it."""
        (face,), in_photo = found.faces, face_of(found)
        finer = self.for_description(in_photo.width)
        if finer.to_photo.scale >= found.to_photo.scale:
            return found
        if face.width < WELL_FITTED and (again := self.at(centre_of(in_photo), in_photo.width)):
            return again[0]
        return Detections(finer.picture, finer.to_photo, [in_photo.moved(finer.to_photo.inverse())])

    def _each(self, blank: Detections, query: FaceQuery) -> list[Detections]:
        return [replace(blank, faces=[face]) for face in self.search(blank, query).faces]


def face_of(found: Detections) -> Face:
    """In the photo's pixels."""
    return found.in_photo(found.faces[0])


def centre_of(face: Face) -> complex:
    left, top, right, bottom = face.box
    return complex(left + right, top + bottom) / 2
