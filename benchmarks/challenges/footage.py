"""Webcam frames of people and of pictures, made from the sets and the filmed screens."""

import csv
import io
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.challenges.actors import FPS, Repertoire
from benchmarks.challenges.drawn import Sheet, on_sheet, with_open_mouth, with_shut_eyes
from mien_models.arrays import Pixels
from mien_models.challenge.prompts import Prompt
from mien_models.challenge.reading import Reading, read_face
from mien_models.detection.detections import FaceQuery
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.pipeline import Pipeline

SET_ASIDE = (
    "Akritisingh02/",
    "Hao-nguyen1/",
    "Spp77/",
    "Trainingdata-datamarket/Selfies-and-video-dataset",
    "lestari15/",
    "yashpatil1805/",
)
LONGER_SIDE, SENSOR_NOISE, LONGEST_FILM = 640, 2, 12
SHEETS = {
    "tilted": Sheet(0.8),
    "bent": Sheet(0.45, curvature=1.6),
    "folded": Sheet(0.45, fold=0.5),
}


@dataclass(frozen=True)
class Capture:
    """One presentation's frames in a row."""

    kind: str
    name: str
    frames: list[Pixels]
    is_film: bool = False

    @property
    def description(self) -> str:
        if self.kind == "live":
            return "People's own films, fed straight in"
        return "Replayed films" if self.is_film else f"{self.kind.capitalize()}s"


class Camera:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._rng = pipeline, np.random.default_rng(0)

    def face(self, pixels: Pixels) -> Face | None:
        return next(iter(self._pipeline.find(Picture(pixels), FaceQuery(None, 60))), None)

    def read(self, pixels: Pixels) -> Reading | None:
        face = self.face(pixels)
        return face and read_face(self._pipeline.shape, Picture(pixels), face)

    def read_all(self, repertoire: Repertoire[Pixels]) -> Repertoire[Reading | None]:
        frames = {id(one): one for one in chain(repertoire.rest, *repertoire.moves.values())}
        readings = {key: self.read(one) for key, one in frames.items()}
        return Repertoire(
            [readings[id(one)] for one in repertoire.rest],
            {move: [readings[id(one)] for one in path] for move, path in repertoire.moves.items()},
        )

    def take(self, pixels: Pixels) -> Pixels:
        """With a slight sway and a sensor's noise, so that no two frames are the same."""
        height, width = pixels.shape[:2]
        turn, zoom = self._rng.normal(0, 1.5), self._rng.normal(1, 0.02)
        sway = cv2.getRotationMatrix2D((width / 2, height / 2), turn, zoom)
        moved = cv2.warpAffine(pixels, sway, (width, height), borderMode=cv2.BORDER_REPLICATE)
        noise = SENSOR_NOISE * self._rng.standard_normal((height, width, 1), np.float32)
        return np.asarray((moved + noise).clip(0, 255), np.uint8)

    def person(self, ahead: Pixels, left: Pixels, right: Pixels) -> Repertoire[Pixels]:
        """From real views of the turns."""
        rest = [self.take(ahead) for _ in range(3)]
        turns = Repertoire.of_turns(rest, self.take(left), self.take(right))
        return Repertoire(rest, {**turns.moves, **self._drawn_moves(ahead)})

    def at_rest(self, frames: Sequence[Pixels]) -> list[Pixels]:
        """The first few frames in which the face looks ahead."""
        return list(islice((frame for frame in frames if abs(self._yaw(frame)) < 10), 5))

    def filmed_person(self, frames: Sequence[Pixels]) -> Repertoire[Pixels]:
        """Each turn is the film's first to that side, at its own speed."""
        yaws = np.array([self._yaw(frame) for frame in frames])
        rest = self.at_rest(frames)
        moves = self._drawn_moves(rest[-1])
        sides: dict[Prompt, int] = {"turn_left": 1, "turn_right": -1}
        for move, side in sides.items():
            if (turned := np.flatnonzero(side * yaws > 30)).size:
                start = max(np.flatnonzero(side * yaws[: turned[0]] < 5), default=0)
                moves[move] = frames[start : turned[0] + 2]
        return Repertoire(rest, moves)

    def held_picture(self, pixels: Pixels, sheet: Sheet) -> Repertoire[Pixels]:
        """A picture that is turned on this sheet when a turn is asked for."""
        if not (face := self.face(pixels)):
            return Repertoire([pixels], {})
        rest, left, right = (
            self.take(on_sheet(pixels, face, sheet._replace(yaw=side * sheet.yaw)))
            for side in (0, 1, -1)
        )
        return Repertoire.of_turns([rest], left, right)

    def _drawn_moves(self, ahead: Pixels) -> dict[Prompt, Sequence[Pixels]]:
        if not (face := self.face(ahead)):
            return {}
        drops = np.linspace(0, self._rng.uniform(0.2, 0.45), 4)[1:]
        return {
            "open_mouth": [self.take(with_open_mouth(ahead, face, drop)) for drop in drops],
            "close_eyes": [ahead, self.take(with_shut_eyes(ahead, face))],
        }

    def _yaw(self, pixels: Pixels) -> float:
        face = self.face(pixels)
        return float(np.degrees(self._pipeline.shape.turn(face.landmarks)[0])) if face else np.nan


