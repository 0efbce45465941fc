"""The photos that are timed: MUCT's, and 12-megapixel ones made from them."""

import csv
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from mien_models.evaluation.protocol import Trial
from mien_service.cli.pictures import load_picture
from mien_service.client import Client
from mien_service.images import encode_jpeg

PHONE = (4000, 3000)
SENSOR_NOISE = 3
"""Grey levels. It makes the file as large, and so as slow to decode, as a phone's."""


def phone_photo(client: Client, trial: Trial, file: Path) -> Trial:
    """The face enlarged to a sixth of the width: the least that the target allows."""
    left, _, right, _ = client.analyse(trial.image, nose=trial.nose).faces[0].box
    zoom, centre = PHONE[0] / 6 / (right - left), np.divide(PHONE, 2)
    placing = np.column_stack([zoom * np.eye(2), centre - zoom * np.array(trial.nose)])
    pixels = load_picture(trial.image, colour=True).pixels
    large = cv2.warpAffine(pixels, placing, PHONE, borderValue=pixels.mean(axis=(0, 1)).tolist())
    noise = SENSOR_NOISE * np.random.default_rng(0).standard_normal(large.shape, np.float32)
    file.write_bytes(encode_jpeg((large + noise).clip(0, 255).astype(np.uint8)))
    return replace(trial, image=file, nose=tuple(centre))


def write_roster(file: Path, trials: list[Trial]) -> Path:
    """For `mien enrol`. It has no hints, as the peer takes none."""
    with file.open("w", newline="") as table:
        rows = [(trial.subject, trial.image.resolve()) for trial in trials]
        csv.writer(table).writerows([("subject", "image"), *rows])
    return file
