"""Pixels to files that carry no metadata."""

import cv2

from mien_models.arrays import Pixels


def encode_png(pixels: Pixels) -> bytes:
    return _encode(".png", pixels, [])


def encode_jpeg(pixels: Pixels, quality: int = 95) -> bytes:
    return _encode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])


def _encode(suffix: str, pixels: Pixels, options: list[int]) -> bytes:
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, pixels, options)[1].tobytes()
