"""Presentations to a camera: those that `screens.csv` lists, NUAA's, and the London set."""

import csv
import io
import math
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import av

from benchmarks.visits.footage import JPEG_QUALITY, nuaa_runs
from mien_service.images import encode_jpeg
from mien_service.images.video import read_frames

SET_ASIDE = {
    "Akritisingh02/Face-Liveness-Detection",
    "Hao-nguyen1/xla_face-recognition",
    "Spp77/Anti-Spoofing",
    "Trainingdata-datamarket/Selfies-and-video-dataset",
    "lestari15/CNN-face-detection",
    "yashpatil1805/AntiSpoofing_FaceRecognition",
}
"""No constant is chosen with these in sight."""
PHOTOS = ".jpg", ".jpeg", ".png"
STEP, LONGEST_SIDE = 0.1, 1280
"""Videos are read as `mien watch` would send them."""
PATIENCE = 3
"""Seconds of a real person's video."""

Frames = Sequence[tuple[float, bytes]]
"""Each with the seconds since the one before."""


@dataclass(frozen=True)
class Capture:
    """One run of frames. A presentation is one picture or sitting, and may have several."""

    source: str
    presentation: str
    is_live: bool
    frames: Frames
    is_video: bool = False


def listed(table: Path, clones: Path, patience: float = PATIENCE) -> Iterator[Capture]:
    """From those of the repositories that are cloned, as OWNER/NAME."""
    runs = defaultdict(list)
    with table.open() as rows:
        for row in csv.DictReader(rows):
            if (clones / row["repository"]).exists():
                runs[row["repository"], row["presentation"], row["run"], row["kind"]].append(row)
    for (source, presentation, _, kind), rows in runs.items():
        files = [_show(clones / source, f"{row['commit']}:{row['path']}") for row in rows]
        paths, is_live = [Path(row["path"]) for row in rows], kind == "live"
        if paths[0].suffix.lower() in PHOTOS:
            frames = list(zip(_steps(paths), files, strict=True))
            yield Capture(source, presentation, is_live, frames)
        else:
            film = _video(files[0], patience if is_live else math.inf)
            yield Capture(source, presentation, is_live, film, is_video=True)


def nuaa(data: Path) -> list[Capture]:
    return [
        Capture("NUAA", str(index), run.is_live, [(STEP, file.read_bytes()) for file in run.files])
        for index, run in enumerate(nuaa_runs(data))
    ]


def _show(clone: Path, name: str) -> bytes:
    return subprocess.run(
        ["git", "-C", clone, "show", name], capture_output=True, check=True
    ).stdout


def _steps(paths: Sequence[Path]) -> list[float]:
    """Most files are named by the time, with the decimal point left out."""
    if not all(path.stem.isdigit() and len(path.stem) > 10 for path in paths):
        return [STEP] * len(paths)
    times = [float(f"{path.stem[:10]}.{path.stem[10:]}") for path in paths]
    return [STEP, *(after - before for before, after in pairwise(times))]


def _video(data: bytes, seconds: float) -> Frames:
    frames = []
    with av.open(io.BytesIO(data)) as container:
        for frame in read_frames(container):
            if frame.time > seconds:
                break
            if frame.time >= STEP * (len(frames) - 0.1):
                frames.append((STEP, encode_jpeg(frame.pixels(LONGEST_SIDE), JPEG_QUALITY)))
    return frames
