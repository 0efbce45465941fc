"""A template's energy (equation 7), and descent on it (equation 14)."""

import math
from typing import NamedTuple

import numpy as np

from mien_models.arrays import Floats, Indices, kernel
from mien_models.templates.fields import Field
from mien_models.templates.geometry import (
    PARAMETERS,
    RESOLUTION,
    SAMPLES,
    THETA,
    in_patch,
    point_of,
)

_PIXEL = 1 / RESOLUTION
_SWEEPS = 12
_STRIDE = 2.0
_STEADY = 0.2
"""An epoch ends at a step shorter than this many pixels."""
_SMALLNESS = 2.0
"""Added to a part's area, in samples, so that its potential fades as it vanishes."""


class Energy(NamedTuple):
    """Image potentials, one for each part, field and coefficient; and internal potentials."""

    parts: Indices
    fields: Indices
    coefficients: Floats
    trimmed: int
    """How many of a part's least favourable points its mean leaves out."""
    springs: Floats
    """(spring, parameter): the internal potential is half the square of `springs @ p - rests`."""
    rests: Floats


@kernel
def _read(fields: Floats, field: int, point: complex) -> float:
    """Bilinear. Beyond the patch its edge repeats."""
    x = min(max(point.real * RESOLUTION, 0.0), fields.shape[2] - 1.001)
    y = min(max(point.imag * RESOLUTION, 0.0), fields.shape[1] - 1.001)
    column, row = int(x), int(y)
    x, y = x - column, y - row
    above = (1 - x) * fields[field, row, column] + x * fields[field, row, column + 1]
    below = (1 - x) * fields[field, row + 1, column] + x * fields[field, row + 1, column + 1]
    return float((1 - y) * above + y * below)


@kernel
def trimmed_mean(values: Floats, weights: Floats, trimmed: int) -> float:
    """The weighted mean without the lowest values, whose weights it spends."""
    total = area = 0.0
    for i in range(len(values)):
        total += weights[i] * values[i]
        area += weights[i]
    spare = area * trimmed / len(values)
    while spare > 1e-9:
        lowest, least = 0, 1e9
        for i in range(len(values)):
            if weights[i] > 0 and values[i] < least:
                lowest, least = i, values[i]
        cut = min(weights[lowest], spare)
        weights[lowest] -= cut
        total, area, spare = total - cut * least, area - cut, spare - cut
    return total / (area + _SMALLNESS)


@kernel
def energy_at(energy: Energy, fields: Floats, p: Floats) -> float:
    total = 0.0
    values, weights = np.empty(SAMPLES), np.empty(SAMPLES)
    origin = in_patch(p, 0j)
    turn = complex(math.cos(p[THETA]), math.sin(p[THETA]))
    for term in range(len(energy.parts)):
        field = energy.fields[term]
        for i in range(SAMPLES):
            point, outwards, weights[i] = point_of(energy.parts[term], p, i)
            point, step = origin + turn * point.conjugate(), turn * outwards.conjugate() * _PIXEL
            if field == Field.RISE:
                value = _read(fields, 1, point + step) - _read(fields, 1, point - step)
            else:
                value = _read(fields, field, point)
            values[i] = energy.coefficients[term] * value
        total -= trimmed_mean(values, weights, energy.trimmed)
    for spring in range(len(energy.rests)):
        stretch = -energy.rests[spring]
        for k in range(PARAMETERS):
            stretch += energy.springs[spring, k] * p[k]
        total += stretch**2 / 2
    return total


@kernel
def descend(energy: Energy, fields: Floats, p: Floats, units: Floats) -> float:
    """Move `p` downhill to a steady state, and return the energy there.

    `units` holds the change in each parameter that moves the template by about a pixel, or 0 to
    hold it. The parameters take turns, each stepping to the bottom of the parabola through three
    of its energies, but never by so much that it could leap a narrow valley.
    """
    level = energy_at(energy, fields, p)
    for _ in range(_SWEEPS):
        longest = 0.0
        for k in range(PARAMETERS):
            if units[k] == 0:
                continue
            origin = p[k]
            p[k] = origin + units[k] / 2
            ahead = energy_at(energy, fields, p)
            p[k] = origin - units[k] / 2
            behind = energy_at(energy, fields, p)
            slope, curvature = ahead - behind, 4 * (ahead + behind - 2 * level)
            step = -slope / max(curvature, abs(slope) / _STRIDE, 1e-6)
            p[k] = origin + step * units[k]
            reached = energy_at(energy, fields, p)
            if reached < level:
                level, longest = reached, max(longest, abs(step))
            else:
                p[k] = origin
        if longest < _STEADY:
            break
    return level
