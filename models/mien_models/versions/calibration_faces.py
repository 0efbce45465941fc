"""The small aligned faces on which an embedder is tested and calibrated. None is ever matched."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mien_models.arrays import Arrays, Points
from mien_models.bundle.archive import read_shipped
from mien_models.imaging.picture import Picture
from mien_models.landmarks.scheme import NAMED_POINTS

CREDIT = (
    "Calibrated on averages of two faces each from DeBruine and Jones 2017, "
    "doi:10.6084/m9.figshare.5047666.v5 (CC BY 4.0) and doi:10.6084/m9.figshare.4220517.v1 (CC BY)"
)


@dataclass(frozen=True)
class CalibrationFace:
    picture: Picture
    points: dict[str, Points]
    people: tuple[int, int]
    """The two people of whom it is the average. A real person's number stands twice."""


def shipped_faces() -> list[CalibrationFace]:
    arrays = read_shipped("calibration-faces")
    files = np.split(arrays["jpegs"], arrays["ends"][:-1])
    return [
        CalibrationFace(
            Picture(np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB))),
            dict(zip(NAMED_POINTS, points.astype(float), strict=True)),
            (one, other),
        )
        for file, points, (one, other) in zip(
            files, arrays["points"], arrays["people"].tolist(), strict=True
        )
    ]


def pack_faces(faces: Sequence[CalibrationFace]) -> Arrays:
    quality = cv2.IMWRITE_JPEG_QUALITY, 85
    files = [cv2.imencode(".jpg", face.picture.pixels[..., ::-1], quality)[1] for face in faces]
    return {
        "jpegs": np.concatenate(files),
        "ends": np.cumsum([len(file) for file in files]),
        "points": np.array([[face.points[n] for n in NAMED_POINTS] for face in faces], np.float32),
        "people": np.array([face.people for face in faces], np.int16),
    }
