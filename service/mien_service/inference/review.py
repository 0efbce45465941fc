"""Judging an enrolled photo. The limits only give advice, so they are stricter than enrolment's."""

from dataclasses import asdict

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.checks.quality import measure_quality
from mien_models.detection.detections import FaceQuery
from mien_models.imaging.photo import Photo
from mien_models.matching.search import Search
from mien_models.pipeline import Pipeline
from mien_service.domain.review import PhotoProblem, PhotoReview

LEAST_SIZE = 60
BRIGHTNESS = (0.2, 0.85)
LEAST_SHARPNESS = 0.15
MOST_YAW = 35
LEAST_AGREEMENT = 1
"""One stranger in ten scores as high."""


def review_photo(
    pipeline: Pipeline, photo: Photo, hint: tuple[float, float] | None, others: list[bytes]
) -> PhotoReview:
    """`others` are the templates of the subject's other photos."""
    found = pipeline.detect(photo, FaceQuery(hint), keep=True)
    face = found.faces[0]
    quality = measure_quality(AlignedFace(pipeline.shape, found.picture, face))
    agreement = None
    if others:
        template = pipeline.encode(found.picture, face)
        agreement = pipeline.verify(template, others, Search()).ranking[0].score
    flaws: dict[PhotoProblem, bool] = {
        "small": quality.size < LEAST_SIZE,
        "dark": quality.brightness < BRIGHTNESS[0],
        "bright": quality.brightness > BRIGHTNESS[1],
        "blurred": quality.sharpness < LEAST_SHARPNESS,
        "covered": bool(face.occluded),
        "turned": abs(quality.yaw) > MOST_YAW,
        "unlike_others": agreement is not None and agreement < LEAST_AGREEMENT,
    }
    return PhotoReview([name for name, has in flaws.items() if has], asdict(quality), agreement)
