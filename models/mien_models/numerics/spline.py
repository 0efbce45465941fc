"""Bookstein's thin-plate spline, and images warped by it."""

import cv2
import numpy as np

from mien_models.arrays import Floats, Pixels, Points
from mien_models.numerics.distances import squared_gaps


def spline_weights(knots: Points, at: Points, smoothing: float = 0.0) -> Floats:
    """The (len(at), len(knots)) matrix from values at the knots to the spline's values `at`."""

    def basis(points: Points) -> Floats:
        squared = squared_gaps(points, knots)
        bending = 0.5 * squared * np.log(np.maximum(squared, 1e-30))
        return np.column_stack([bending, np.ones(len(points)), points])

    n = len(knots)
    system = np.zeros((n + 3, n + 3))
    system[:n] = basis(knots) + smoothing * np.eye(n, n + 3)
    system[n:, :n] = system[:n, n:].T
    return basis(at) @ np.linalg.inv(system)[:, :n]


def mesh(size: tuple[int, int], step: int) -> Points:
    """The (rows, columns, 2) middles of an image's squares of `step` pixels."""
    x, y = (np.arange((step - 1) / 2, side, step) for side in size)
    return np.stack(np.meshgrid(x, y), axis=-1)


def warp(pixels: Pixels, sources: Points, step: int) -> Pixels:
    """The image whose `mesh` points show `pixels` at `sources`, interpolated between them."""
    planes = np.ascontiguousarray(np.moveaxis(sources, 2, 0), np.float32)
    x, y = (cv2.resize(plane, None, fx=step, fy=step) for plane in planes)
    return cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
