"""Camera footage made from photos: somebody walks up, or stands in the dark."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from mien_models.arrays import Pixels
from mien_models.evaluation.protocol import Trial
from mien_service.images import encode_jpeg
from mien_service.images.video import read_clip
from tests.support.videos import encoded

FULL_HD, WEBCAM = (1920, 1080), (640, 480)
USUAL_FACE = {"muct": 215, "lfw": 100, "nuaa": 170}
"""Pixels across a face in each set's photos."""
SENSOR_NOISE = 2
JPEG_QUALITY = 85


@dataclass(frozen=True)
class Run:
    """Consecutive webcam frames."""

    subject: str
    is_live: bool
    files: list[Path]


@dataclass(frozen=True)
class Person:
    """Their photos are played in turn."""

    subject: str
    files: Sequence[Path]
    face_width: float
    nose: tuple[float, float] | None = None

    @classmethod
    def of(cls, trial: Trial, source: str) -> "Person":
        return cls(trial.subject, [trial.image], USUAL_FACE[source], trial.nose)


def nuaa_runs(data: Path) -> list[Run]:
    with (data / "nuaa" / "runs.csv").open() as table:
        return [
            Run(
                row["subject"],
                row["kind"] == "live",
                sorted((data / "nuaa" / row["folder"]).iterdir()),
            )
            for row in csv.DictReader(table)
        ]


def read(file: Path) -> Pixels:
    return cv2.imread(str(file), cv2.IMREAD_COLOR_RGB)


def walking(
    people: Sequence[Person],
    size: tuple[int, int],
    widths: Iterable[float],
    rng: np.random.Generator,
) -> Iterator[Pixels]:
    """Side by side, swaying, with faces of about these widths. A photo's edge fills the rest."""
    lane, height = size[0] // len(people), size[1]
    photos = [list(map(read, person.files)) for person in people]
    phases = rng.uniform(0, 2 * np.pi, len(people))
    for number, width in enumerate(widths):
        lanes = []
        for person, own, phase in zip(people, photos, phases, strict=True):
            photo, sway = own[_to_and_fro(number, len(own))], phase + number / 2
            nose = person.nose or (photo.shape[1] / 2, photo.shape[0] / 2)
            placing = cv2.getRotationMatrix2D(nose, 4 * np.sin(sway), width / person.face_width)
            step = 0.2 * width * np.sin(sway), 0.08 * width * np.sin(2 * sway)
            placing[:, 2] += np.add((lane / 2, height / 2), step) - nose
            lanes.append(
                cv2.warpAffine(photo, placing, (lane, height), borderMode=cv2.BORDER_REPLICATE)
            )
        yield _noisy(cv2.hconcat(lanes), SENSOR_NOISE, rng)


def through_h264(pictures: Iterable[Pixels]) -> Iterator[Pixels]:
    return (frame.pixels() for frame in read_clip(encoded(pictures, crf="26")))


def jpegs(pictures: Iterable[Pixels]) -> Iterator[bytes]:
    return (encode_jpeg(picture, JPEG_QUALITY) for picture in pictures)


def darkened(picture: Pixels, rng: np.random.Generator) -> Pixels:
    """An eighth of the light, under the noise of a high gain."""
    return _noisy(cv2.convertScaleAbs(picture, alpha=1 / 8), 8, rng)


def blurred(picture: Pixels, rng: np.random.Generator) -> Pixels:
    """By a movement of 20 to 40 pixels in any direction."""
    half = int(rng.integers(10, 21))
    line = np.zeros((2 * half + 1,) * 2, np.float32)
    line[half] = 1
    turn = cv2.getRotationMatrix2D((half, half), rng.uniform(0, 180), 1)
    line = cv2.warpAffine(line, turn, line.shape)
    return _noisy(cv2.filter2D(picture, -1, line / line.sum()), SENSOR_NOISE, rng)


def _to_and_fro(number: int, count: int) -> int:
    return count - 1 - abs(number % max(1, 2 * count - 2) - (count - 1))


def _noisy(picture: Pixels, deviation: float, rng: np.random.Generator) -> Pixels:
    """A random part of one field of noise, which is much quicker than fresh noise."""
    top, left = rng.integers(0, 100, 2)
    noise = _noise(deviation)[top : top + picture.shape[0], left : left + picture.shape[1]]
    return cv2.add(picture, noise, dtype=cv2.CV_8U)


@cache
def _noise(deviation: float) -> Pixels:
    shape = FULL_HD[1] + 100, FULL_HD[0] + 100, 3
    return np.random.default_rng(0).normal(0, deviation, shape).round().astype(np.int8)
