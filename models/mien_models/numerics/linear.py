"""Large linear maps, kept in eight bits so that they stay in the processor's cache."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.numerics.compiling import kernel

MapArrays: TypeAlias = tuple[Array, Floats, Floats]
"""A `LinearMap` as a kernel takes it."""


@component("linear-map", "weights scales offsets")
@dataclass(frozen=True)
class LinearMap:
    weights: Array
    """(outputs, inputs) int8"""
    scales: Floats
    offsets: Floats

    @classmethod
    def of(cls, matrix: Floats, centre: Floats, at_centre: Floats | float = 0.0) -> Self:
        """x -> matrix (x - centre) + at_centre"""
        scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 127
        weights = np.ascontiguousarray(np.rint(matrix / scales[:, None]), np.int8)
        offsets = at_centre - scales * (weights @ centre)
        return cls(weights, scales.astype(np.float32), offsets.astype(np.float32))

    @classmethod
    def regress(cls, x: Floats, y: Floats, ridge: float) -> Self:
        """Ridge regression of rows y on rows x. `ridge` is relative to x's mean variance."""
        centre, at_centre = x.mean(axis=0, dtype=np.float64), y.mean(axis=0)
        targets = (y - at_centre).astype(x.dtype) / len(x)
        if len(x) < len(centre):  # The dual form then has the smaller system.
            centred = x - centre
            gram = centred @ centred.T / len(x)
            solution = centred.T @ _solve(gram, targets, ridge / len(centre))
        else:
            gram = (x.T @ x) / len(x) - np.outer(centre, centre)
            solution = _solve(gram, x.T @ targets, ridge / len(centre))
        return cls.of(solution.T, centre, at_centre)

    @property
    def arrays(self) -> MapArrays:
        return self.weights, self.scales, self.offsets

    def __call__(self, x: Floats) -> Floats:
        return apply(self.arrays, x)


def _solve(gram: Floats, moments: Floats, ridge: float) -> Floats:
    """`ridge` is relative to the trace, which both forms share. It is added to `gram` in place."""
    gram[np.diag_indices_from(gram)] += ridge * np.trace(gram)
    return np.asarray(np.linalg.solve(gram, moments))


@kernel
def apply(arrays: MapArrays, x: Floats) -> Floats:
    """Map one float32 vector."""
    weights, scales, offsets = arrays
    y = np.empty(len(weights), np.float32)
    half = len(y) // 2
    for first in range(len(y) - half):  # Two rows at once keep more reads from memory in flight.
        one, other = weights[first], weights[first + half]
        a = b = np.float32(0)
        for column in range(len(x)):
            a += np.float32(one[column]) * x[column]
            b += np.float32(other[column]) * x[column]
        y[first], y[first + half] = a, b
    for row in range(len(y)):
        y[row] = y[row] * scales[row] + offsets[row]
    return y


@kernel
def blend(weights: Floats, rows: Floats) -> Floats:
    """weights @ rows"""
    total = np.zeros(rows.shape[1], np.float32)
    for row in range(len(rows)):
        weight = weights[row]
        for column in range(len(total)):
            total[column] += weight * rows[row, column]
    return total


@kernel
def dots(rows: Array, x: Floats) -> Floats:
    """rows @ x"""
    y = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        total = np.float32(0)
        for column in range(len(x)):
            total += np.float32(rows[row, column]) * x[column]
        y[row] = total
    return y
