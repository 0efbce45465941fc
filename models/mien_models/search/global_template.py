"""Fischler and Elschlager's global template: parts joined by springs, matched coarse to fine.

The whole face is one coarse part, sought at every place and size. Around each likely place the
finer parts settle where their own fitness, less the springs' cost, is greatest.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mien_models.arrays import Array, Floats, Indices, Points, kernel
from mien_models.numerics.forest import REJECTED, Forest, Trees, scan
from mien_models.numerics.gradients import CHANNELS, channels
from mien_models.numerics.procrustes import Pose
from mien_models.picture import Picture
from mien_models.shape_model import upright_view

CELL = 3
SIZE_STEP = 2 ** (1 / 3)

COARSE_WIDTH = 8 * CELL
"""The face's width in the coarse part's window, in pixels."""
COARSE_CELLS = 10
HINT_REACH = 3
"""How many cells from a hint the coarse part may lie."""

FINE_WIDTH = 14 * CELL
FINE_CELLS = 28
PART_CELLS = 6
PART_REACH = 3
"""How many cells from its rest a fine part may lie."""
HIDDEN_FITNESS = -1.5
"""The least that a part scores, so that a covered one cannot veto the rest."""

_SPAN = np.arange(-PART_REACH, PART_REACH + 1)
SHIFTS = np.stack(np.meshgrid(_SPAN, _SPAN), axis=-1).reshape(-1, 2)


@dataclass(frozen=True)
class Candidate:
    fitness: float
    pose: Pose

    @property
    def centre(self) -> Points:
        return np.array([self.pose.shift.real, self.pose.shift.imag])


@dataclass(frozen=True)
class Part:
    rest: Points
    """Where it lies on the mean face."""
    fitness: Forest
    parent: int
    """The earlier part to which its spring runs."""
    stiffness: Floats
    """(2, 2): the spring's cost is d' K d for a stretch of d cells."""


@dataclass(frozen=True)
class GlobalTemplate:
    whole: Forest
    parts: tuple[Part, ...]
    nose: Points

    def coarse(self, picture: Picture, smallest: float, hint: Points | None) -> list[Candidate]:
        """Likely places for faces from `smallest` pixels wide, best first."""
        found = []
        for cells, poses in coarse_levels(picture, smallest, self.nose, hint):
            frames = np.array([(pose.turn, pose.shift) for pose in poses])
            found.append(_places(sweep(cells, self.whole.features, self.whole.trees), frames))
        peaks = _peaks(np.concatenate(found)).tolist() if found else []
        return [Candidate(score, Pose(width, complex(x, y))) for score, width, x, y in peaks]

    def fine(self, picture: Picture, candidate: Candidate) -> Candidate:
        """The candidate once its parts have settled: equation 1 at its maximum."""
        cells, placed = fine_cells(picture, candidate.pose)
        fitness = _part_fitness(cells.ravel(), *self._reads)
        total, places = _settle(fitness, *self._springs)
        settled = placed.inverse()(self._centres + SHIFTS[places] * CELL)
        trust = fitness[np.arange(len(places)), places] - HIDDEN_FITNESS + 0.5
        pose = candidate.pose @ Pose.between(self.rests, settled, np.minimum(trust, 4))
        return Candidate(candidate.fitness + total, pose)

    @cached_property
    def rests(self) -> Points:
        return np.array([part.rest for part in self.parts])

    @cached_property
    def _centres(self) -> Points:
        return window_centres(self.rests)

    @cached_property
    def _reads(self) -> tuple[Indices, Indices, Trees]:
        """Each part's windows, then all the parts' trees and where they read."""
        joined = Forest.joined([part.fitness for part in self.parts])
        offsets = window_offsets(FINE_CELLS, FINE_CELLS, PART_CELLS)[joined.features]
        return np.array([part_starts(rest) for rest in self.rests]), offsets, joined.trees

    @cached_property
    def _springs(self) -> tuple[Indices, Floats]:
        """Each part's parent, and its spring's cost for every pair of their places."""
        stretch = SHIFTS[None] - SHIFTS[:, None]
        costs = [np.vecdot(stretch @ part.stiffness, stretch) for part in self.parts]
        return np.array([part.parent for part in self.parts]), np.array(costs, np.float32)


def coarse_levels(
    picture: Picture, smallest: float, nose: Points, hint: Points | None = None
) -> Iterator[tuple[Array, list[Pose]]]:
    """Bands of channels, and for each band the pose from its pixels to the picture.

    The whole picture comes one size at a time. The small views around a hint come all at once.
    """
    largest = 1.25 * min(picture.width, picture.height)
    count = math.floor(math.log(largest / smallest, SIZE_STEP)) + 1
    zooms = smallest * 1.06 / COARSE_WIDTH * SIZE_STEP ** np.arange(count)
    if hint is None:
        margin = 3 * CELL
        for zoom in zooms:
            pose = Pose(zoom, -margin * zoom * (1 + 1j))
            width, height = (
                int(side / zoom) + 2 * margin for side in (picture.width, picture.height)
            )
            yield channels(picture.sample(pose, (width, height)), CELL)[:, None], [pose]
    elif count > 0:
        side = (COARSE_CELLS + 2 * HINT_REACH) * CELL
        tip = complex(*(nose * COARSE_WIDTH + (side - 1) / 2))
        poses = [Pose(zoom, complex(*hint) - zoom * tip) for zoom in zooms]
        views = [picture.sample(pose, (side, side)) for pose in poses]
        cells = channels(np.concatenate(views), CELL)
        yield cells.reshape(CHANNELS, count, -1, cells.shape[2]), poses


def fine_cells(picture: Picture, pose: Pose) -> tuple[Array, Pose]:
    view, placed = upright_view(picture, pose, FINE_WIDTH, FINE_CELLS * CELL)
    return channels(view, CELL), placed


def part_starts(rest: Points) -> Indices:
    """The corner of a part's window for each of `SHIFTS`."""
    x, y = (_corners(rest) + SHIFTS).T
    return np.asarray(y * FINE_CELLS + x, np.uint32)


