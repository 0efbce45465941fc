"""Other light and other cameras, simulated."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from benchmarks.liveness.captures import Capture
from benchmarks.visits.footage import JPEG_QUALITY
from mien_models.arrays import Pixels
from mien_service.images import Photo, encode_jpeg

WARM, COOL = (1.15, 0.95, 0.7), (0.75, 0.95, 1.15)

Change = Callable[[Pixels], Pixels]


def tinted(pixels: Pixels, gains: tuple[float, ...]) -> Pixels:
    return cv2.transform(pixels, np.diag(gains))


def warm_middle(pixels: Pixels) -> Pixels:
    """As if only the print were tinted."""
    height, width = pixels.shape[:2]
    middle, result = np.s_[height // 8 : -height // 8, width // 4 : -width // 4], pixels.copy()
    result[middle] = tinted(pixels[middle], WARM)
    return result


def noisy(pixels: Pixels, deviation: float) -> Pixels:
    noise = np.empty(pixels.shape, np.int16)
    cv2.randn(noise, (0,) * 3, (deviation,) * 3)
    return cv2.add(pixels, noise, dtype=cv2.CV_8U)


def harsh(pixels: Pixels) -> Pixels:
    """Lit from one side, with deep shadows, and the bright wall burnt out."""
    across = np.linspace(-1, 1, pixels.shape[1], dtype=np.float32)
    light = 1 + 0.4 * np.tanh(6 * across)[:, None]
    return cv2.convertScaleAbs(light * cv2.pow(pixels.astype(np.float32) / 255, 1.6), alpha=330)


CHANGES: dict[str, Change] = {
    "warm light": lambda pixels: tinted(pixels, WARM),
    "cool light": lambda pixels: tinted(pixels, COOL),
    "a warm middle": warm_middle,
    "dim light": lambda pixels: pixels // 4,
    "noise": lambda pixels: noisy(pixels // 2, 8),
    "strong compression": lambda pixels: Photo(encode_jpeg(pixels, 25)).decode(),
}


def changed(photo: bytes, change: Change) -> bytes:
    return encode_jpeg(change(Photo(photo).decode()), JPEG_QUALITY)


def under(capture: Capture, change: Change) -> Capture:
    return replace(capture, frames=[(step, changed(f, change)) for step, f in capture.frames])
