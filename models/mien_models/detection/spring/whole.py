"""The global template's coarse part: the whole face, sought at every place and size."""

import math
from collections.abc import Iterator

import numpy as np

from mien_models.arrays import Array, Floats, Indices, Points
from mien_models.imaging.picture import Picture
from mien_models.numerics.boosted_trees import REJECTED, BoostedTrees, Trees, scan
from mien_models.numerics.compiling import kernel
from mien_models.numerics.gradients import CELL, CHANNELS, channels, window_offsets
from mien_models.numerics.procrustes import Similarity

SIZE_STEP = 2 ** (1 / 3)

COARSE_WIDTH = 8 * CELL
"""The face's width in the coarse part's window, in pixels."""
COARSE_CELLS = 10
HINT_REACH = 3
"""How many cells from a hint the coarse part may lie."""


def likely_places(
    whole: BoostedTrees, picture: Picture, smallest: float, nose: Points, hint: Points | None
) -> Floats:
    """(n, 4), best first: a fitness, a width, and the x and y of a centre."""
    found: list[Floats] = [np.empty((0, 4))]
    for bands, poses in coarse_levels(picture, smallest, nose, hint):
        frames = np.array([(pose.turn, pose.shift) for pose in poses])
        found.append(_places(sweep(bands, whole.features, whole.trees), frames))
    places = np.concatenate(found)
    places = places[np.argsort(-places[:, 0])]
    return places[: _thin(places)]


def coarse_levels(
    picture: Picture, smallest: float, nose: Points, hint: Points | None = None
) -> Iterator[tuple[Array, list[Similarity]]]:
    """Bands of channels, and for each band the pose from its pixels to the picture.

    The whole picture comes one size at a time. The small views around a hint come all at once.
    """
    largest = 1.25 * min(picture.width, picture.height)
    count = math.floor(math.log(largest / smallest, SIZE_STEP)) + 1
    zooms = smallest * 1.06 / COARSE_WIDTH * SIZE_STEP ** np.arange(count)
    if hint is None:
        margin = 3 * CELL
        for zoom in zooms:
            pose = Similarity(zoom, -margin * zoom * (1 + 1j))
            width, height = (
                int(side / zoom) + 2 * margin for side in (picture.width, picture.height)
            )
            yield channels(picture.sample(pose, (width, height)))[:, None], [pose]
    elif count > 0:
        side = (COARSE_CELLS + 2 * HINT_REACH) * CELL
        tip = complex(*(nose * COARSE_WIDTH + (side - 1) / 2))
        poses = [Similarity(zoom, complex(*hint) - zoom * tip) for zoom in zooms]
        views = [picture.sample(pose, (side, side)) for pose in poses]
        cells = channels(np.concatenate(views))
        yield cells.reshape(CHANNELS, count, -1, cells.shape[2]), poses


@kernel
def sweep(bands: Array, features: Indices, ensemble: Trees) -> Floats:
    """The coarse part's fitness at every corner in (CHANNELS, bands, rows, columns) cells."""
    _, count, rows, columns = bands.shape
    starts = np.empty((count, rows - COARSE_CELLS + 1, columns - COARSE_CELLS + 1), np.uint32)
    for band, y, x in np.ndindex(starts.shape):
        starts[band, y, x] = (band * rows + y) * columns + x
    window, offsets = window_offsets(count * rows, columns, COARSE_CELLS), np.empty_like(features)
    for tree, node in np.ndindex(features.shape):
        offsets[tree, node] = window[features[tree, node]]
    return scan(bands.ravel(), starts.ravel(), offsets, ensemble).reshape(starts.shape)


@kernel
def _places(fitness: Floats, frames: Array) -> Floats:
    """(n, 4): the fitness, width, x and y of the windows that were not rejected."""
    places, count = np.empty((fitness.size, 4)), 0
    middle = (COARSE_CELLS * CELL - 1) / 2
    for band, y, x in np.ndindex(fitness.shape):
        if fitness[band, y, x] > REJECTED:
            zoom, shift = frames[band, 0].real, frames[band, 1]
            at = zoom * complex(x * CELL + middle, y * CELL + middle) + shift
            places[count, 0], places[count, 1] = fitness[band, y, x], zoom * COARSE_WIDTH
            places[count, 2], places[count, 3] = at.real, at.imag
            count += 1
    return places[:count]


@kernel
def _thin(places: Floats) -> int:
    """Move to the front, and count, the places that no earlier one nearly repeats."""
    count = 0
    for i in range(len(places)):
        _, width, x, y = places[i]
        for j in range(count):
            _, other, u, v = places[j]
            if (x - u) ** 2 + (y - v) ** 2 < (0.3 * other) ** 2 and 0.7 < width / other < 1.4:
                break
        else:
            for column in range(4):
                places[count, column] = places[i, column]
            count += 1
    return count