def window_centres(rests: Points) -> Points:
    """In the fine view's pixels, the middle of the parts' windows at rest."""
    return (_corners(rests) + PART_CELLS / 2) * CELL - 0.5


def _corners(rests: Points) -> Indices:
    corners = np.rint(rests * FINE_WIDTH / CELL + (FINE_CELLS - PART_CELLS) / 2).astype(int)
    return np.asarray(np.clip(corners, PART_REACH, FINE_CELLS - PART_CELLS - PART_REACH))


@kernel
def window_offsets(rows: int, columns: int, side: int) -> Indices:
    """Where in flattened channels, from its corner, each feature of a square window lies."""
    offsets = np.empty((CHANNELS, side, side), np.uint32)
    for k, y, x in np.ndindex(offsets.shape):
        offsets[k, y, x] = (k * rows + y) * columns + x
    return offsets.ravel()


@kernel
def sweep(bands: Array, features: Indices, forest: Trees) -> Floats:
    """The coarse part's fitness at every corner in (CHANNELS, bands, rows, columns) cells."""
    _, count, rows, columns = bands.shape
    starts = np.empty((count, rows - COARSE_CELLS + 1, columns - COARSE_CELLS + 1), np.uint32)
    for band, y, x in np.ndindex(starts.shape):
        starts[band, y, x] = (band * rows + y) * columns + x
    window, offsets = window_offsets(count * rows, columns, COARSE_CELLS), np.empty_like(features)
    for tree, node in np.ndindex(features.shape):
        offsets[tree, node] = window[features[tree, node]]
    return scan(bands.ravel(), starts.ravel(), offsets, forest).reshape(starts.shape)


@kernel
def _places(fitness: Floats, frames: Array) -> Floats:
    """(n, 4): the fitness, width, x and y of the windows that were not rejected."""
    places, count = np.empty((fitness.size, 4)), 0
    middle = (COARSE_CELLS * CELL - 1) / 2
    for band, y, x in np.ndindex(fitness.shape):
        if fitness[band, y, x] > REJECTED:
            zoom, shift = frames[band, 0].real, frames[band, 1]
            at = zoom * complex(x * CELL + middle, y * CELL + middle) + shift
            places[count] = np.float64(fitness[band, y, x]), zoom * COARSE_WIDTH, at.real, at.imag
            count += 1
    return places[:count]


def _peaks(places: Floats) -> Floats:
    falling = places[np.argsort(-places[:, 0])]
    return falling[: _thin(falling)]


@kernel
def _thin(places: Floats) -> int:
    """Move to the front, and count, the places that no earlier one nearly repeats."""
    count = 0
    for i in range(len(places)):
        fitness, width, x, y = places[i]
        for j in range(count):
            _, other, u, v = places[j]
            if (x - u) ** 2 + (y - v) ** 2 < (0.3 * other) ** 2 and 0.7 < width / other < 1.4:
                break
        else:
            places[count] = fitness, width, x, y
            count += 1
    return count


@kernel
def _part_fitness(cells: Array, starts: Indices, offsets: Indices, joined: Trees) -> Floats:
    """(parts, shifts)"""
    fitness, trees = np.empty(starts.shape, np.float32), len(offsets) // len(starts)
    for part in range(len(starts)):
        own = slice(part * trees, (part + 1) * trees)
        forest = joined[0][own], joined[1][own], joined[2][own]
        for shift, score in enumerate(scan(cells, starts[part], offsets[own], forest)):
            fitness[part, shift] = max(score, HIDDEN_FITNESS)
    return fitness


@kernel
def _settle(fitness: Floats, parents: Indices, costs: Floats) -> tuple[float, Indices]:
    """The best total and each part's place, by dynamic programming up the tree of springs."""
    parts, count = fitness.shape
    totals = fitness.copy()
    choices = np.zeros((parts, count), np.int64)
    for part in range(parts - 1, 0, -1):
        for there in range(count):
            best = np.float32(-1e9)
            for here in range(count):
                value = totals[part, here] - costs[part, there, here]
                if value > best:
                    best, choices[part, there] = value, here
            totals[parents[part], there] += best
    places = np.zeros(parts, np.int64)
    places[0] = totals[0].argmax()
    for part in range(1, parts):
        places[part] = choices[part, places[parents[part]]]
    return float(totals[0, places[0]]), places
