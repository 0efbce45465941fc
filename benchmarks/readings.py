"""A version's reading of each photo, made once and shared between benchmarks."""

import pickle
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import wraps
from pathlib import Path

import click
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.targets import embedder_option, load_model, weights_option
from mien_models.arrays import to_pixels
from mien_models.bundle.archive import read_arrays, write_arrays
from mien_models.bundle.components import pack
from mien_models.detection.yunet import YuNetDetector
from mien_models.errors import PhotoRefused
from mien_models.evaluation import runner
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.imaging.photo import DecodedPhoto
from mien_models.pipeline import Pipeline
from mien_models.versions.loading import load_pipeline
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import PhotoFile
from mien_service.images import Photo
from mien_service.inference.reports import crop_of

MUCT_FACE = 190
DEGRADATIONS: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray]]] = {
    "tiny": (42 / MUCT_FACE, lambda pixels: pixels),
    "dark": (
        1,
        lambda p: to_pixels(p * 22.0 / p.mean() + np.random.default_rng(0).normal(0, 2, p.shape)),
    ),
    "blurred": (1, lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 0.02 * MUCT_FACE)),
}
STORED_CROP = "stored crop"


class Reader:
    """A `cache` is a folder of your own, for one version and one state of the code."""

    def __init__(self, data: Path, model: Pipeline, cache: Path | None = None) -> None:
        self.data, self.model = data, model
        self._file = cache and cache / "readings.pickle"
        known = self._file and self._file.exists()
        self._readings = pickle.loads(self._file.read_bytes()) if known else {}

    @classmethod
    def cached(cls, data: Path, cache: Path) -> "Reader":
        return cls(data, load_pipeline(read_arrays(cache / "model.npz")), cache)

    @property
    def on_yunet(self) -> bool:
        return isinstance(self.model.detector, YuNetDetector)

    def trials(self, name: str, hints: bool = True) -> list[Trial]:
        """Hybrid on YuNet gets no hints."""
        trials = read_protocol(self.data / "protocols" / f"{name}.csv")
        return trials if hints and not self.on_yunet else [replace(t, nose=None) for t in trials]

    def read(self, trials: Iterable[Trial], condition: str = "") -> list[runner.Reading]:
        """Under one of the `DEGRADATIONS`, or from the `STORED_CROP`, if that is given."""
        trials = list(trials)
        keys = [(t.role == "enrol", t.image.resolve(), t.nose, condition) for t in trials]
        new = {key: t for key, t in zip(keys, trials, strict=True) if key not in self._readings}
        cv2.setNumThreads(1)
        with threadpool_limits(1), ThreadPoolExecutor(2) as pool:
            made = pool.map(lambda trial: self._read(trial, condition), new.values())
            self._readings.update(zip(new, made, strict=True))
        if new and self._file:
            self._file.write_bytes(pickle.dumps(self._readings))
        return [replace(self._readings[k], trial=t) for k, t in zip(keys, trials, strict=True)]

    def _read(self, trial: Trial, condition: str) -> runner.Reading:
        model, photo = self.model, PhotoFile(trial.image)
        if condition == STORED_CROP:
            try:
                found = model.enrol(photo, trial.nose)
            except PhotoRefused as refusal:
                return runner.Reading(trial, None, b"", refusal.code, 0)
            crop = crop_of(found.picture, found.faces[0])
            photo, trial = Photo(crop.jpeg), replace(trial, nose=crop.nose)
        elif condition:
            zoom, degrade = DEGRADATIONS[condition]
            pixels = photo.decode(colour=model.needs_colour)
            small = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            nose = trial.nose and (trial.nose[0] * zoom, trial.nose[1] * zoom)
            photo, trial = DecodedPhoto(degrade(small)), replace(trial, nose=nose)
        return replace(runner.read(model, trial, photo, model.card.cues), face=None)


def with_reader(main: Callable[[Reader], None]) -> Callable[..., None]:
    """A command's arguments, from which it gets its reader."""

    @click.argument("data", type=FOLDER)
    @weights_option
    @embedder_option
    @click.option("--cache", type=Path, help="Keep the version and its readings in this folder.")
    @wraps(main)
    def command(data: Path, weights: Path | None, embedder: Path | None, cache: Path | None):
        if not cache:
            return main(Reader(data, load_model(weights, embedder)))
        if not (cache / "model.npz").exists():
            cache.mkdir(parents=True, exist_ok=True)
            write_arrays(cache / "model.npz", pack(load_model(weights, embedder)))
        return main(Reader.cached(data, cache))

    return command
