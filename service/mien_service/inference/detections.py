"""The faces found in an upload, and what is said or kept of each."""

import math
from dataclasses import asdict, dataclass

import cv2

from mien_models.checks.quality import Quality
from mien_models.deformable import fit_features
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_service.images import encode_jpeg
from mien_service.schemas.faces import AnalysedFace, FoundFace
from mien_service.storage.faces import Crop

CROP_WIDTH = 256
"""Pixels across the face in a stored crop, if the photo has them: more than today's models read."""
CROP_MARGIN = 0.6
"""On each side, in widths of the face."""


@dataclass(frozen=True)
class Detections:
    """Faces in a picture that is the upload at 1/`scale` size."""

    size: tuple[int, int]
    """The upload's width and height."""
    picture: Picture
    scale: float
    faces: list[Face]

    def report(self, face: Face) -> FoundFace:
        face = self._in_upload(face)
        left, top, right, bottom = map(round, face.box)
        points = {name: point.tolist() for name, point in face.points.items()}
        return FoundFace(
            box=(left, top, right, bottom),
            occluded=list(face.occluded),
            points={name: (round(x, 2), round(y, 2)) for name, (x, y) in points.items()},
            confidence=round(face.confidence, 4),
        )

    def crop(self, face: Face) -> Crop:
        """The face and a margin, shrunk if the face is more than `CROP_WIDTH` across."""
        margin = CROP_MARGIN * face.width
        left, top = (max(0, math.floor(edge - margin)) for edge in face.box[:2])
        right, bottom = (math.ceil(edge + margin) for edge in face.box[2:])
        pixels = self.picture.pixels[top:bottom, left:right]
        zoom = min(1.0, CROP_WIDTH / face.width)
        if zoom < 1:
            pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        nose = (face.points["nose_tip"] - (left, top) + 0.5) * zoom - 0.5
        x, y = nose.clip(0, (pixels.shape[1] - 1, pixels.shape[0] - 1)).tolist()
        # In a small face every pixel counts, and keeping them all costs little.
        return Crop(encode_jpeg(pixels, 95 if face.width > CROP_WIDTH / 2 else 100), (x, y))

    def analyse(self, face: Face, quality: Quality) -> AnalysedFace:
        features = fit_features(self.picture, face).moved(self.scale, self._offset)
        return AnalysedFace(
            **dict(self.report(face)),
            landmarks=self._in_upload(face).landmarks.astype(float).round(2).tolist(),
            visible=face.visible.astype(float).round(3).tolist(),
            eyes={"left": asdict(features.left_eye), "right": asdict(features.right_eye)},
            mouth=asdict(features.mouth),
            quality=asdict(quality) | {"size": quality.size * self.scale},
        )

    @property
    def _offset(self) -> tuple[float, float]:
        return (self.scale - 1) / 2, (self.scale - 1) / 2

    def _in_upload(self, face: Face) -> Face:
        return face if self.scale == 1 else face.moved(self.scale, self._offset)
