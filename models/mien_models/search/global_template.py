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
from mien_models.numerics.forest import REJECTED, Forest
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
        scores, widths, centres = [], [], []
        for cells, poses in coarse_levels(picture, smallest, hint, self.nose):
            band = cells.shape[1] // len(poses)
            rows = np.arange(cells.shape[1]).reshape(-1, band)[:, : band - COARSE_CELLS + 1]
            columns = np.arange(cells.shape[2] - COARSE_CELLS + 1)
            starts = (rows.reshape(-1, 1) * cells.shape[2] + columns).ravel().astype(np.uint32)
            offsets = window_offsets(cells, COARSE_CELLS)[self.whole.features]
            fitness = self.whole.scan(cells, starts, offsets)
            kept = np.flatnonzero(fitness > REJECTED)
            row, column = np.divmod(starts[kept], cells.shape[2])
            level, row = np.divmod(row, band)
            turn, shift = np.array([(pose.turn, pose.shift) for pose in poses])[level].T
            middle = (COARSE_CELLS * CELL - 1) / 2 * (1 + 1j)
            scores.append(fitness[kept])
            widths.append(turn.real * COARSE_WIDTH)
            centres.append(turn * ((column + 1j * row) * CELL + middle) + shift)
        if not scores:
            return []
        score, width, centre = map(np.concatenate, (scores, widths, centres))
        best = _peaks(np.argsort(-score), centre, width)
        return [Candidate(float(score[i]), Pose(width[i], centre[i])) for i in best]

    def fine(self, picture: Picture, candidate: Candidate) -> Candidate:
        """The candidate once its parts have settled: equation 1 at its maximum."""
        cells, placed = fine_cells(picture, candidate.pose)
        fitness = np.array([part.fitness.scan(cells, *reads) for part, reads in self._reads])
        fitness = np.maximum(fitness, HIDDEN_FITNESS)
        total, places = _settle(fitness, *self._springs)
        settled = placed.inverse()(window_centres(self.rests) + SHIFTS[places] * CELL)
        trust = fitness[np.arange(len(places)), places] - HIDDEN_FITNESS + 0.5
        pose = candidate.pose @ Pose.between(self.rests, settled, np.minimum(trust, 4))
        return Candidate(candidate.fitness + total, pose)

    @cached_property
    def rests(self) -> Points:
        return np.array([part.rest for part in self.parts])

    @cached_property
    def _reads(self) -> list[tuple[Part, tuple[Indices, Indices]]]:
        offsets = window_offsets(np.empty((CHANNELS, FINE_CELLS, FINE_CELLS)), PART_CELLS)
        return [
            (part, (part_starts(part.rest), offsets[part.fitness.features])) for part in self.parts
        ]

    @cached_property
    def _springs(self) -> tuple[Indices, Floats]:
        """Each part's parent, and its spring's cost for every pair of their places."""
        stretch = SHIFTS[None] - SHIFTS[:, None]
        costs = [np.vecdot(stretch @ part.stiffness, stretch) for part in self.parts]
        return np.array([part.parent for part in self.parts]), np.array(costs, np.float32)


def coarse_levels(
    picture: Picture, smallest: float, hint: Points | None, nose: Points
) -> Iterator[tuple[Array, list[Pose]]]:
    """Channels of the picture at each size, and the poses from their pixels to the picture.

    The small views around a hint are stacked as bands of one image, each with its pose.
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
            yield channels(picture.sample(pose.matrix, (width, height)), CELL), [pose]
    elif count > 0:
        side = (COARSE_CELLS + 2 * HINT_REACH) * CELL
        tip = complex(*(nose * COARSE_WIDTH + (side - 1) / 2))
        poses = [Pose(zoom, complex(*hint) - zoom * tip) for zoom in zooms]
        views = [picture.sample(pose.matrix, (side, side)) for pose in poses]
        yield channels(np.vstack(views), CELL), poses


def fine_cells(picture: Picture, pose: Pose) -> tuple[Array, Pose]:
    view, placed = upright_view(picture, pose, FINE_WIDTH, FINE_CELLS * CELL)
    return channels(view, CELL), placed


def window_offsets(cells: Array, side: int) -> Indices:
    """Where in `cells.flat`, from its corner, each feature of a square window lies."""
    planes, rows, columns = cells.shape
    k, y, x = np.arange(planes)[:, None, None], np.arange(side)[:, None], np.arange(side)
    return np.asarray((k * rows + y) * columns + x, np.uint32).ravel()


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
def _peaks(order: Indices, centres: Array, widths: Floats) -> Indices:
    """Of windows in falling order, those that no better one nearly repeats."""
    kept = np.empty_like(order)
    count = 0
    for i in order:
        for j in kept[:count]:
            ratio = widths[i] / widths[j]
            if abs(centres[i] - centres[j]) < 0.3 * widths[j] and 0.7 < ratio < 1.4:
                break
        else:
            kept[count] = i
            count += 1
    return kept[:count]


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
