"""Histograms of gradient direction: what the learned searches and the grey cue look at."""

import cv2
import numpy as np

from mien_models.arrays import Array, Floats, Pixels, Points, kernel

DIRECTIONS = 8
CHANNELS = DIRECTIONS + 2
"""The directions, the gradient's strength and the brightness."""

_COSINES = np.cos(np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS).astype(np.float32)
_SINES = np.sin(np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS).astype(np.float32)


def pooled_gradients(view: Pixels, cell: int, blur: float) -> Floats:
    """(CHANNELS, rows, columns): means over cells of 2 or 3 pixels, smoothed by `blur` cells."""
    planes = _pool(view, cell)
    stacked = planes.reshape(-1, planes.shape[2])
    size = 2 * int(2 * blur) + 1
    cv2.GaussianBlur(stacked, (size, size), blur, dst=stacked)
    return planes


def channels(view: Pixels, cell: int) -> Array:
    """The pooled gradients as bytes, relative to the contrast and brightness nearby."""
    planes = pooled_gradients(view, cell, 0.6)
    return _relative(planes, cv2.blur(planes[-2], (5, 5)), cv2.blur(planes[-1], (5, 5)))


def histograms(view: Pixels, points: Points, grid: int, spacing: int) -> Floats:
    """(len(points), grid * grid * DIRECTIONS + 2): the gradients around each point.

    The last two values are the place's contrast and brightness beside those of all the points.
    """
    planes = pooled_gradients(view, 2, spacing / 4)
    return _gather(planes, (points - 0.5) / 2, grid, spacing // 2)


@kernel
def _pool(view: Pixels, cell: int) -> Floats:
    height, width = view.shape
    planes = np.empty((CHANNELS, height // cell, width // cell), np.float32)
    sums = np.empty((CHANNELS, width), np.float32)
    across = np.zeros(width, np.float32)
    down, strength = np.empty_like(across), np.empty_like(across)
    for row in range(planes.shape[1]):
        sums[:] = 0
        for y in range(row * cell, (row + 1) * cell):
            above, here, below = view[max(y - 1, 0)], view[y], view[min(y + 1, height - 1)]
            for x in range(width - 2):
                across[x + 1] = np.float32(here[x + 2]) - np.float32(here[x])
            for x in range(width):
                down[x] = np.float32(below[x]) - np.float32(above[x])
                strength[x] = np.sqrt(across[x] * across[x] + down[x] * down[x])
            for x in range(width):
                sums[DIRECTIONS, x] += strength[x]
                sums[DIRECTIONS + 1, x] += np.float32(here[x])
            for k in range(DIRECTIONS):
                cosine, sine, total = _COSINES[k], _SINES[k], sums[k]
                for x in range(width):
                    # Falls from 1 along the direction to 0 at 50 degrees from it.
                    share = across[x] * cosine + down[x] * sine - np.float32(0.64) * strength[x]
                    total[x] += max(share, np.float32(0)) * np.float32(1 / 0.36)
        for k in range(CHANNELS):
            cells, total = planes[k, row], sums[k]
            if cell == 2:  # The loops become vector code only when their stride is a constant.
                for i in range(len(cells)):
                    cells[i] = (total[2 * i] + total[2 * i + 1]) / np.float32(4)
            else:
                for i in range(len(cells)):
                    cells[i] = (total[3 * i] + total[3 * i + 1] + total[3 * i + 2]) / np.float32(9)
    return planes


@kernel
def _relative(planes: Floats, contrast: Floats, brightness: Floats) -> Array:
    source = planes.reshape(CHANNELS, -1)
    result = np.empty(source.shape, np.uint8)
    near, light = contrast.ravel(), brightness.ravel()
    gain = np.empty_like(near)
    for i in range(len(gain)):
        gain[i] = np.float32(1) / (near[i] + np.float32(0.02) * light[i] + np.float32(0.5))
    for k in range(CHANNELS - 1):
        for i in range(len(gain)):
            level = np.float32(170) * np.sqrt(source[k, i] * gain[i])
            result[k, i] = np.uint8(min(level, np.float32(255)))
    for i in range(len(gain)):
        level = np.float32(128) + np.float32(64) * (source[-1, i] - light[i]) * gain[i]
        result[-1, i] = np.uint8(min(max(level, np.float32(0)), np.float32(255)))
    return result.reshape(planes.shape)


@kernel
def _gather(planes: Floats, points: Points, grid: int, spacing: int) -> Floats:
    _, rows, columns = planes.shape
    length = grid * grid * DIRECTIONS
    result = np.zeros((len(points), length + 2), np.float32)
    reach = (grid - 1) * spacing
    flat = planes.ravel()
    right, below = np.uint32(1), np.uint32(columns)
    for p in range(len(points)):
        x = min(max(points[p, 0] - reach / 2, 0.0), columns - reach - 1.001)
        y = min(max(points[p, 1] - reach / 2, 0.0), rows - reach - 1.001)
        u, v = np.float32(x - int(x)), np.float32(y - int(y))
        out = result[p]
        for k in range(CHANNELS):
            for i in range(grid):
                for j in range(grid):
                    at = np.uint32(
                        (k * rows + int(y) + i * spacing) * columns + int(x) + j * spacing
                    )
                    top = flat[at] + u * (flat[at + right] - flat[at])
                    low = flat[at + below] + u * (flat[at + below + right] - flat[at + below])
                    value = top + v * (low - top)
                    if k < DIRECTIONS:
                        out[(k * grid + i) * grid + j] = value
                    else:
                        out[length + k - DIRECTIONS] += value / np.float32(grid * grid)
    contrast = result[:, length].sum() / len(points) + 0.1
    brightness = result[:, length + 1].sum() / len(points) + 1
    for p in range(len(points)):
        out = result[p]
        gain = np.float32(1 / (grid * grid * (out[length] + 0.15 * contrast)))
        for i in range(length):
            out[i] = np.sqrt(out[i] * gain)
        out[length] = 0.7 * out[length] / (out[length] + contrast)
        out[length + 1] = 0.7 * out[length + 1] / (out[length + 1] + brightness)
    return result
