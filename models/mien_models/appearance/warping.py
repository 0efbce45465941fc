"""A warp that cannot fold: where a face would pass behind itself, the near side hides the far.

It is made in two passes, along the rows and then down the columns, as in Catmull and Smith's
scanline method. Each pass is monotone, so no part of the face is drawn twice or mirrored.
"""

import numpy as np

from mien_models.arrays import Array, Floats, Points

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
    return np.array([np.interp(at, *row) for row in zip(places, values, strict=True)])
