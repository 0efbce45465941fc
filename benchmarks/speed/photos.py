"""The photos that are timed: MUCT's, and camera frames that are composed of them."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, cycle, product
from pathlib import Path

import cv2
import numpy as np
import skimage.data

from mien_models.arrays import Pixels
from mien_models.detection.detections import FaceQuery
from mien_models.evaluation.protocol import Trial
from mien_models.versions.loading import load_shipped
from mien_service.cli.pictures import load_picture
from mien_service.images import encode_jpeg

FRAME, PHONE = (1920, 1080), (4000, 3000)
FACE_WIDTH = 120
GROUP = 8, 5
"""Columns and rows."""
BACKGROUNDS = ("coffee", "rocket", "brick", "immunohistochemistry", "gravel", "text")
"""scikit-image's pictures without a face."""
QUALITY = 90
SENSOR_NOISE = 3
"""Grey levels. It makes a file as large, and so as slow to decode, as a camera's."""


class Composer:
    """It writes each picture to the folder as a JPEG. The seed places the faces."""

    def __init__(self, folder: Path, seed: int) -> None:
        self._files = (folder / f"{number}.jpg" for number in count())
        self._rng = np.random.default_rng(seed)
        self._backgrounds = cycle(BACKGROUNDS)
        self._model = load_shipped()

    def faceless(self) -> Trial:
        return Trial("stranger", "", self._save(self._background(FRAME)))

    def frame(self, trial: Trial) -> Trial:
        """1080p, with the person anywhere in it."""
        pixels, nose = self._background(FRAME), self._rng.uniform(0.2, 0.8, 2) * FRAME
        self._paste(pixels, trial, nose, FACE_WIDTH, reach=np.array(FRAME))
        return replace(trial, image=self._save(pixels), nose=tuple(nose))

    def group(self, trials: Sequence[Trial]) -> Trial:
        pixels, cell = self._background(FRAME), np.divide(FRAME, GROUP)
        for place, trial in zip(product(*map(range, GROUP)), cycle(trials)):
            self._paste(pixels, trial, np.add(place, 0.5) * cell, FACE_WIDTH, reach=cell / 2)
        return Trial("probe", "", self._save(pixels))

    def phone_photo(self, trial: Trial) -> Trial:
        """12 megapixels, with a face of a sixth of the width."""
        pixels, nose = self._background(PHONE), np.divide(PHONE, 2)
        self._paste(pixels, trial, nose, PHONE[0] / 6, reach=nose)
        return replace(trial, image=self._save(pixels), nose=tuple(nose))

    def _background(self, size: tuple[int, int]) -> Pixels:
        pixels = getattr(skimage.data, next(self._backgrounds))()
        pixels = pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)
        return cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)

    def _paste(
        self, pixels: Pixels, trial: Trial, nose: np.ndarray, width: float, reach: np.ndarray
    ) -> None:
        """As much of the trial's photo as lies within `reach` of the nose."""
        picture = load_picture(trial.image, colour=True)
        (face,) = self._model.find(picture, FaceQuery(trial.nose))
        zoom = width / face.width
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        photo = cv2.resize(picture.pixels, None, fx=zoom, fy=zoom, interpolation=method)
        corner = np.rint(nose - zoom * np.array(trial.nose)).astype(int)
        start = np.max([corner, nose - reach, (0, 0)], axis=0).astype(int)
        ends = corner + photo.shape[1::-1], nose + reach, pixels.shape[1::-1]
        end = np.min(ends, axis=0).astype(int)
        pixels[_window(start, end)] = photo[_window(start - corner, end - corner)]

    def _save(self, pixels: Pixels) -> Path:
        noise = SENSOR_NOISE * self._rng.standard_normal(pixels.shape, np.float32)
        file = next(self._files)
        file.write_bytes(encode_jpeg((pixels + noise).clip(0, 255).astype(np.uint8), QUALITY))
        return file


def _window(start: np.ndarray, end: np.ndarray) -> tuple[slice, slice]:
    return slice(start[1], end[1]), slice(start[0], end[0])


def write_roster(file: Path, trials: Sequence[Trial]) -> Path:
    """For `mien enrol`. It has no hints, as the peers take none."""
    with file.open("w", newline="") as table:
        rows = [(trial.subject, trial.image.resolve()) for trial in trials]
        csv.writer(table).writerows([("subject", "image"), *rows])
    return file
