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
    *,
    fixed_wall: bool = False,
) -> Iterator[Pixels]:
    """Side by side and swaying, with faces of about these widths.

    A photo's edge is drawn out to fill the frame. Before a `fixed_wall`, only the photo moves, as
    only a person would; but its outline then shows, as a print's does.
    """
    lane = size[0] // len(people), size[1]
    figures = [_Figure(person, lane, rng.uniform(0, 2 * np.pi), fixed_wall) for person in people]
    for number, width in enumerate(widths):
        yield _noisy(cv2.hconcat([each.at(number, width) for each in figures]), SENSOR_NOISE, rng)


class _Figure:
    def __init__(
        self, person: Person, lane: tuple[int, int], phase: float, fixed_wall: bool
    ) -> None:
        self._fixed_wall = fixed_wall
        self._person, self._lane, self._phase = person, lane, phase
        self._photos = list(map(read, person.files))
        height, width = self._photos[0].shape[:2]
        self._nose = person.nose or (width / 2, height / 2)
        rim = self._photos[0].copy()
        rim[8:, 8:-8] = cv2.resize(rim[:8], (width - 16, 1), interpolation=cv2.INTER_AREA)
        self._wall = cv2.resize(cv2.resize(rim, (6, 4), interpolation=cv2.INTER_AREA), lane)
        inside = cv2.rectangle(
            np.zeros((height, width), np.float32), (8, 8), (width - 8, height - 8), 1, -1
        )
        self._opacity = cv2.blur(inside, (15, 15))

    def at(self, number: int, width: float) -> Pixels:
        photo, sway = self._photos[_to_and_fro(number, len(self._photos))], self._phase + number / 2
        zoom = width / self._person.face_width
        placing = cv2.getRotationMatrix2D(self._nose, 4 * np.sin(sway), zoom)
        step = 0.2 * width * np.sin(sway), 0.08 * width * np.sin(2 * sway)
        placing[:, 2] += np.divide(self._lane, 2) + step - self._nose
        if not self._fixed_wall:
            return cv2.warpAffine(photo, placing, self._lane, borderMode=cv2.BORDER_REPLICATE)
        figure, opacity = (
            cv2.warpAffine(each, placing, self._lane) for each in (photo, self._opacity)
        )
        return cv2.blendLinear(figure, self._wall, opacity, 1 - opacity)


def through_h264(pictures: Iterable[Pixels]) -> Iterator[Pixels]:
    return (frame.pixels() for frame in read_clip(encoded(pictures, crf="26")))


def jpegs(pictures: Iterable[Pixels]) -> Iterator[bytes]:
    return (encode_jpeg(picture, JPEG_QUALITY) for picture in pictures)


def darkened(picture: Pixels, rng: np.random.Generator) -> Pixels:
    """An eighth of the light, under the noise of a high gain."""
    return _noisy(cv2.convertScaleAbs(picture, alpha=1 / 8), 8, rng)


def blurred(picture: Pixels, rng: np.random.Generator, lengths: tuple[int, int]) -> Pixels:
    """By a movement in any direction, of between these lengths in pixels."""
    half = int(rng.integers(*lengths, endpoint=True)) // 2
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
