"""The global template's fine parts, and how they settle on their springs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mien_models.arrays import Array, Floats, Indices, Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.landmarks.shape_model import upright_view
from mien_models.numerics.boosted_trees import BoostedTrees, Trees, scan
from mien_models.numerics.compiling import kernel
from mien_models.numerics.gradients import CELL, channels, window_offsets
from mien_models.numerics.procrustes import Similarity

FINE_WIDTH = 14 * CELL
FINE_CELLS = 28
PART_CELLS = 6
PART_REACH = 3
"""How many cells from its rest a fine part may lie."""
HIDDEN_FITNESS = -1.5
"""The least that a part scores, so that a covered one cannot veto the rest."""

_SPAN = np.arange(-PART_REACH, PART_REACH + 1)
SHIFTS = np.stack(np.meshgrid(_SPAN, _SPAN), axis=-1).reshape(-1, 2)


@component("spring-part", "rest fitness parent stiffness")
@dataclass(frozen=True)
class Part:
    rest: Points
    """Where it lies on the mean face."""
    fitness: BoostedTrees
    parent: int
    """The earlier part to which its spring runs."""
    stiffness: Floats
    """(2, 2): the spring's cost is d' K d for a stretch of d cells."""


class Parts:
    def __init__(self, parts: Sequence[Part]) -> None:
        self._rests = np.array([part.rest for part in parts])
        self._centres = window_centres(self._rests)
        joined = BoostedTrees.joined([part.fitness for part in parts])
        offsets = window_offsets(FINE_CELLS, FINE_CELLS, PART_CELLS)[joined.features]
        self._reads = np.array([part_starts(rest) for rest in self._rests]), offsets, joined.trees
        self._parents = np.array([part.parent for part in parts])
        stretch = SHIFTS[None] - SHIFTS[:, None]
        costs = [np.vecdot(stretch @ part.stiffness, stretch) for part in parts]
        self._costs = np.array(costs, np.float32)
        """Each spring's, for every pair of its parent's places and its part's."""

    def settle(self, picture: Picture, pose: Similarity) -> tuple[float, Similarity]:
        """Equation 1 at its maximum near `pose`, and the pose that the parts then have."""
        cells, placed = fine_cells(picture, pose)
        fitness = _part_fitness(cells.ravel(), *self._reads)
        total, places = _settle(fitness, self._parents, self._costs)
        settled = placed.inverse()(self._centres + SHIFTS[places] * CELL)
        trust = fitness[np.arange(len(places)), places] - HIDDEN_FITNESS + 0.5
        return total, pose @ Similarity.between(self._rests, settled, np.minimum(trust, 4))


def fine_cells(picture: Picture, pose: Similarity) -> tuple[Array, Similarity]:
    view, placed = upright_view(picture, pose, FINE_WIDTH, FINE_CELLS * CELL)
    return channels(view), placed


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
def _part_fitness(cells: Array, starts: Indices, offsets: Indices, joined: Trees) -> Floats:
    """(parts, shifts)"""
    fitness, trees = np.empty(starts.shape, np.float32), len(offsets) // len(starts)
    for part in range(len(starts)):
        own = slice(part * trees, (part + 1) * trees)
        ensemble = joined[0][own], joined[1][own], joined[2][own]
        for shift, score in enumerate(scan(cells, starts[part], offsets[own], ensemble)):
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