@dataclass(frozen=True)
class Sitter:
    """Somebody of whom there are photos from ahead and from the side."""

    source: str
    number: int
    files: list[Path]
    """Ahead, turned to their left, and to their right. Without the last, a mirror gives it."""
    group: str = ""

    @property
    def half(self) -> str:
        """The constants were set on half A."""
        return "A" if self.number % 2 else "B"

    def views(self) -> list[Pixels]:
        ahead, left, *right = map(photo, self.files)
        return [ahead, left, *(right or [cv2.flip(left, 1)])]


def london(data: Path) -> list[Sitter]:
    views = "neutral_front", "neutral_right_3quarter", "neutral_left_3quarter"
    with (data / "london" / "london_faces_info.csv").open() as table:
        return [
            Sitter(
                "London",
                int(row["face_id"]),
                [next((data / "london" / view).glob(f"{row['face_id']}_*.jpg")) for view in views],
                row["face_eth"],
            )
            for row in csv.DictReader(table)
        ]


def muct(data: Path) -> list[Sitter]:
    """From the camera ahead and the one furthest to the side, under one light."""
    sides = {file: file.with_name(file.name.replace("a-", "c-")) for file in data.glob("muct/*a-*")}
    pairs = {
        int(pair[0].name[1:4]): list(pair) for pair in sorted(sides.items()) if pair[1].exists()
    }
    return [Sitter("MUCT", number, files) for number, files in pairs.items()]


def nuaa_prints(data: Path, every: int) -> Iterator[Capture]:
    for folder in sorted((data / "nuaa" / "print").iterdir())[::every]:
        yield Capture("print", folder.name, [photo(file) for file in sorted(folder.iterdir())])


def filmed(data: Path, clones: Path, set_aside: bool) -> Iterator[Capture]:
    """Every run of a screen or a print in `screens.csv`, and every film of a person."""
    with (data / "screens.csv").open() as table:
        rows = list(csv.DictReader(table))
    for _, group in groupby(rows, lambda row: row["run"]):
        run = list(group)
        first = run[0]
        is_film = Path(first["path"]).suffix.lower() in (".mp4", ".mov", ".3gp")
        if first["repository"].startswith(SET_ASIDE) != set_aside:
            continue
        if is_film or first["kind"] != "live":
            files = [_file(clones, row) for row in run]
            frames = list(_film(files[0])) if is_film else list(map(photo, files))
            yield Capture(first["kind"], first["presentation"], frames, is_film)


def photo(file: Path | bytes) -> Pixels:
    encoded = np.frombuffer(file.read_bytes() if isinstance(file, Path) else file, np.uint8)
    pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)
    assert pixels is not None
    zoom = min(1, LONGER_SIDE / max(pixels.shape))
    return cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def _file(clones: Path, row: dict[str, str]) -> bytes:
    clone = clones / row["repository"].replace("/", "+") / "repo"
    command = ["git", "-C", str(clone), "show", f"{row['commit']}:{row['path']}"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def _film(file: bytes) -> Iterator[Pixels]:
    taken = 0
    with av.open(io.BytesIO(file), "r") as film:
        for frame in film.decode(video=0):
            if taken == LONGEST_FILM * FPS:
                return
            if frame.time >= taken / FPS:
                taken += 1
                zoom = min(1, LONGER_SIDE / max(frame.width, frame.height))
                small = frame.reformat(int(zoom * frame.width), int(zoom * frame.height), "rgb24")
                yield np.ascontiguousarray(np.rot90(small.to_ndarray(), round(frame.rotation / 90)))
