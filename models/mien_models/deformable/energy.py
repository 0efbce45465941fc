"""A deformable template's energy (equation 7), and descent on it (equation 14)."""

import math
from typing import NamedTuple

import numpy as np

from mien_models.arrays import Floats, Indices
from mien_models.deformable.geometry import (
    PARAMETERS,
    RESOLUTION,
    SAMPLES,
    THETA,
    in_patch,
    point_of,
)
from mien_models.numerics.compiling import kernel

_PIXEL = 1 / RESOLUTION
_SMALLNESS = 2.0
"""Added to an element's weight, so that its potential fades as it vanishes."""
_STRIDE, _STEADY = 2.0, 0.2
"""In pixels: the longest step, and the step below which an epoch has reached its steady state."""
_MOST_SWEEPS = 12


class ImagePotentials(NamedTuple):
    """Equations 8 to 11: each is minus a coefficient times the mean of a field over an element."""

    elements: Indices
    fields: Floats
    """For each element, the sum of its fields times their coefficients."""
    intensity: Floats
    rises: Floats
    """For each element, the coefficient of the rise in intensity across it."""
    alpha: float


class InternalPotentials(NamedTuple):
    """Equation 12: each is half the square of `(sum @ p - rest) / give`."""

    sums: Floats
    rests: Floats
    gives: Floats


@kernel
def _read(field: Floats, point: complex) -> float:
    """Bilinear. Beyond the patch its edge repeats."""
    x = min(max(point.real * RESOLUTION, 0.0), field.shape[1] - 1.001)
    y = min(max(point.imag * RESOLUTION, 0.0), field.shape[0] - 1.001)
    column, row = int(x), int(y)
    x, y = x - column, y - row
    above = (1 - x) * field[row, column] + x * field[row, column + 1]
    below = (1 - x) * field[row + 1, column] + x * field[row + 1, column + 1]
    return float((1 - y) * above + y * below)


@kernel
def trimmed_mean(values: Floats, weights: Floats, alpha: float) -> float:
    """The weighted mean without the share `alpha` of the weight at either extreme."""
    whole = total = 0.0
    for i in range(len(values)):
        whole += weights[i]
    for i in range(len(values)):
        kept = weights[i]
        if alpha > 0:
            # So few values are ranked faster by counting than by sorting, which branches.
            below = np.float32(0)
            for j in range(len(values)):
                lower = (values[j] < values[i]) | (values[j] == values[i]) & (j < i)
                below += weights[j] * np.float32(lower)
            start = max(float(below), alpha * whole)
            end = min(float(below + kept), (1 - alpha) * whole)
            kept = max(end - start, 0.0)
        total += kept * values[i]
    return total / (1 - 2 * alpha) / (whole + _SMALLNESS)


@kernel
def energy(image: ImagePotentials, internal: InternalPotentials, p: Floats) -> float:
    total = 0.0
    values, weights = np.empty(SAMPLES, np.float32), np.empty(SAMPLES, np.float32)
    centre, turn = in_patch(p, 0j), complex(math.cos(p[THETA]), math.sin(p[THETA]))
    for row in range(len(image.elements)):
        field, intensity, rise = image.fields[row], image.intensity, image.rises[row]
        for i in range(SAMPLES):
            point, outwards, weights[i] = point_of(image.elements[row], p, i)
            at, step = centre + turn * point.conjugate(), turn * outwards.conjugate() * _PIXEL
            values[i] = _read(field, at)
            if rise != 0:
                values[i] += rise * (_read(intensity, at + step) - _read(intensity, at - step))
        total -= trimmed_mean(values, weights, image.alpha)
    for spring in range(len(internal.rests)):
        stretch = -internal.rests[spring]
        for k in range(PARAMETERS):
            stretch += internal.sums[spring, k] * p[k]
        total += (stretch / internal.gives[spring]) ** 2 / 2
    return total


@kernel
def descend(
    image: ImagePotentials, internal: InternalPotentials, p: Floats, units: Floats
) -> float:
    """Move `p` downhill to a steady state, and return the energy there.

    `units` holds the change in each parameter that moves the template by about a pixel, or 0 to
    hold it. The parameters take turns, each stepping down its slope as far as its curvature
    suggests.
    """
    level = energy(image, internal, p)
    for _ in range(_MOST_SWEEPS):
        longest = 0.0
        for k in range(PARAMETERS):
            if units[k] == 0:
                continue
            origin = p[k]
            p[k] = origin + units[k] / 2
            ahead = energy(image, internal, p)
            p[k] = origin - units[k] / 2
            behind = energy(image, internal, p)
            slope, curvature = ahead - behind, 4 * (ahead + behind - 2 * level)
            step = -slope / max(curvature, abs(slope) / _STRIDE, 1e-6)
            p[k] = origin + step * units[k]
            reached = energy(image, internal, p)
            if reached < level:
                level, longest = reached, max(longest, abs(step))
            else:
                p[k] = origin
        if longest < _STEADY:
            break
    return level
