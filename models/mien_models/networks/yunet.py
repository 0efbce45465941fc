"""YuNet (Wu, Peng and Yu, 2023): boxes and five points for faces of about 10 to 300 pixels."""

import math
from dataclasses import dataclass

import numpy as np

from mien_models.arrays import Floats, Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.networks.feeding import planes_of
from mien_models.networks.runtime import Network
from mien_models.numerics.compiling import kernel
from mien_models.numerics.procrustes import Similarity

POINTS = ("left_pupil", "right_pupil", "nose_tip", "mouth_left", "mouth_right")
STRIDES = (8, 16, 32)


@dataclass(frozen=True, eq=False)
class Detection:
    score: float
    """From 0 to 1."""
    centre: Points
    size: Points
    """The box's width and height."""
    points: Points
    """(5, 2), in the order of `POINTS`."""

    @property
    def width(self) -> float:
        return float(self.size[0])

    def holds(self, point: Points) -> bool:
        (x, y), (width, height) = (point - self.centre).tolist(), self.size.tolist()
        return bool(abs(x) <= width / 2 and abs(y) <= height / 2)


@component("yunet", "network")
@dataclass(frozen=True)
class YuNet:
    network: Network
    """As `yunet_graph` makes it."""

    def __call__(
        self, picture: Picture, frame: Similarity, size: tuple[float, float], floor: float
    ) -> list[Detection]:
        """Faces, best first, in a view of at least `size` that `frame` maps to the picture."""
        width, height = (STRIDES[-1] * math.ceil(side / STRIDES[-1]) for side in size)
        view = picture.sample(frame, (width, height), colour=True)
        outputs = self.network.session.run(planes_of(view, 1.0, 0.0, True))
        answers = _answers(tuple(outputs), float(floor))
        found = []
        for row in _merged(answers[np.argsort(-answers[:, 0], kind="stable")]):
            places, extent = frame(row[1:].reshape(-1, 2)), row[3:5] * frame.scale
            found.append(Detection(float(row[0]), places[0], extent, places[2:]))
        return found


@kernel
def _answers(outputs: tuple[Floats, ...], floor: float) -> Floats:
    """A row for each cell that reaches the floor: its score, centre, size and points.

    A cell's channels are two logits, whose chances' geometric mean is the score, and those others.
    """
    rows, count, least = np.empty((2 * outputs[0][0].size, 15)), 0, 2 * np.log(floor)
    for heads, stride in zip(outputs, STRIDES):  # noqa: B905  Numba has no `strict`.
        for y, x in np.ndindex(heads.shape[1:]):
            if min(heads[0, y, x], heads[1, y, x]) < least:
                continue
            cell, row, corner = heads[:, y, x], rows[count], (x, y)
            row[0] = ((1 + np.exp(-cell[0])) * (1 + np.exp(-cell[1]))) ** -0.5
            for axis in range(2):
                row[1 + axis] = stride * (corner[axis] + cell[2 + axis])
                row[3 + axis] = stride * np.exp(cell[4 + axis])
            for i in range(10):
                row[5 + i] = stride * (corner[i % 2] + cell[6 + i])
            count += row[0] >= floor
    return rows[:count]


@kernel
def _merged(answers: Floats) -> Floats:
    """Of answers that come best first. The mean of those that overlap is steadier than the best."""
    merged, taken, count = np.zeros(answers.shape), np.zeros(len(answers), np.bool_), 0
    for first in range(len(answers)):
        if taken[first]:
            continue
        best, mean, total = answers[first], merged[count], 0.0
        for other in range(first, len(answers)):
            row = answers[other]
            near = abs(row[1] - best[1]) <= 0.3 * best[3] and abs(row[2] - best[2]) <= 0.3 * best[4]
            if near and not taken[other]:
                weight, taken[other] = row[0] ** 8, True
                total += weight
                for i in range(len(mean)):
                    mean[i] += (row[i] - mean[i]) * (weight / total)
        mean[0], count = best[0], count + 1
    return merged[:count]
