"""What is said or kept of a detected face."""

import math
from dataclasses import asdict, replace

import cv2

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.bundle.kinds import Liveness
from mien_models.checks.quality import measure_quality
from mien_models.deformable import fit_features
from mien_models.detection.detections import Detections
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.liveness.evidence import judge_photo
from mien_models.pipeline import KEPT_WIDTH, Pipeline
from mien_service.images import encode_jpeg
from mien_service.inference.results import FaceDetails, FaceOutline
from mien_service.storage.faces import Crop

CROP_MARGIN = 0.6
"""On each side, in widths of the face."""


def outline_of(face: Face, liveness: Liveness | None = None) -> FaceOutline:
    """Of a face in the photo's own pixels."""
    left, top, right, bottom = map(round, face.box)
    points = {name: point.tolist() for name, point in face.points.items()}
    return FaceOutline(
        box=(left, top, right, bottom),
        occluded=list(face.occluded),
        points={name: (round(x, 2), round(y, 2)) for name, (x, y) in points.items()},
        confidence=round(face.confidence, 4),
        liveness=liveness,
    )


def details_of(pipeline: Pipeline, found: Detections, face: Face) -> FaceDetails:
    in_photo, liveness = found.in_photo(face), None
    if pipeline.liveness:
        liveness = judge_photo(pipeline.liveness.measure(found.picture, face)).liveness
    features = fit_features(found.picture, face).moved(found.to_photo)
    quality = measure_quality(AlignedFace(pipeline.shape, found.picture, face))
    size = quality.size * found.to_photo.scale
    roll = math.remainder(quality.roll + found.clockwise, 360)
    return FaceDetails(
        **vars(outline_of(in_photo, liveness)),
        landmarks=in_photo.landmarks.astype(float).round(2).tolist(),
        visible=face.visible.astype(float).round(3).tolist(),
        eyes={"left": asdict(features.left_eye), "right": asdict(features.right_eye)},
        mouth=asdict(features.mouth),
        quality=asdict(replace(quality, size=size, roll=roll)),
    )


def crop_of(picture: Picture, face: Face) -> Crop:
    """The face and a margin, shrunk if the face is more than `KEPT_WIDTH` across."""
    margin = CROP_MARGIN * face.width
    left, top = (max(0, math.floor(edge - margin)) for edge in face.box[:2])
    right, bottom = (math.ceil(edge + margin) for edge in face.box[2:])
    pixels = picture.pixels[top:bottom, left:right]
    zoom = min(1.0, KEPT_WIDTH / face.width)
    if zoom < 1:
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    nose = (face.points["nose_tip"] - (left, top) + 0.5) * zoom - 0.5
    x, y = nose.clip(0, (pixels.shape[1] - 1, pixels.shape[0] - 1)).tolist()
    # In a small face every pixel counts, and keeping them all costs little.
    return Crop(encode_jpeg(pixels, 95 if face.width > KEPT_WIDTH / 2 else 100), (x, y))
