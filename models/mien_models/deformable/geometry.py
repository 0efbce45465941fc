"""The deformable templates' parameters, and the curves and regions that they describe.

An eye and a mouth are both bounded by two parabolas, so they share one vector of parameters.
Points are (u, v) from the contour's centre: u along the line between the corners, v upwards.
"""

import math
from enum import IntEnum

import numpy as np

from mien_models.arrays import Floats
from mien_models.numerics.compiling import kernel

RESOLUTION = 64
"""A patch's pixels to the pupil distance, which is the templates' unit of length."""

X, Y, THETA = 0, 1, 2
"""The template's place and angle in its patch. For an eye, the place is that of the iris."""
A, B, C = 3, 4, 5
"""The contour's height above its centre, its half width, and its depth below its centre."""
U, V, R = 6, 7, 8
"""The iris: where it lies within the contour, and its radius."""
P1, P2 = 9, 10
"""The centres of the whites, along u."""
SEAM, GAP = 11, 12
"""The teeth region: the height of its middle, and its own height, which vanishes below zero."""
SKEW = 13
"""How far along u the middle of the lips lies, as they stand out from a face that is turned."""
PARAMETERS = 14


class Element(IntEnum):
    IRIS = 0
    CIRCLE = 1
    WHITES = 2
    WHITE_CENTRES = 3
    UPPER = 4
    LOWER = 5
    INNER_UPPER = 6
    INNER_LOWER = 7
    TEETH = 8
    LIPS = 9
    CORNERS = 10
    PUPIL = 11


SAMPLES = 24
"""An integral over an element is a weighted sum over this many points."""

# A Fibonacci lattice: even along a curve by its first coordinate, and over a region by both.
_ALONG = (2 * np.arange(SAMPLES) + 1) / SAMPLES - 1
_ACROSS = (np.arange(SAMPLES) * (math.sqrt(5) - 1) / 2 + 0.3) % 1
_CIRCLE = np.exp(1j * np.pi * _ALONG)
_DISC = np.sqrt((_ALONG + 1) / 2) * np.exp(2j * np.pi * _ACROSS)


@kernel
def _within(depth: float) -> float:
    """1 inside a boundary and 0 outside, blended over two pixels to keep the energy smooth."""
    return min(max(0.5 + depth * RESOLUTION / 2, 0.0), 1.0)


@kernel
def point_of(element: int, p: Floats, i: int) -> tuple[complex, complex, float]:
    """An element's i-th point as u + vj, the outward direction there, and the point's weight."""
    iris = complex(p[U], p[V])
    if element == Element.IRIS or element == Element.CIRCLE:
        point = iris + p[R] * (_DISC[i] if element == Element.IRIS else _CIRCLE[i])
        arch = 1 - (point.real / p[B]) ** 2
        between_lids = min(p[A] * arch - point.imag, p[C] * arch + point.imag)
        return point, _CIRCLE[i], _within(between_lids)

    if element == Element.PUPIL:  # The lids of an open eye do not reach it.
        return iris + p[R] * _DISC[i] / 2, 0j, 1.0

    along, across = _ALONG[i], _ACROSS[i]
    side = 1.0 if i % 2 else -1.0
    if element == Element.WHITE_CENTRES:
        return complex(p[P1] if side > 0 else p[P2]), 0j, 1.0
    if element == Element.CORNERS:
        return complex(side * p[B]), complex(side), 1.0

    # The other elements are made of parabolas through the two corners (equations 5 and 6).
    gap = max(p[GAP], 0.0)
    top, bottom = p[SEAM] + gap / 2, p[SEAM] - gap / 2
    arch = 1 - along**2
    u = along * p[B] + arch * p[SKEW]
    if element == Element.WHITES:
        point = complex(u, arch * (across * (p[A] + p[C]) - p[C]))
        offset = point - iris
        return point, 0j, arch * _within(math.sqrt(offset.real**2 + offset.imag**2) - p[R])
    if element == Element.TEETH:
        return complex(u, arch * (bottom + across * gap)), 0j, arch * gap
    if element == Element.LIPS:
        inner, outer = (top, p[A]) if side > 0 else (bottom, -p[C])
        return complex(u, arch * (inner + across * (outer - inner))), 0j, arch
    if element == Element.UPPER:
        return complex(u, arch * p[A]), 1j, 1.0
    if element == Element.LOWER:
        return complex(u, -arch * p[C]), -1j, 1.0
    if element == Element.INNER_UPPER:
        return complex(u, arch * top), 1j, 1.0
    return complex(u, arch * bottom), -1j, 1.0


@kernel
def in_patch(p: Floats, point: complex) -> complex:
    """A point u + vj of the template as x + yj in its patch, where y runs downwards."""
    turn = complex(math.cos(p[THETA]), math.sin(p[THETA]))
    return complex(p[X], p[Y]) + turn * (point - complex(p[U], p[V])).conjugate()
