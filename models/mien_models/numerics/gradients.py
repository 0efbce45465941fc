"""Histograms of gradient direction: what the learned searches and the grey cue look at."""

import cv2
import numpy as np

from mien_models.arrays import Array, Floats, Indices, Pixels, Points
from mien_models.numerics.compiling import kernel

DIRECTIONS = 8
CHANNELS = DIRECTIONS + 2
"""The directions, the gradient's strength and the brightness."""
CELL = 3
"""The side of a channel's cells, in pixels. A histogram's have two."""
GRID = 4
"""A histogram is read at so many places across and down, two cells apart."""

_COSINES = np.cos(np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS).astype(np.float32)
_SINES = np.sin(np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS).astype(np.float32)
_SLIGHT = tuple(map(np.float32, cv2.getGaussianKernel(3, 0.6).flat))
_SOFT = tuple(map(np.float32, cv2.getGaussianKernel(5, 1).flat))
_BOX = (np.float32(1 / 5),) * 5


@kernel
def _pool(view: Pixels, cell: int | np.int64) -> Floats:
    """(CHANNELS, rows, columns): means over cells of 2 or 3 pixels."""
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
def _smooth(planes: Floats, taps: tuple[np.float32, ...]) -> Floats:
    """OpenCV's separable filter, on the planes stacked. On rows this short it is far slower."""
    reach, columns = len(taps) // 2, planes.shape[-1]
    source = planes.ravel()
    margin = reach * columns
    padded, result = np.empty(len(source) + 2 * margin, np.float32), np.empty_like(source)
    level = padded[margin : margin + len(source)]
    inner = level[reach:]
    for i in range(len(source) - 2 * reach):
        total = np.float32(0)
        for tap in range(len(taps)):
            total += taps[tap] * source[np.uint64(i + tap)]
        inner[i] = total
    for first in range(0, len(source), columns):
        last = first + columns - 1
        for x in range(reach):
            left = right = np.float32(0)
            for tap in range(len(taps)):
                mirrored = abs(x + tap - reach)
                left += taps[tap] * source[np.uint64(first + mirrored)]
                right += taps[tap] * source[np.uint64(last - mirrored)]
            level[first + x], level[last - x] = left, right
    rows = padded.reshape(-1, columns)
    for y in range(reach):
        for x in range(columns):
            rows[y, x], rows[-1 - y, x] = rows[2 * reach - y, x], rows[-1 - 2 * reach + y, x]
    for i in range(len(result)):
        total = np.float32(0)
        for tap in range(len(taps)):
            total += taps[tap] * padded[np.uint64(i + tap * columns)]
        result[i] = total
    return result.reshape(planes.shape)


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
def _gather(planes: Floats, points: Points) -> Floats:
    _, rows, columns = planes.shape
    length = GRID * GRID * DIRECTIONS
    result = np.zeros((len(points), length + 2), np.float32)
    reach = (GRID - 1) * 2
    flat = planes.ravel()
    right, below = np.uint32(1), np.uint32(columns)
    for p in range(len(points)):
        x = min(max((points[p, 0] - 0.5 - reach) / 2, 0.0), columns - reach - 1.001)
        y = min(max((points[p, 1] - 0.5 - reach) / 2, 0.0), rows - reach - 1.001)
        u, v = np.float32(x - int(x)), np.float32(y - int(y))
        out = result[p]
        for k in range(CHANNELS):
            for i in range(GRID):
                for j in range(GRID):
                    at = np.uint32((k * rows + int(y) + i * 2) * columns + int(x) + j * 2)
                    top = flat[at] + u * (flat[at + right] - flat[at])
                    low = flat[at + below] + u * (flat[at + below + right] - flat[at + below])
                    value = top + v * (low - top)
                    if k < DIRECTIONS:
                        out[(k * GRID + i) * GRID + j] = value
                    else:
                        out[length + k - DIRECTIONS] += value / np.float32(GRID * GRID)
    contrast = result[:, length].sum() / len(points) + 0.1
    brightness = result[:, length + 1].sum() / len(points) + 1
    for p in range(len(points)):
        out = result[p]
        gain = np.float32(1 / (GRID * GRID * (out[length] + 0.15 * contrast)))
        for i in range(length):
            out[i] = np.sqrt(out[i] * gain)
        out[length] = 0.7 * out[length] / (out[length] + contrast)
        out[length + 1] = 0.7 * out[length + 1] / (out[length + 1] + brightness)
    return result


def channels(view: Pixels) -> Array:
    """(CHANNELS, rows, columns) bytes: each cell, relative to the contrast and light nearby."""
    planes = _smooth(_pool(view, CELL), _SLIGHT)
    return _relative(planes, _smooth(planes[-2:-1], _BOX), _smooth(planes[-1:], _BOX))


@kernel
def histograms(view: Pixels, points: Points) -> Floats:
    """(len(points), GRID * GRID * DIRECTIONS + 2): the gradients around each point.

    The last two values are the place's contrast and brightness beside those of all the points.
    """
    cell = np.int64(2)  # For a literal, Numba would compile `_pool` a second time.
    return _gather(_smooth(_pool(view, cell), _SOFT), points)


@kernel
def window_offsets(rows: int, columns: int, side: int) -> Indices:
    """Where in flattened channels, from its corner, each feature of a square window lies."""
    offsets = np.empty((CHANNELS, side, side), np.uint32)
    for k, y, x in np.ndindex(offsets.shape):
        offsets[k, y, x] = (k * rows + y) * columns + x
    return offsets.ravel()
