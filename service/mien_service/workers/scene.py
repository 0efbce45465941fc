"""From an upload to its faces, decoding no more pixels than they need."""

import math
from dataclasses import dataclass

import cv2

from mien_models.face import Face
from mien_models.face_model import FaceModel
from mien_models.picture import Picture
from mien_service.errors import Invalid
from mien_service.images import Photo, encode_jpeg
from mien_service.schemas.faces import FoundFace
from mien_service.storage.faces import Crop
from mien_service.workers.jobs import Upload

SMALLEST_FACE = 40
"""Pixels across, from which the model finds a face."""
CROP_WIDTH = 256
"""Pixels across the face in a stored crop, if the photo has them: more than today's models read."""
CROP_MARGIN = 0.6
"""On each side, in widths of the face."""
ENOUGH = 0.8
"""The share of the wanted width that saves a second, larger decoding."""


@dataclass(frozen=True)
class Scene:
    """Faces in a picture that is the upload at 1/`scale` size."""

    picture: Picture
    scale: float
    faces: list[Face]

    @property
    def offset(self) -> tuple[float, float]:
        return (self.scale - 1) / 2, (self.scale - 1) / 2

    def in_upload(self, face: Face) -> Face:
        return face if self.scale == 1 else face.moved(self.scale, self.offset)

    def report(self, face: Face) -> FoundFace:
        face = self.in_upload(face)
        left, top, right, bottom = map(round, face.box)
        points = {name: point.tolist() for name, point in face.points.items()}
        return FoundFace(
            box=(left, top, right, bottom),
            occluded=list(face.occluded),
            points={name: (round(x, 2), round(y, 2)) for name, (x, y) in points.items()},
            confidence=round(face.confidence, 4),
        )

    def crop(self, face: Face, width: float) -> Crop:
        """The face and a margin, shrunk if the face is more than `width` across."""
        margin = CROP_MARGIN * face.width
        left, top = (max(0, math.floor(edge - margin)) for edge in face.box[:2])
        right, bottom = (math.ceil(edge + margin) for edge in face.box[2:])
        pixels = self.picture.pixels[top:bottom, left:right]
        zoom = min(1.0, width / face.width)
        if zoom < 1:
            pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        nose = (face.points["nose_tip"] - (left, top) + 0.5) * zoom - 0.5
        x, y = nose.clip(0, (pixels.shape[1] - 1, pixels.shape[0] - 1)).tolist()
        # In a small face every pixel counts, and keeping them all costs little.
        return Crop(encode_jpeg(pixels, 95 if face.width > width / 2 else 100), (x, y))


def read_scene(
    model: FaceModel,
    photo: Photo,
    upload: Upload,
    *,
    share: float | None,
    colour: bool,
    width: float,
) -> Scene:
    """The face at the hint or the largest, and then any others with a `share` of its width.

    Faces come at least about `width` across, where the photo has that many pixels.
    """
    hint = upload.hint
    if hint and not (0 <= hint[0] <= photo.width and 0 <= hint[1] <= photo.height):
        size = f"{photo.width} x {photo.height}"
        raise Invalid("bad_hint", f"The hint lies outside {upload.name}, which is {size} pixels.")

    def at(reduce: float) -> Scene:
        pixels, scale = photo.decode(int(reduce), colour)
        picture = Picture(pixels)
        return Scene(picture, scale, _find(model, picture, scale, upload, share))

    longer = max(photo.width, photo.height)
    findable = (upload.min_face or longer / 16) / SMALLEST_FACE
    # Only a JPEG is cheaper to decode small. Most faces span a sixth of the photo or more.
    scene = at(
        min(findable, longer / 6 / (ENOUGH * width)) if photo.format in ("JPEG", "MPO") else 1
    )
    if scene.scale == 1 or not (scene.faces or hint):
        return scene
    narrowest = min((face.width for face in scene.faces), default=0.0)
    if narrowest >= ENOUGH * width:
        return scene
    finer = at(scene.scale * narrowest / (ENOUGH * width))
    return finer if finer.faces else scene


def _find(
    model: FaceModel, picture: Picture, scale: float, upload: Upload, share: float | None
) -> list[Face]:
    min_face = upload.min_face and upload.min_face / scale
    if upload.hint is None and share is not None:
        return model.find(picture, min_face, share)
    hint = upload.hint and (_shrunk(upload.hint[0], scale), _shrunk(upload.hint[1], scale))
    chosen = model.locate(picture, hint, min_face)
    if chosen is None:
        return []
    others = [] if share is None else model.find(picture, min_face, share)
    return [chosen, *(face for face in others if not face.overlaps(chosen))]


def _shrunk(coordinate: float, scale: float) -> float:
    return max(0.0, (coordinate + 0.5) / scale - 0.5)
