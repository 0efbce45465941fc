"""The photos and films of people, prints and screens."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import digits

import cv2
import numpy as np

from benchmarks.liveness.captures import SET_ASIDE, listed
from mien_models.arrays import Pixels

LONGER_SIDE = 640
LONGEST_FILM = 12
"""Seconds."""
SHUT_EYES = {"live63": 78, "live69": 99, "live72": 80}
"""By presentation. They are model-labelled."""


@dataclass(frozen=True)
class Footage:
    """One presentation's frames in a row."""

    kind: str
    frames: list[Pixels]
    is_film: bool = False
    shut_eyes: int | None = None
    """A frame in which a person's eyes happen to be shut."""

    @property
    def description(self) -> str:
        if self.kind == "live":
            return "People's own films, fed straight in"
        return "Replayed films" if self.is_film else f"{self.kind.capitalize()}s"


@dataclass(frozen=True)
class Sitter:
    """Somebody of whom there are photos from ahead and from the side."""

    source: str
    number: int
    files: list[Path]
    """Ahead, turned to their left, and to their right. Without the last, a mirror gives it."""
    groups: tuple[str, ...] = ()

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
                (f"London, {row['face_eth']}", f"London, {row['face_gender']}"),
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


def nuaa_prints(data: Path, every: int) -> Iterator[Footage]:
    for folder in sorted((data / "nuaa" / "print").iterdir())[::every]:
        yield Footage("print", [photo(file) for file in sorted(folder.iterdir())])


def filmed(data: Path, clones: Path, set_aside: bool) -> Iterator[Footage]:
    """Every run of a screen or a print in `screens.csv`, and every film of a person."""
    for each in listed(data / "screens.csv", clones, LONGEST_FILM):
        if (each.source in SET_ASIDE) == set_aside and (each.is_video or not each.is_live):
            kind = "live" if each.is_live else each.presentation.rstrip(digits)
            frames = [photo(file) for _, file in each.frames]
            yield Footage(kind, frames, each.is_video, SHUT_EYES.get(each.presentation))


def photo(file: Path | bytes) -> Pixels:
    encoded = np.frombuffer(file.read_bytes() if isinstance(file, Path) else file, np.uint8)
    pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)
    assert pixels is not None
    zoom = min(1, LONGER_SIDE / max(pixels.shape))
    return cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
