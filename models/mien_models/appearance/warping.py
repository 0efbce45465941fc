"""A warp that cannot fold: where a face would pass behind itself, the near side hides the far.

It is made in two passes, along the rows and then down the columns, as in Catmull and Smith's
scanline method. Each pass is monotone, so no part of the face is drawn twice or mirrored.
"""

import numpy as np

from mien_models.arrays import Array, Floats, Points
from mien_models.numerics.compiling import kernel

GAP = 1e-4
"""The width that a hidden step keeps, so that each pass has an inverse."""


def unfolded(x: Floats) -> Floats:
    """The (rows, columns) places of a mesh's points, rising along each row.

    The half that is wider is the near one, and the rows are followed from there.
    """
    left, middle, right = x[:, [0, x.shape[1] // 2, -1]].mean(axis=0)
    return _rising(x) if middle - left >= right - middle else -_rising(-x[:, ::-1])[:, ::-1]


def inverted(sources: Points, targets: Points, wanted: Points) -> Points:
    """Where the `wanted` mesh comes from, if the mesh `sources` is taken to `targets`.

    Each is (rows, columns, 2). Beyond the targets, the edge of the sources repeats.
    """
    across, down = wanted[0, :, 0], wanted[:, 0, 1]
    # As complex numbers, two coordinates go through each pass together.
    rows = _interpolated(across, unfolded(targets[..., 0]), sources[..., 0] + 1j * targets[..., 1])
    u, y = rows.real.T, rows.imag.T
    found = _interpolated(down, _rising(y), u + 1j * sources[:, 0, 1]).T
    return np.stack([found.real, found.imag], axis=-1)


def _rising(rows: Floats) -> Floats:
    return np.asarray(np.maximum.accumulate(rows, axis=1) + GAP * np.arange(rows.shape[1]))


def _interpolated(at: Floats, places: Floats, values: Array) -> Array:
    """`np.interp` of each row of complex `values`. Both `at` and the rows of `places` rise."""
    at, places = (np.ascontiguousarray(each, np.float64) for each in (at, places))
    return _along_rows(at, places, np.ascontiguousarray(values, np.complex128))


@kernel
def _along_rows(at: Floats, places: Floats, values: Array) -> Array:
    result = np.empty((len(places), len(at)), np.complex128)
    for row in range(len(places)):
        x, y, right = places[row], values[row], 1
        for i in range(len(at)):
            while right < len(x) - 1 and x[right] < at[i]:
                right += 1
            share = min(max((at[i] - x[right - 1]) / (x[right] - x[right - 1]), 0.0), 1.0)
            result[row, i] = y[right - 1] + share * (y[right] - y[right - 1])
    return result
