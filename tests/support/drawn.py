"""What the sets lack, drawn on their photos: open mouths, shut eyes, and bent sheets."""

from typing import NamedTuple

import cv2
import numpy as np

from mien_models.arrays import Array, Pixels
from mien_models.landmarks.face import Face

DISTANCE = 3
"""Face widths from the camera to a sheet: near enough for a strong perspective."""


class Sheet(NamedTuple):
    """A picture that is curved or folded towards the camera, and then turned. In radians."""

    yaw: float
    curvature: float = 0
    """To a face's width, from side to side."""
    fold: float = 0
    """Of each half, about the nose."""


SHEETS = {
    "tilted": Sheet(0.8),
    "bent": Sheet(0.45, curvature=1.6),
    "folded": Sheet(0.45, fold=0.5),
}


def on_sheet(pixels: Pixels, face: Face, sheet: Sheet) -> Pixels:
    (middle, level), (height, width) = face.points["nose_tip"], pixels.shape[:2]
    along = (np.arange(width) - middle) / face.width
    slope = np.clip(sheet.curvature * along + sheet.fold * np.sign(along), -0.9, 0.9) + sheet.yaw
    edge = np.cumsum(np.exp(-1j * slope)) / face.width  # Seen from above: across, and towards us.
    edge -= edge[round(middle)]
    zoom = DISTANCE / np.maximum(DISTANCE - edge.imag, 0.5)
    seen = edge.real * zoom
    facing = np.flatnonzero(np.gradient(seen) > 0)
    columns = np.interp(along, np.maximum.accumulate(seen[facing]), facing)
    rows = level + (np.arange(height)[:, None] - level) / np.interp(columns, range(width), zoom)
    return _moved(pixels, np.broadcast_to(columns, rows.shape), rows)


def with_open_mouth(pixels: Pixels, face: Face, drop: float) -> Pixels:
    """The jaw drops by this share of the pupil distance, and shows the upper teeth."""
    at, (y, x) = face.points, np.indices(pixels.shape[:2])
    unit = np.hypot(*(at["right_pupil"] - at["left_pupil"]))
    across, arch, line = _between(x, at["mouth_left"], at["mouth_right"])
    corners = (at["mouth_left"][1] + at["mouth_right"][1]) / 2
    below = y - line - arch * (0.6 * at["upper_lip"][1] + 0.4 * at["lower_lip"][1] - corners)
    gap, jaw = drop * unit * np.sqrt(arch), drop * unit * np.exp(-((across / 2.2) ** 2))
    shift = np.clip(gap + (jaw - gap) * np.clip(below / unit, 0, 1), 0, np.maximum(below, 0))
    inside = np.where(below < 0.25 * gap * arch, 1.05, 0.25)[..., None] * _skin(pixels, face)
    return _painted(_moved(pixels, x, y - shift), inside, (below > 0) & (below < gap))


def with_shut_eyes(pixels: Pixels, face: Face) -> Pixels:
    """A lid of the skin's colour from under the eye, and a line of lashes."""
    at, (y, x) = face.points, np.indices(pixels.shape[:2])
    unit = np.hypot(*(at["right_pupil"] - at["left_pupil"]))
    skin = _moved(cv2.GaussianBlur(pixels, (0, 0), 0.05 * unit), x, y + 0.25 * unit)
    for corners in ("left_eye_outer", "left_eye_inner"), ("right_eye_inner", "right_eye_outer"):
        _, arch, line = _between(x, *(at[name] for name in corners), stretch=1.15)
        below = (y - line) / unit
        pixels = _painted(pixels, 0.85 * skin, abs(below + 0.04 * arch) < 0.12 * np.sqrt(arch))
        pixels = _painted(pixels, 0.3 * skin, abs(below - 0.05 * arch) < 0.018 * np.sqrt(arch))
    return pixels


def _between(x: Array, left: Array, right: Array, stretch: float = 1) -> tuple[Array, Array, Array]:
    """For each column: its place from -1 to 1, a parabola's height, and the line's row."""
    across = (2 * x - left[0] - right[0]) / (right[0] - left[0])
    line = (left[1] + right[1] + across * (right[1] - left[1])) / 2
    return across, np.clip(1 - (across / stretch) ** 2, 0, 1), line


def _skin(pixels: Pixels, face: Face) -> Array:
    (x, y), reach = face.points["nose_tip"].astype(int), round(face.width / 6)
    return np.asarray(np.median(pixels[y - reach : y, x - reach : x + reach], axis=(0, 1)))


def _moved(pixels: Pixels, columns: Array, rows: Array) -> Pixels:
    maps = columns.astype(np.float32), rows.astype(np.float32)
    return cv2.remap(pixels, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _painted(pixels: Pixels, paint: Array, where: Array) -> Pixels:
    opacity = cv2.GaussianBlur(where.astype(np.float32), (0, 0), 0.8)[..., None]
    return np.asarray((pixels * (1 - opacity) + paint * opacity).clip(0, 255), np.uint8)
